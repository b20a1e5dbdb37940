package watch

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

	logs    map[string]bool // where ownLogs were found
	awaited map[string]bool // the paths for whose sake a folder above them is watched
	above   map[string]bool // those folders
	linked  bool            // a link was followed, so an event may bear another name than its file
}

// suiteFiles lists the tasks, the baselines and the files that the suite was read from.
func (s *scanner) suiteFiles(sources []string) listing {
	s.found, s.linked = listing{}, false
	s.logs, s.awaited, s.above = map[string]bool{}, map[string]bool{}, map[string]bool{}
	s.watchAbove(s.root)
	// A link to a task's folder is followed, as the loader does.
	s.walk(filepath.Join(s.root, schema.TasksDir), 2, true)
	s.walk(filepath.Join(s.root, schema.BaselinesDir), 2, true)
	kinds := map[string]bool{}
	for _, source := range append([]string{filepath.Join(s.root, schema.SuiteFile)}, sources...) {
		dir, ext := filepath.Dir(source), filepath.Ext(source)
		if s.found[dir] != nil {
			continue
		}
		s.walk(source, 1, true)
		// A package or a glob may take in files that are not there yet.
		if kind := dir + "/*" + ext; !kinds[kind] {
			kinds[kind], s.awaited[dir] = true, true
			entries, _ := os.ReadDir(dir)
			for _, e := range entries {
				if !e.IsDir() && filepath.Ext(e.Name()) == ext {
					s.walk(filepath.Join(dir, e.Name()), 0, false)
				}
			}
		}
	}
	return s.found
}

// taskFolders lists some of the folders in tasks/.
func (s *scanner) taskFolders(folders map[string]bool) listing {
	s.found = listing{}
	for folder := range folders {
		s.walk(folder, 1, false)
	}
	return s.found
}

// walk lists a file or a tree. It follows links to files, and in its first
// levels those to folders. The folder that holds a top is not watched yet.
func (s *scanner) walk(path string, follow int, top bool) {
	if top {
		s.watchAbove(path)
	}
	follows := func(link string, depth int) bool {
		s.watchTarget(link)
		target, err := os.Stat(link)
		return err == nil && (depth < follow || !target.IsDir())
	}
	info, err := os.Lstat(path)
	switch {
	case err != nil || fileset.IsLitter(info.Name()) && !top:
		return
	case info.Mode()&fs.ModeSymlink != 0 && !follows(path, 0):
		s.add(path, info)
		return
	}
	walker := fileset.Walker{Skip: fileset.Litter, Lenient: true}
	walker.Follow = func(link fileset.Entry) bool { return follows(link.Path, strings.Count(link.Rel, "/")+1) }
	_ = walker.Walk(path, func(e fileset.Entry) error { // being lenient, it does not fail
		if !s.add(e.Path, e.FileInfo) {
			return fs.SkipDir
		}
		return nil
	})
}

func (s *scanner) add(path string, info fs.FileInfo) bool {
	for _, log := range s.ownLogs {
		if os.SameFile(info, log) {
			s.logs[path] = true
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

// watchedFiles returns a candidate's `files`, and what a prepare reads of the project.
// Other paths under `read` are the machine's, and can be too large to watch.
func watchedFiles(suite *schema.Suite, spec *schema.Candidate) []string {
	read := slices.DeleteFunc(slices.Clone(readByPrepare(suite, spec)), func(path string) bool {
		return filepath.IsAbs(path) || strings.HasPrefix(path, "~")
	})
	return slices.Concat(spec.Files, read)
}

// candidateFiles lists the files that make up a candidate, with the other watchedFiles.
func (s *scanner) candidateFiles(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) listing {
	s.found = listing{}
	watched := *spec
	watched.Files = watchedFiles(suite, spec)
	for _, file := range watched.Files {
		s.watchAbove(suite.Path(file))
		s.watchTarget(suite.Path(file))
	}
	// What cannot be read now shows when the candidate is loaded.
	_ = harness.WalkFiles(ctx, suite, &watched, func(e fileset.Entry) error {
		s.add(e.Path, e.FileInfo)
		return nil
	})
	return s.found
}

// watchAbove watches the nearest folder above path that exists, which is where
// its replacement or its return will show.
func (s *scanner) watchAbove(path string) {
	for dir := filepath.Dir(path); ; path, dir = dir, filepath.Dir(dir) {
		s.awaited[path] = true
		if info, err := os.Stat(dir); err == nil {
			s.watch(dir, info)
			s.above[dir] = true
			return
		}
	}
}

// watchTarget watches the place where path leads, if that is another.
func (s *scanner) watchTarget(path string) {
	if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
		s.linked = true
		s.watchAbove(target)
	}
}

// under reports whether path is one of dirs or lies under one.
func under(path string, dirs map[string]bool) bool {
	for !dirs[path] && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return dirs[path]
}

// racy reports whether a file is so fresh that a further write could leave its time unchanged.
func racy(info fs.FileInfo) bool { return time.Since(info.ModTime()).Abs() < 2*time.Second }
