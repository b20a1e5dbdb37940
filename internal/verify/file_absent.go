package verify

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func init() { register[fileAbsent]("file_absent") }

type fileAbsent struct{ ownPath }

func (v *fileAbsent) Verify(_ context.Context, w Workspace) (Result, error) {
	switch _, err := w.Lstat(v.Path); {
	case err == nil:
		return fail("%s exists", v.Path), nil
	case !errors.Is(err, fs.ErrNotExist):
		return fail("%v", err), nil
	}
	// To the workspace, what is out of sight does not exist.
	if _, err := os.Lstat(filepath.Join(string(w.Dir), v.Path)); errors.Is(err, fs.ErrPermission) {
		return fail("%s may exist: a folder above it cannot be read", v.Path), nil
	}
	return pass, nil
}
