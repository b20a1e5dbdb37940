package verify

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"evalgate/schema"
)

func init() { register[fileAbsent]("file_absent") }

type fileAbsent struct{ ownPath }

func (v *fileAbsent) describe(d *Description) {
	d.read(v.Path)
	d.Absent = append(d.Absent, v.Path)
}

func (v *fileAbsent) Verify(_ context.Context, w Workspace) (Result, error) {
	switch _, err := w.Lstat(v.Path); {
	case err == nil:
		return fail(schema.CauseFilePresent, "%s exists", v.Path).in(v.Path), nil
	case !errors.Is(err, fs.ErrNotExist):
		return unreadable(v.Path, err), nil
	}
	// To the workspace, what is out of sight does not exist.
	if _, err := os.Lstat(filepath.Join(string(w.Dir), v.Path)); errors.Is(err, fs.ErrPermission) {
		return fail(schema.CauseFilePresent, "%s may exist: a folder above it cannot be read", v.Path).in(v.Path), nil
	}
	return pass, nil
}
