// Package scratch measures and removes the temporary folders that commands
// have written in. It trusts nothing about what they left there.
package scratch

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Prefix begins the name of each of evalgate's temporary folders.
const Prefix = "evalgate-"

// maxOpen is how many folders of a tree are open at once. os.RemoveAll opens
// one for each level, so a deep tree would use up the whole program's files.
const maxOpen = 16

// Remove deletes a file or a tree, however deep it is and whatever permissions a command left on it.
func Remove(name string) error {
	err := os.Remove(name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	top, openErr := openFolder(unix.AT_FDCWD, name)
	if openErr != nil {
		return err
	}
	defer top.Close()
	r := remover{top: int(top.Fd())}
	err = r.empty(top, 1)
	for len(r.lifted) > 0 {
		next := r.lifted[0]
		r.lifted = r.lifted[1:]
		err = cmp.Or(err, r.remove(r.top, next, 1))
	}
	if err != nil {
		return &fs.PathError{Op: "remove", Path: name, Err: err}
	}
	return os.Remove(name)
}

// A remover goes by open folders, since a tree may be deeper than a path can be long.
type remover struct {
	top    int
	lifted []string // folders that lay too deep, and were moved into top
}

// empty removes all that it can, and returns the first error.
func (r *remover) empty(dir *os.File, depth int) error {
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		err = cmp.Or(err, r.remove(int(dir.Fd()), name, depth))
	}
	return err
}

func (r *remover) remove(parent int, name string, depth int) error {
	err := unix.Unlinkat(parent, name, 0)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	dir, openErr := openFolder(parent, name)
	if errors.Is(openErr, unix.ENOTDIR) {
		return err
	}
	if openErr != nil {
		return openErr
	}
	defer dir.Close()
	if depth >= maxOpen {
		lifted := rand.Text()
		if unix.Renameat(parent, name, r.top, lifted) == nil { // a full disk may refuse
			r.lifted = append(r.lifted, lifted)
			return nil
		}
	}
	return cmp.Or(r.empty(dir, depth+1), unix.Unlinkat(parent, name, unix.AT_REMOVEDIR))
}

// openFolder opens a folder, never by way of a link at name, and makes it writable.
func openFolder(parent int, name string) (*os.File, error) {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Openat(parent, name, flags, 0)
	if errors.Is(err, unix.EACCES) { // so it is a folder: a link gives another error
		_ = unix.Fchmodat(parent, name, 0o700, 0) // the second attempt reports it
		fd, err = unix.Openat(parent, name, flags, 0)
	}
	if err != nil {
		return nil, err
	}
	_ = unix.Fchmod(fd, 0o700) // one that is another user's may be writable already
	return os.NewFile(uintptr(fd), name), nil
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
