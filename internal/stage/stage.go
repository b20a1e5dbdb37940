// Package stage runs another version of a candidate's files, from a temporary copy.
package stage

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

// A Source is a candidate whose files are to be replaced.
type Source struct {
	Suite *schema.Suite
	Spec  *schema.Candidate
	Lent  []string // absolute paths among its files that are used in place, such as a venv
}

// Owns reports whether an absolute path lies among the candidate's files.
func (s Source) Owns(path string) bool {
	return slices.ContainsFunc(s.Spec.Files, func(name string) bool { return fileset.Within(path, s.Suite.Path(name)) })
}

// A Stage is a version of the files laid out in a temporary folder, with the
// suite and the candidate that run it from there.
type Stage struct {
	Suite *schema.Suite
	Spec  *schema.Candidate
	dir   string
}

// Lay makes a stage in temp. fill writes the files in dir under the whole of
// their own path, so that whatever leads from the suite's folder to them still does.
func (s Source) Lay(temp string, fill func(dir string) error) (*Stage, error) {
	dir, err := os.MkdirTemp(temp, scratch.Prefix)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	links := fileset.Set{}
	for _, path := range s.Lent {
		s.lend(links, path)
	}
	suite, spec := *s.Suite, *s.Spec
	suite.Root = filepath.Join(dir, s.Suite.Root)
	suite.Read = s.absolute(s.Suite.Read)
	spec.Read = append(s.absolute(s.Spec.Read), s.Lent...)
	spec.Lent = s.Lent
	// Sorted, a folder comes before what is in it.
	for _, path := range slices.Sorted(slices.Values(slices.Concat(suite.Read, spec.Read))) {
		s.link(links, path)
	}
	// The sandbox must show the links too. The path is relative, so that the candidate's digest is the same in any stage.
	top, _ := filepath.Rel(suite.Root, dir)
	spec.Read = append(spec.Read, top)
	suite.Sources = slices.Concat(privacy.Paths(s.Suite), git.Repo{Dir: s.Suite.Root}.Stores())
	staged := &Stage{&suite, &spec, dir}
	if err := errors.Join(os.MkdirAll(suite.Root, 0o755), fill(dir), workspace.Dir(dir).Put(links)); err != nil {
		staged.Remove()
		return nil, err
	}
	// An empty folder is not staged.
	spec.Files = slices.DeleteFunc(slices.Clone(spec.Files), func(name string) bool {
		_, err := os.Stat(suite.Path(name))
		return err != nil
	})
	return staged, nil
}

func (s Source) absolute(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, s.Suite.Path(name))
	}
	return paths
}

// link makes a path that the candidate may read appear beside its staged files.
func (s Source) link(laid fileset.Set, path string) {
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		if _, there := laid[dir[1:]]; there || s.Owns(dir) || slices.Contains(privacy.Paths(s.Suite), dir) {
			return
		}
	}
	holds := func(name string) bool { return fileset.Within(s.Suite.Path(name), path) }
	if !holds(".") && !slices.ContainsFunc(s.Spec.Files, holds) {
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
func (s Source) lend(laid fileset.Set, path string) {
	info, err := os.Lstat(path)
	bare := err == nil && fileset.Within(s.Suite.Root, filepath.Dir(path))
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
func (s Source) mayCopy(path string) bool {
	for _, private := range privacy.Paths(s.Suite) {
		if resolved, err := filepath.EvalSymlinks(private); err == nil && fileset.Within(path, resolved) {
			return false
		}
	}
	named := slices.Contains(s.absolute(slices.Concat(s.Suite.Read, s.Spec.Read)), path)
	return named || filepath.Dir(path) == s.Suite.Root && !strings.HasPrefix(filepath.Base(path), ".")
}

// Remove deletes the stage.
func (s *Stage) Remove() { _ = scratch.Remove(s.dir) }
