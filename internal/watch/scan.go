package watch

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/schema"
)

// A listing is what the watched files looked like at one moment, by path.
type listing map[string]fs.FileInfo

// same reports whether a file has been left alone between two looks.
func same(a, b fs.FileInfo) bool {
	return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}

// changedSince returns the files that were added, changed or removed.
func (l listing) changedSince(old listing) (paths []string) {
	for path, info := range l {
		if was := old[path]; !same(info, was) && (!info.IsDir() || was == nil || !os.SameFile(info, was)) {
			paths = append(paths, path)
		}
	}
	for path := range old {
		if l[path] == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// A scanner lists what a suite is made of. It has each folder watched before it
// reads it, so that a file is either in the listing or causes an event.
type scanner struct {
	root    string
	watch   func(dir string, info fs.FileInfo)
	ownLogs []fs.FileInfo // where evalgate's own output goes
	found   listing
}

// suiteFiles lists the tasks, the baselines and the files that the suite was
// read from. While it does not load, any file beside it may be the one it lacks.
func (s *scanner) suiteFiles(sources []string, broken bool) listing {
	s.found = listing{}
	s.watchAbove(s.root)
	s.watchAbove(filepath.Join(s.root, schema.SuiteFile))
	entries, _ := os.ReadDir(s.root)
	for _, e := range entries {
		if !e.IsDir() && (broken || filepath.Ext(e.Name()) == ".cue") {
			s.walk(filepath.Join(s.root, e.Name()), 0)
		}
	}
	// A link to a task's folder is followed, as the loader does.
	s.walk(filepath.Join(s.root, schema.TasksDir), 2)
	s.walk(filepath.Join(s.root, schema.BaselinesDir), 2)
	for _, source := range sources {
		s.watchAbove(source)
		s.walk(source, 1)
		// A glob may embed files that are not there yet.
		if dir := filepath.Dir(source); dir != s.root && s.found[dir] == nil && filepath.Ext(source) != ".cue" {
			s.walk(dir, 1)
		}
	}
	return s.found
}

// walk lists a file or a tree, following links in its first levels.
func (s *scanner) walk(path string, follow int) {
	stat := os.Lstat
	if follow > 0 {
		stat = os.Stat
	}
	info, err := stat(path)
	if err != nil || fileset.IsLitter(info.Name()) || !s.add(path, info) || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(path)
	for _, e := range entries {
		s.walk(path+"/"+e.Name(), follow-1)
	}
}

func (s *scanner) add(path string, info fs.FileInfo) bool {
	for _, log := range s.ownLogs {
		if os.SameFile(info, log) {
			return false
		}
	}
	if s.found[path] != nil {
		return false
	}
	if s.found[path] = info; info.IsDir() {
		s.watch(path, info)
	}
	return true
}

// candidateFiles lists the files that make up a candidate.
func (s *scanner) candidateFiles(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) listing {
	s.found = listing{}
	for _, file := range spec.Files {
		s.watchAbove(suite.Path(file))
	}
	// What cannot be read now shows when the candidate is loaded.
	_ = harness.WalkFiles(ctx, suite, spec, func(path string, entry fs.DirEntry) error {
		if info, err := entry.Info(); err == nil {
			s.add(path, info)
		}
		return nil
	})
	return s.found
}

// watchAbove watches the nearest folder above path that exists, which is where
// its replacement or its return will show.
func (s *scanner) watchAbove(path string) {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil {
			s.watch(dir, info)
			return
		}
	}
}

// within reports whether path is dir or lies under it.
func within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }

// racy reports whether a file is so fresh that a further write could leave its time unchanged.
func racy(info fs.FileInfo) bool { return time.Since(info.ModTime()).Abs() < 2*time.Second }
