package verify

import (
	"context"
	"fmt"
	"path"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

func init() { register[fileExists]("file_exists") }

type fileExists struct{ ownPath }

func (v *fileExists) Verify(_ context.Context, w Workspace) (Result, error) {
	switch info, err := w.Lstat(v.Path); {
	case err != nil:
		return unreadable(v.Path, err), nil
	case !info.Mode().IsRegular() && !info.IsDir():
		return unreadable(v.Path, fmt.Errorf("%s is a link or a device, not a regular file or a folder", v.Path)), nil
	}
	return pass, nil
}

// An ownPath is a path whose state is the candidate's doing alone.
type ownPath struct {
	Path string `json:"path"`
}

func (p *ownPath) describe(d *Description) { d.read(p.Path) }

func (p *ownPath) prepare(task *schema.Task) error {
	p.Path = path.Clean(p.Path)
	for name := range task.Hidden {
		if fileset.Within(name, p.Path) {
			return fmt.Errorf("the hidden files put %s there whatever the candidate does; check another path", p.Path)
		}
	}
	return nil
}
