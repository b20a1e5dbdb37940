package evolve

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/privacy"
	"evalgate/internal/scratch"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A stage is a version of the files laid out in a temporary folder, with the
// suite and the candidate that run it from there.
type stage struct {
	dir   string
	suite *schema.Suite
	spec  *schema.Candidate
}

// stage lays files out in temp, under the whole of their own path, so that
// whatever leads from the suite's folder to them still does.
func (s *source) stage(temp string, files fileset.Set) (*stage, error) {
	dir, err := os.MkdirTemp(temp, "")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	laid := fileset.Set{}
	for name, f := range files {
		laid[filepath.Join(s.base, name)[1:]] = f
	}
	for _, path := range s.lent {
		s.lend(laid, path)
	}
	absolute := func(names []string) (paths []string) {
		for _, name := range names {
			paths = append(paths, s.suite.Path(name))
		}
		return paths
	}
	suite, spec := *s.suite, *s.spec
	suite.Root, suite.Read, spec.Read = filepath.Join(dir, s.suite.Root), absolute(s.suite.Read), append(absolute(s.spec.Read), s.lent...)
	spec.Lent = s.lent
	// Sorted, a folder comes before what is in it.
	for _, path := range slices.Sorted(slices.Values(slices.Concat(suite.Read, spec.Read))) {
		s.link(laid, path)
	}
	// The sandbox must show the links too. The path is relative, so that the candidate's digest is the same in any stage.
	top, _ := filepath.Rel(suite.Root, dir)
	spec.Read = append(spec.Read, top)
	suite.Sources = slices.Concat(privacy.Paths(s.suite), git.Repo{Dir: s.suite.Root}.Stores())
	staged := &stage{dir, &suite, &spec}
	if err := errors.Join(workspace.Dir(dir).Fill(laid), os.MkdirAll(suite.Root, 0o755)); err != nil {
		staged.remove()
		return nil, err
	}
	// An empty folder is not staged.
	spec.Files = slices.DeleteFunc(slices.Clone(spec.Files), func(name string) bool { _, err := os.Stat(suite.Path(name)); return err != nil })
	return staged, nil
}

// link makes a path that the candidate may read appear beside its staged files.
func (s *source) link(laid fileset.Set, path string) {
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		if _, there := laid[dir[1:]]; there || s.owns(dir) || slices.Contains(privacy.Paths(s.suite), dir) {
			return
		}
	}
	holds := func(name string) bool { return fileset.Within(s.suite.Path(name), path) }
	if !holds(".") && !slices.ContainsFunc(s.spec.Files, holds) {
		s.lend(laid, path)
		return
	}
	entries, _ := os.ReadDir(path) // what cannot be listed cannot be read in place either
	for _, entry := range entries {
		s.link(laid, filepath.Join(path, entry.Name()))
	}
}

// lend links to a path from its place in the stage. The sandbox shows the suite's
// folder, and those above it, entry by entry and without their links. There a
// folder is one of links, and a file that the candidate may read is a copy.
func (s *source) lend(laid fileset.Set, path string) {
	info, err := os.Lstat(path)
	bare := err == nil && fileset.Within(s.suite.Root, filepath.Dir(path))
	if bare && info.IsDir() {
		entries, _ := os.ReadDir(path) // as in link
		for _, entry := range entries {
			child := filepath.Join(path, entry.Name())
			laid[child[1:]] = fileset.File{Link: child}
		}
		return
	}
	laid[path[1:]] = fileset.File{Link: path}
	if bare && info.Mode().IsRegular() && s.mayCopy(path) {
		if read, err := fileset.Read(path, path[1:]); err == nil { // one that is too large stays a link
			maps.Copy(laid, read)
		}
	}
}

// mayCopy reports whether the sandbox would surely let the candidate read a file in place.
func (s *source) mayCopy(path string) bool {
	for _, private := range privacy.Paths(s.suite) {
		if resolved, err := filepath.EvalSymlinks(private); err == nil && fileset.Within(path, resolved) {
			return false
		}
	}
	named := slices.ContainsFunc(slices.Concat(s.suite.Read, s.spec.Read), func(name string) bool { return s.suite.Path(name) == path })
	return named || filepath.Dir(path) == s.suite.Root && !strings.HasPrefix(filepath.Base(path), ".")
}

func (s *stage) remove() { _ = scratch.Remove(s.dir) }
