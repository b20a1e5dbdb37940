package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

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

// A Survey is how a workspace differs from its starting files.
type Survey struct {
	Edits   []Edit   // sorted by path
	Stirred []string // its folders, and every file that may have been touched
}

// Scan compares the copy with setup, which it was laid with. The files and folders
// in skip are left as they are, and unseen. On the way it removes bytecode caches,
// which could stand in for the source, and makes everything readable again, and gives
// each unchanged file storage of its own, so that no hard link can write to it.
// A workspace that is gone comes back empty.
func (c *Copy) Scan(setup fileset.Set, skip map[string]bool) (Survey, error) {
	s := scanner{Copy: c, setup: setup, skip: skip, seen: make(map[string]bool, len(setup)), added: map[string]status{}}
	if err := realFolder(string(c.Dir)); err != nil {
		return Survey{}, err
	}
	if err := s.scanFolder(".", c.root); err != nil {
		return Survey{}, err
	}
	if err := s.readAdded(); err != nil {
		return Survey{}, err
	}
	for name, f := range setup {
		if !s.seen[name] {
			s.Edits = append(s.Edits, Edit{Path: name, Before: new(f)})
		}
	}
	slices.SortFunc(s.Edits, func(a, b Edit) int { return cmp.Compare(a.Path, b.Path) })
	return s.Survey, nil
}

type scanner struct {
	*Copy
	Survey
	setup fileset.Set
	skip  map[string]bool
	seen  map[string]bool
	added map[string]status // files that are yet to be read
	kept  int64
	count int
}

func (s *scanner) scanFolder(dir string, l *laid) error {
	s.Stirred = append(s.Stirred, dir)
	entries, err := list(s.Dir.path(dir))
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.name, b.name) })
	prefix := strings.TrimPrefix(dir+"/", "./")
	for _, e := range entries {
		if err == nil {
			err = s.scan(prefix+e.name, e, l.child(e.name))
		}
	}
	return err
}

func (s *scanner) scan(name string, e entry, l *laid) error {
	switch s.count++; {
	case s.skip[name]:
		return nil
	case len(name) > maxPathBytes:
		return fmt.Errorf("%w: a path is longer than %d bytes", ErrTooBig, maxPathBytes)
	case s.count > maxEntries+2*len(s.setup):
		return fmt.Errorf("%w: over %d files and folders were added", ErrTooBig, maxEntries)
	case e.name == "__pycache__":
		return scratch.Remove(s.Dir.path(name))
	case !e.isDir() && s.untouched(l, e.status):
		s.seen[name] = true
		return nil
	}
	if err := e.unlock(s.Dir.path(name)); err != nil {
		return err
	}
	if e.isDir() {
		return s.scanFolder(name, l)
	}
	s.Stirred = append(s.Stirred, name)
	return s.compare(name, e.status)
}

func (s *scanner) compare(name string, now status) error {
	edit := Edit{Path: name, After: &fileset.File{}}
	before, existed := s.setup[name]
	if existed {
		s.seen[name], edit.Before = true, &before
	} else if path.Base(name) != ignoreFile {
		s.added[name] = now
		s.Edits = append(s.Edits, edit)
		return nil
	}
	if err := s.read(&edit, now); err != nil {
		return err
	}
	if !existed || edit.Unread || !before.Equal(*edit.After) {
		s.Edits, s.kept = append(s.Edits, edit), s.kept+int64(edit.After.Data.Len())
	} else if now.links > 1 {
		return s.Dir.Put(fileset.Set{name: before})
	}
	return nil
}

// readAdded reads the added files by rank, so that by-products cannot use up the room.
func (s *scanner) readAdded() error {
	rank(s.Edits, s.setup)
	s.Edits = ByRank(s.Edits)
	for i := range s.Edits {
		edit := &s.Edits[i]
		if now, ok := s.added[edit.Path]; ok {
			if err := s.read(edit, now); err != nil {
				return err
			}
			s.kept += int64(edit.After.Data.Len())
		}
	}
	return nil
}

// read fills in edit.After, if there is room for it.
func (s *scanner) read(edit *Edit, now status) (err error) {
	sameSize := edit.Before != nil && now.size == int64(edit.Before.Data.Len())
	switch {
	case now.isLink():
		edit.After.Link, err = os.Readlink(s.Dir.path(edit.Path))
	case now.isRegular() && (sameSize || now.size <= maxKeptBytes-s.kept):
		edit.After.Exec = now.permissions()&0o100 != 0
		edit.After.Data, err = readOver(edit.Before, s.Dir.path(edit.Path))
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
