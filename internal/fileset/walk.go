package fileset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// An Entry is a file, a folder or a link that a walk has come to.
type Entry struct {
	fs.FileInfo
	Path string
	Rel  string // from the top of the walk, which is "."
}

// IsLink reports whether the entry is a symbolic link that was not followed.
func (e Entry) IsLink() bool { return e.Mode()&fs.ModeSymlink != 0 }

// IsExec reports whether its owner may execute the entry.
func (e Entry) IsExec() bool { return e.Mode()&0o100 != 0 }

// Load reads an entry that is no folder.
func (e Entry) Load() (File, error) {
	switch {
	case e.IsLink():
		target, err := os.Readlink(e.Path)
		return File{Link: target}, err
	case e.Mode().IsRegular():
		data, err := ReadContent(e.Path)
		return File{Data: data, Exec: e.IsExec()}, err
	}
	return File{}, fmt.Errorf("%s is not a regular file, a folder or a link; remove it", e.Path)
}

// A Walker reads trees that nothing hostile is writing to. Its functions may be nil.
type Walker struct {
	// Skip picks the entries under the top to leave out, with all that is in them.
	Skip func(Entry) bool
	// Follow picks the links under the top that stand for what they lead to.
	Follow func(link Entry) bool
	// Lenient passes over what cannot be looked at, which is otherwise an error.
	Lenient bool
}

// Litter is the skip rule that leaves out what IsLitter names.
func Litter(e Entry) bool { return IsLitter(e.Name()) }

// Walk visits top, or what it links to, and all under it, in order of name. A
// folder is visited before it is listed, and is not listed if visit returns fs.SkipDir.
func (w Walker) Walk(top string, visit func(Entry) error) error {
	info, err := os.Stat(top)
	if err != nil {
		return w.excuse(err)
	}
	return w.walk(Entry{info, top, "."}, visit)
}

func (w Walker) walk(e Entry, visit func(Entry) error) error {
	err := visit(e)
	if errors.Is(err, fs.SkipDir) {
		return nil
	}
	if err != nil || !e.IsDir() {
		return err
	}
	children, err := os.ReadDir(e.Path)
	if err != nil {
		return w.excuse(err)
	}
	for _, child := range children {
		if err := w.enter(e, child, visit); err != nil {
			return err
		}
	}
	return nil
}

func (w Walker) enter(parent Entry, child fs.DirEntry, visit func(Entry) error) error {
	info, err := child.Info()
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has gone since its folder was listed
	}
	if err != nil {
		return w.excuse(err)
	}
	e := Entry{info, filepath.Join(parent.Path, child.Name()), path.Join(parent.Rel, child.Name())}
	if w.Skip != nil && w.Skip(e) {
		return nil
	}
	if e.IsLink() && w.Follow != nil && w.Follow(e) {
		if target, err := os.Stat(e.Path); err == nil {
			e.FileInfo = target
		}
	}
	return w.walk(e, visit)
}

func (w Walker) excuse(err error) error {
	if w.Lenient {
		return nil
	}
	return err
}

// A Signature differs once an entry has been changed, even if the change was undone.
type Signature struct {
	Inode            uint64
	Mode             fs.FileMode
	Size             int64
	Written, Changed int64 // no program can put Changed back
}

// Signature returns the entry's, as it was when the walk came to it.
func (e Entry) Signature() Signature {
	stat := e.Sys().(*syscall.Stat_t)
	return Signature{stat.Ino, e.Mode(), e.Size(), e.ModTime().UnixNano(), ctime(stat)}
}
