package evolve

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/harness"
	"evalgate/internal/privacy"
	"evalgate/internal/stage"
	"evalgate/internal/text"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A source is a candidate's files as the work tree has them.
type source struct {
	stage.Source             // what git ignores among them is lent, and never edited
	base         string      // the nearest folder that holds them and the suite
	files        fileset.Set // relative to base

	lentContents string
}

func readSource(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) (*source, error) {
	if len(spec.Files) == 0 {
		return nil, fmt.Errorf("candidate %q has no files for an optimiser to edit; list them in its files", spec.Name)
	}
	s := &source{Source: stage.Source{Suite: suite, Spec: spec}, base: suite.Root, files: fileset.Set{}}
	for _, file := range spec.Files {
		if resolved, _ := filepath.EvalSymlinks(suite.Path(file)); !filepath.IsLocal(strings.ReplaceAll(file, "../", "")) || resolved != suite.Path(file) || file[0] == '~' {
			return nil, fmt.Errorf("evolve runs a copy of the candidate, so %q in its files must be a relative path through no link", file)
		}
		for !fileset.Within(suite.Path(file), s.base) {
			s.base = filepath.Dir(s.base)
		}
		for path := range (git.Repo{Dir: suite.Path(file)}).Ignored(ctx) {
			if path != suite.Path(file) && !fileset.IsLitter(filepath.Base(path)) && !privacy.Hides(suite)(path) {
				s.Lent = append(s.Lent, path)
			}
		}
	}
	slices.Sort(s.Lent) // the candidate's key has them in order
	s.lentContents = harness.Contents(ctx, suite, s.Lent)
	return s, harness.WalkFiles(ctx, suite, spec, func(e fileset.Entry) (err error) {
		if !e.IsDir() {
			name, _ := filepath.Rel(s.base, e.Path)
			err = (&fileset.Loader{Set: s.files}).Add(e, name)
		}
		if errors.Is(err, fileset.ErrTooLarge) {
			return fmt.Errorf("%s holds %w; make it smaller", e.Path, err)
		}
		return err
	})
}

// checkLent returns an error if what is used in place is not as it was when the source was read.
func (s *source) checkLent(ctx context.Context) error {
	if harness.Contents(ctx, s.Suite, s.Lent) == s.lentContents {
		return nil
	}
	return fmt.Errorf("what git ignores among the candidate's files (%s) changed during the evolution; "+
		"undo that and resume, or start again", text.Some(s.Lent))
}

// stage lays out a version of the files in temp.
func (s *source) stage(temp string, files fileset.Set) (*stage.Stage, error) {
	return s.Lay(temp, func(dir string) error { return workspace.Dir(filepath.Join(dir, s.base)).Fill(files) })
}

// lost returns an entry of the candidate's files of which after has nothing left, or "".
func (s *source) lost(after fileset.Set) string {
	for _, entry := range s.Spec.Files {
		under := func(name string) bool { return fileset.Within(filepath.Join(s.base, name), s.Suite.Path(entry)) }
		if slices.ContainsFunc(s.files.Paths(), under) && !slices.ContainsFunc(after.Paths(), under) {
			return entry
		}
	}
	return ""
}

// editable reports whether a path relative to base is the candidate's to change.
func (s *source) editable(name string) bool {
	path := filepath.Join(s.base, name)
	under := func(dir string) bool { return fileset.Within(path, s.Suite.Path(dir)) }
	// A further CUE file beside the suite could join its package.
	joinsSuite := filepath.Dir(path) == s.Suite.Root && filepath.Ext(path) == ".cue" || under("cue.mod")
	return filepath.IsLocal(name) && s.Owns(path) && !joinsSuite && !slices.Contains(strings.Split(name, "/"), ".git") &&
		!slices.ContainsFunc(privacy.Paths(s.Suite), under) && !slices.ContainsFunc(s.Lent, under)
}
