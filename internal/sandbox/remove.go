package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Remove deletes a file or a tree, whatever permissions a command left on it.
func Remove(name string) error {
	if os.RemoveAll(name) == nil {
		return nil
	}
	_ = filepath.WalkDir(name, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700) // the second attempt reports what is left
		}
		return nil
	})
	return os.RemoveAll(name)
}

// Empty removes all that is in dir, but for the paths in keep.
func Empty(dir string, keep []string) error {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if name := dir + "/" + e.Name(); !slices.Contains(keep, name) {
			err = errors.Join(err, Remove(name))
		}
	}
	return err
}
