// Package control builds a candidate as a git ref has it, so that a gate can
// run it beside the change.
package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"evalgate/internal/agents"
	"evalgate/internal/baseref"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/harness"
	"evalgate/internal/stage"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A Control is the ref's candidate, in the work tree's suite.
type Control struct {
	// Identical is set if it is the work tree's candidate, and need not be run.
	Identical bool
	Commit    string

	source stage.Source
	top    string
	files  []string // the ref's that it needs, by their absolute paths
}

// Find returns the control for a candidate. Its error says why there can be none.
// It writes nothing.
func Find(ctx context.Context, ref *baseref.Ref, suite *schema.Suite, own *schema.Candidate) (*Control, error) {
	if ref.Candidate == nil {
		return nil, fmt.Errorf("%s does not have this candidate", ref.Name)
	}
	t, err := readTree(ctx, ref, suite)
	if err != nil {
		return nil, err
	}
	c := &Control{Commit: ref.Commit, top: t.top, source: sourceOf(ref, suite)}
	spec := c.source.Spec
	read := slices.Concat(c.source.Suite.Read, spec.Read)
	if suite.Sandbox == schema.NoSandbox && spec.Builtin == "" {
		all := fileset.Relative(suite.Root, t.top)
		read = append(read, all)
		spec.Read = append(spec.Read, all)
	}
	borrowed := slices.Concat(spec.Files, own.Files)
	if spec.Prepare != nil { // it builds its own
		borrowed, spec.BuiltFrom = nil, append([]string{}, spec.Files...)
	}
	if err := t.checkFiles(borrowed, spec.Files); err != nil {
		return nil, err
	}
	sameSettings := harness.Settings(suite, own) == harness.Settings(withRead(suite, ref.Suite.Read), ref.Candidate)
	c.Identical = sameSettings && !t.differs(spec.Files, read)
	if c.Identical {
		return c, nil
	}
	if err := agents.Ready(suite, agents.OnHost(suite, spec)); err != nil {
		return nil, err
	}
	return c, c.choose(t, read)
}

// sourceOf puts the ref's candidate in the suite, whose tasks and verifiers judge both sides.
func sourceOf(ref *baseref.Ref, suite *schema.Suite) stage.Source {
	spec := *ref.Candidate
	spec.Read = slices.Concat(spec.Read, ref.Suite.Read)
	shared := *suite
	shared.Candidates = maps.Clone(suite.Candidates)
	shared.Candidates[""] = &spec // so that its secrets are redacted
	shared.Prices = map[string]schema.Price{}
	maps.Copy(shared.Prices, ref.Suite.Prices)
	maps.Copy(shared.Prices, suite.Prices)
	return stage.Source{Suite: &shared, Spec: &spec}
}

func withRead(suite *schema.Suite, read []string) *schema.Suite {
	other := *suite
	other.Read = read
	return &other
}

// choose sorts what the control may read into what comes from the ref and what is shared with the change.
func (c *Control) choose(t *tree, read []string) error {
	suite, spec := c.source.Suite, c.source.Spec
	own := t.paths(spec.Files)
	copied := slices.Clone(own)
	for _, name := range read {
		path, err := t.copyable(name)
		if err != nil {
			return err
		}
		if path != "" {
			copied = append(copied, path)
		}
	}
	for _, path := range under(t.held, copied) {
		switch {
		case !isSubmodule(path):
			c.files = append(c.files, path)
		case slices.Contains(t.changed, path):
			return fmt.Errorf("the submodule %s has changed", t.name(path))
		case spec.Prepare != nil && fileset.WithinAny(path, own):
			return fmt.Errorf("the submodule %s is among the files that prepare builds", t.name(path))
		default:
			c.source.Lent = append(c.source.Lent, path)
		}
	}
	named := slices.DeleteFunc(t.paths(read), func(path string) bool { return !fileset.WithinAny(path, own) })
	added := func(path string) bool { return fileset.WithinAny(path, own) }
	for _, path := range under(slices.Concat(t.ignored, slices.DeleteFunc(slices.Clone(t.untracked), added)), copied) {
		built := spec.Prepare != nil && added(path) && !fileset.WithinAny(path, named)
		if !t.holds(path) && !built {
			c.source.Lent = append(c.source.Lent, path)
		}
	}
	spec.Files = fileset.RelativeAll(suite.Root, copied)
	return t.checkInstalled(slices.Concat(c.source.Lent, t.paths(read), onPath()), copied)
}

// Stage lays the control out in a temporary folder.
func (c *Control) Stage(ctx context.Context) (*stage.Stage, error) {
	names := fileset.RelativeAll(c.top, c.files)
	var vars map[string]string
	staged, err := c.source.Lay("", func(dir string) error {
		err := git.Repo{Dir: c.top}.Export(ctx, c.Commit, names, filepath.Join(dir, c.top))
		if err != nil || c.source.Suite.Harness == nil {
			return err
		}
		vars, err = c.redirectPython(dir)
		return errors.Join(err, c.copyHarness(dir))
	})
	if err != nil {
		return nil, err
	}
	staged.Spec.Lent = nil // the change's own guard watches what they share
	if staged.Suite.Harness != nil {
		staged.Spec.Files = nil // it may write in its copy
		staged.Spec.Vars = vars
	}
	return staged, nil
}

// copyHarness lays the change's harness in a stage, so that it judges both sides.
// Through a link, its imports could lead back to the change's agent.
func (c *Control) copyHarness(dir string) error {
	suite := c.source.Suite
	for name := range suite.Harness.Sums {
		if slices.Contains(suite.Harness.Shared, name) { // the ref's agent is in it
			continue
		}
		files, err := fileset.Read(suite.Path(name), suite.Path(name)[1:])
		if err == nil {
			err = workspace.Dir(dir).Put(files)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isSubmodule(path string) bool { return fileset.Exists(filepath.Join(path, ".git")) }

// under returns those of paths that lie in any of dirs.
func under(paths, dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !fileset.WithinAny(path, dirs) })
}
