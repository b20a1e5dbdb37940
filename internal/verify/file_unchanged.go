package verify

import (
	"context"
	"fmt"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

func init() { register[fileUnchanged]("file_unchanged") }

type fileUnchanged struct {
	ownPath

	want fileset.Content
}

func (v *fileUnchanged) prepare(task *schema.Task) error {
	if err := v.ownPath.prepare(task); err != nil {
		return err
	}
	f, ok := task.Setup[v.Path]
	if !ok || f.Link != "" {
		return fmt.Errorf("%s is not a regular file among the starting files; add it, or use file_absent", v.Path)
	}
	v.want = f.Data
	return nil
}

func (v *fileUnchanged) Verify(_ context.Context, w Workspace) (Result, error) {
	if w.holds(v.Path, v.want) {
		return pass, nil
	}
	got, err := w.ReadFile(v.Path)
	if err != nil {
		return unreadable(v.Path, err), nil
	}
	diff := workspace.DiffText("before", "after", v.want.Bytes(), got)
	return fail(schema.CauseFileChanged, "%s was changed\n%s", v.Path, diff).in(v.Path), nil
}
