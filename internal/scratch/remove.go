// Package scratch measures and removes the temporary folders that commands
// have written in. It trusts nothing about what they left there.
package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Prefix begins the name of each of evalgate's temporary folders.
const Prefix = "evalgate-"

// Remove deletes a file or a tree, whatever permissions a command left on it.
func Remove(name string) error {
	if os.RemoveAll(name) == nil {
		return nil
	}
	if parent, err := os.OpenRoot(filepath.Dir(name)); err == nil {
		unlock(parent, filepath.Base(name))
		_ = parent.Close()
	}
	return os.RemoveAll(name)
}

// unlock makes a folder and those under it writable. It goes by open folders,
// since the tree may be deeper than a path can be long.
func unlock(parent *os.Root, name string) {
	if info, err := parent.Lstat(name); err != nil || !info.IsDir() || parent.Chmod(name, 0o700) != nil {
		return // the second attempt to remove it reports what is left
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, e := range entries {
		if e.IsDir() {
			unlock(dir, e.Name())
		}
	}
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
