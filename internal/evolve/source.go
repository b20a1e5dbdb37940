package evolve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/harness"
	"evalgate/internal/sandbox"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A source is a candidate's files as the work tree has them.
type source struct {
	suite *schema.Suite
	spec  *schema.Candidate
	base  string      // the nearest folder that holds them and the suite
	files fileset.Set // relative to base
	lent  []string    // what git ignores among them, such as a venv: used in place, never edited
}

func within(path, dir string) bool { return dir == "/" || strings.HasPrefix(path+"/", dir+"/") }

func readSource(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) (*source, error) {
	if len(spec.Files) == 0 {
		return nil, fmt.Errorf("candidate %q has no files for an optimiser to edit; list them in its files", spec.Name)
	}
	s := &source{suite: suite, spec: spec, base: suite.Root, files: fileset.Set{}}
	for _, file := range spec.Files {
		if real, _ := filepath.EvalSymlinks(suite.Path(file)); !filepath.IsLocal(strings.ReplaceAll(file, "../", "")) || real != suite.Path(file) || file[0] == '~' {
			return nil, fmt.Errorf("evolve runs a copy of the candidate, so %q in its files must be a relative path through no link", file)
		}
		for !within(suite.Path(file), s.base) {
			s.base = filepath.Dir(s.base)
		}
		for path := range (git.Repo{Dir: suite.Path(file)}).Ignored(ctx) {
			if path != suite.Path(file) && !fileset.IsLitter(filepath.Base(path)) && !suite.Hides()(path) {
				s.lent = append(s.lent, path)
			}
		}
	}
	return s, harness.WalkFiles(ctx, suite, spec, func(path string, entry fs.DirEntry) error {
		name, _ := filepath.Rel(s.base, path)
		switch {
		case entry.IsDir():
			return nil
		case entry.Type()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			s.files[name] = fileset.File{Link: target}
			return err
		}
		read, err := fileset.Read(path, name)
		maps.Copy(s.files, read)
		return err
	})
}

// editable reports whether a path relative to base is the candidate's to change.
func (s *source) editable(name string) bool {
	path := filepath.Join(s.base, name)
	under := func(dir string) bool { return within(path, s.suite.Path(dir)) }
	// A further CUE file beside the suite could join its package.
	joinsSuite := filepath.Dir(path) == s.suite.Root && filepath.Ext(path) == ".cue" || under("cue.mod")
	return filepath.IsLocal(name) && slices.ContainsFunc(s.spec.Files, under) && !joinsSuite && !slices.Contains(strings.Split(name, "/"), ".git") &&
		!slices.ContainsFunc(s.suite.Private(), under) && !slices.ContainsFunc(s.lent, under)
}

// A stage is a version of the files laid out in a temporary folder, with the
// suite and the candidate that run it from there.
type stage struct {
	dir   string
	suite *schema.Suite
	spec  *schema.Candidate
}

func (s *source) stage(files fileset.Set) (*stage, error) {
	dir, err := os.MkdirTemp("", sandbox.TempPrefix)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	links := fileset.Set{}
	for _, path := range s.lent {
		links[path[len(s.base)+1:]] = fileset.File{Link: path}
	}
	absolute := func(names []string) (paths []string) {
		for _, name := range names {
			paths = append(paths, s.suite.Path(name))
		}
		return paths
	}
	suite, spec := *s.suite, *s.spec
	suite.Root, suite.Read, spec.Read = dir+s.suite.Root[len(s.base):], absolute(s.suite.Read), append(absolute(s.spec.Read), s.lent...)
	suite.Sources = slices.Concat(s.suite.Private(), git.Repo{Dir: s.suite.Root}.Stores())
	staged := &stage{dir, &suite, &spec}
	if err := errors.Join(workspace.Dir(dir).Fill(files.With(links)), os.MkdirAll(suite.Root, 0o755)); err != nil {
		staged.remove()
		return nil, err
	}
	// An optimiser may have deleted one.
	spec.Files = slices.DeleteFunc(slices.Clone(spec.Files), func(name string) bool { _, err := os.Stat(suite.Path(name)); return err != nil })
	return staged, nil
}

func (s *stage) remove() { _ = sandbox.Remove(s.dir) }
