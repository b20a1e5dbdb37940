// Package workspace manages the folder that a trial works in: laying files
// out, finding what the candidate changed, and reading results back. It trusts
// nothing in that folder, and must only be used while no trial process lives.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/dustin/go-humanize"

	"evalgate/internal/fileset"
	"evalgate/internal/scratch"
)

// MaxFileBytes is the largest file that ReadFile reads.
const MaxFileBytes = 16 << 20

// A Dir is a workspace's absolute path.
type Dir string

func (d Dir) path(name string) string { return string(d) + "/" + name }

// Fill writes files into the workspace, which must be empty.
func (d Dir) Fill(files fileset.Set) error {
	made := map[string]bool{".": true}
	for name, f := range files {
		if dir := path.Dir(name); !made[dir] {
			if err := os.MkdirAll(d.path(dir), 0o755); err != nil {
				return err
			}
			made[dir] = true
		}
		if err := d.create(name, f); err != nil {
			return err
		}
	}
	return nil
}

func (d Dir) create(name string, f fileset.File) error {
	if f.Link != "" {
		return os.Symlink(f.Link, d.path(name))
	}
	return f.Data.WriteFile(d.path(name), Permissions(f.Exec))
}

// Put writes files over whatever is at their paths, following no link.
func (d Dir) Put(files fileset.Set) error {
	for name, f := range files {
		if err := d.clear(name); err != nil {
			return err
		}
		if err := d.create(name, f); err != nil {
			return err
		}
	}
	return nil
}

// clear makes each parent of name a real folder, and removes what is at name.
func (d Dir) clear(name string) error {
	if err := d.MakeParents(name); err != nil {
		return err
	}
	return scratch.Remove(d.path(name))
}

// MakeParents makes the workspace and each parent of name a real folder that can be written.
func (d Dir) MakeParents(name string) error {
	err := realFolder(string(d))
	for _, parent := range parents(name) {
		if err == nil {
			err = realFolder(d.path(parent))
		}
	}
	return err
}

// realFolder unlocks the folder at a path, or puts one in the place of whatever else is there.
func realFolder(at string) error {
	if now, err := statusOf(at); err == nil && now.isDir() {
		return now.unlock(at)
	}
	return errors.Join(scratch.Remove(at), os.Mkdir(at, 0o755))
}

// Empty puts an empty folder in place of whatever is at name, following no link.
func (d Dir) Empty(name string) error {
	if err := d.clear(name); err != nil {
		return err
	}
	return os.Mkdir(d.path(name), 0o755)
}

// Delete removes the file or folder at name, unless the way there is through a link.
func (d Dir) Delete(name string) error {
	if reached, err := d.Reach(name); !reached {
		return err
	}
	return scratch.Remove(d.path(name))
}

// Reach unlocks the way to name, and reports whether that is through real folders alone.
func (d Dir) Reach(name string) (bool, error) {
	err := realFolder(string(d))
	for _, parent := range parents(name) {
		now, absent := statusOf(d.path(parent))
		if err != nil || absent != nil || !now.isDir() {
			return false, err
		}
		err = now.unlock(d.path(parent))
	}
	return err == nil, err
}

// parents lists the folders above name, outermost first.
func parents(name string) []string {
	var dirs []string
	for i, c := range name {
		if c == '/' {
			dirs = append(dirs, name[:i])
		}
	}
	return dirs
}

// Lstat describes what is at name. A link on the way there is an error.
func (d Dir) Lstat(name string) (fs.FileInfo, error) {
	name = path.Clean(name)
	for _, parent := range parents(name) {
		if info, err := os.Lstat(d.path(parent)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("%s is a link, not a folder", parent)
		}
	}
	info, err := os.Lstat(d.path(name))
	if err != nil {
		return nil, missingError(name)
	}
	return info, nil
}

type missingError string

func (m missingError) Error() string { return string(m) + " does not exist" }
func (m missingError) Unwrap() error { return fs.ErrNotExist }

// Load returns the file or link at name, whatever its size.
func (d Dir) Load(name string) (f fileset.File, err error) {
	info, err := d.Lstat(name)
	switch {
	case err != nil:
	case info.Mode()&fs.ModeSymlink != 0:
		f.Link, err = os.Readlink(d.path(name))
	default:
		f.Exec = info.Mode()&0o100 != 0
		f.Data, err = fileset.ReadContent(d.path(name))
	}
	return f, err
}

// ReadFile returns a regular file's content. The error says, in words for a
// verifier's message, why what is there does not count as one.
func (d Dir) ReadFile(name string) ([]byte, error) {
	info, err := d.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a link, a folder or a device, not a regular file", name)
	case info.Size() > MaxFileBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %s", name, humanize.IBytes(MaxFileBytes))
	}
	data, err := os.ReadFile(d.path(name))
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), d.path(""), ""))
	}
	return data, nil
}
