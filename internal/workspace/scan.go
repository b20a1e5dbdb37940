package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"evalgate/internal/fileset"
	"evalgate/internal/scratch"
)

// maxKeptBytes bounds how much changed content one scan keeps for diffs.
const maxKeptBytes = 4 << 20

// What a workspace may hold. The length leaves room for the workspace's own
// path within the 1024 bytes that macOS allows.
const (
	maxPathBytes = 768
	maxEntries   = 500_000
)

// ErrTooBig marks a workspace that is past those limits, which is the candidate's failure.
var ErrTooBig = errors.New("the workspace is too big to judge")

// An Edit is one path that differs from the starting files.
type Edit struct {
	Path   string
	Before *fileset.File // nil if it was added
	After  *fileset.File // nil if it was deleted
	Unread bool          // After has no content: it is too large, or not a file
	Rank   Rank
}

// Scan returns how the workspace differs from setup, sorted by path. On the
// way it removes bytecode caches, which could stand in for the source, and makes
// everything readable again, and gives each unchanged file storage of its own, so
// that no hard link can write to it. A workspace that is gone comes back empty.
func (d Dir) Scan(setup fileset.Set) ([]Edit, error) { return d.ScanAround(setup, nil) }

// ScanAround is Scan with the files and folders in skip left as they are, and unseen.
func (d Dir) ScanAround(setup fileset.Set, skip map[string]bool) ([]Edit, error) {
	s := scanner{Dir: d, setup: setup, seen: make(map[string]bool, len(setup)), added: map[string]fs.FileInfo{}}
	s.skip = skip
	if info, err := os.Lstat(string(d)); err != nil || !info.IsDir() {
		if err := errors.Join(scratch.Remove(string(d)), os.Mkdir(string(d), 0o755)); err != nil {
			return nil, err
		}
	}
	if err := s.scan("."); err != nil {
		return nil, err
	}
	if err := s.readAdded(); err != nil {
		return nil, err
	}
	for name, f := range setup {
		if !s.seen[name] {
			s.edits = append(s.edits, Edit{Path: name, Before: &f})
		}
	}
	slices.SortFunc(s.edits, func(a, b Edit) int { return cmp.Compare(a.Path, b.Path) })
	return s.edits, nil
}

type scanner struct {
	Dir
	setup fileset.Set
	skip  map[string]bool
	seen  map[string]bool
	added map[string]fs.FileInfo // files that are yet to be read
	edits []Edit
	kept  int64
	count int
}

func (s *scanner) scan(name string) error {
	switch s.count++; {
	case s.skip[name]:
		return nil
	case len(name) > maxPathBytes:
		return fmt.Errorf("%w: a path is longer than %d bytes", ErrTooBig, maxPathBytes)
	case s.count > maxEntries+2*len(s.setup):
		return fmt.Errorf("%w: over %d files and folders were added", ErrTooBig, maxEntries)
	}
	info, err := os.Lstat(s.path(name))
	if err != nil {
		return err
	}
	if info.Name() == "__pycache__" {
		return scratch.Remove(s.path(name))
	}
	needed := fs.FileMode(0o400)
	if info.IsDir() {
		needed = 0o700
	}
	if info.Mode()&needed != needed && (info.IsDir() || info.Mode().IsRegular()) {
		if err := os.Chmod(s.path(name), info.Mode()|needed); err != nil {
			return err
		}
	}
	if !info.IsDir() {
		return s.compare(name, info)
	}
	entries, err := os.ReadDir(s.path(name))
	for _, e := range entries {
		if err == nil {
			err = s.scan(path.Join(name, e.Name()))
		}
	}
	return err
}

func (s *scanner) compare(name string, info fs.FileInfo) error {
	edit := Edit{Path: name, After: &fileset.File{}}
	before, existed := s.setup[name]
	if existed {
		s.seen[name], edit.Before = true, &before
	} else if path.Base(name) != ignoreFile {
		s.added[name] = info
		s.edits = append(s.edits, edit)
		return nil
	}
	if err := s.read(&edit, info); err != nil {
		return err
	}
	if !existed || edit.Unread || !before.Equal(*edit.After) {
		s.edits, s.kept = append(s.edits, edit), s.kept+int64(edit.After.Data.Len())
	} else if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		return s.Put(fileset.Set{name: before})
	}
	return nil
}

// readAdded reads the added files by rank, so that by-products cannot use up the room.
func (s *scanner) readAdded() error {
	rank(s.edits, s.setup)
	s.edits = ByRank(s.edits)
	for i := range s.edits {
		edit := &s.edits[i]
		if info, ok := s.added[edit.Path]; ok {
			if err := s.read(edit, info); err != nil {
				return err
			}
			s.kept += int64(edit.After.Data.Len())
		}
	}
	return nil
}

// read fills in edit.After, if there is room for it.
func (s *scanner) read(edit *Edit, info fs.FileInfo) (err error) {
	sameSize := edit.Before != nil && info.Size() == int64(edit.Before.Data.Len())
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		edit.After.Link, err = os.Readlink(s.path(edit.Path))
	case info.Mode().IsRegular() && (sameSize || info.Size() <= maxKeptBytes-s.kept):
		edit.After.Exec = info.Mode()&0o100 != 0
		edit.After.Data, err = readOver(edit.Before, s.path(edit.Path))
	default:
		edit.Unread = true
	}
	return err
}

// readOver returns a file's content, with no second copy if it is still that of before, which may be nil.
func readOver(before *fileset.File, path string) (fileset.Content, error) {
	if before != nil {
		same, err := before.Data.EqualsFile(path)
		if same || err != nil {
			return before.Data, err
		}
	}
	return fileset.ReadContent(path)
}
