// Package fromcommit makes a task of a commit that mends something and tests it.
// It runs the tests as a trial would, and writes a task only if the commit passes
// them and its parent does not. Which commits to try is for its callers to say.
package fromcommit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/harness"
	"evalgate/internal/load"
	"evalgate/internal/runner"
	"evalgate/internal/scaffold"
	"evalgate/internal/scratch"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// A Maker adds tasks to a suite.
type Maker struct {
	Root    string   // the suite's folder, with links resolved
	Repo    git.Repo // the project's folder, likewise
	Prepare string   // a command with the network, in place of the one that is proposed
	Noticef func(format string, args ...any)

	warned bool // of the sandbox
}

// A Task is one that was written.
type Task struct {
	Dir       string
	Tests     []string // that turn from failing to passing
	Ignored   []string // tests that fail on the commit too, and test files that hold none
	Untracked []string // its files that git ignores, for want of which another checkout would drift
}

// A Refusal says why a commit makes no task. Any other error would befall the next commit too.
type Refusal struct{ error }

// Make writes the task id from a commit, taken against its first parent. After an error nothing is left.
func (m *Maker) Make(ctx context.Context, id string, commit git.Revision) (*Task, error) {
	dir, err := scaffold.TaskDir(m.Root, id)
	if errors.Is(err, os.ErrExist) {
		return nil, Refusal{err}
	}
	if err != nil {
		return nil, err
	}
	d, err := m.draft(ctx, id, commit)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), error(Refusal{err}))
	}
	m.Noticef("%s: running the tests on both sides", id)
	err = m.try(ctx, d)
	err = cmp.Or(context.Cause(ctx), err)
	if err != nil {
		return nil, err
	}
	err = os.MkdirAll(filepath.Dir(dir), 0o755)
	if err != nil {
		return nil, err
	}
	err = d.write(dir)
	if err != nil {
		return nil, err
	}
	ignored := slices.DeleteFunc(d.ignore, func(name string) bool { return slices.Contains(d.emptied, name) })
	return &Task{Dir: dir, Tests: d.tests, Ignored: ignored, Untracked: untracked(ctx, dir)}, nil
}

// draft reads a commit, and runs nothing.
func (m *Maker) draft(ctx context.Context, id string, commit git.Revision) (*draft, error) {
	if len(commit.Parents) == 0 {
		return nil, errors.New("it has no parent to start from")
	}
	d := &draft{id: id, commit: commit.ID, parent: commit.Parents[0], goal: m.goal(ctx, commit)}
	before, err := m.Repo.Tree(ctx, d.parent)
	if err != nil {
		return nil, fmt.Errorf("its parent: %w", err)
	}
	after, err := m.Repo.Tree(ctx, commit.ID)
	if err != nil {
		return nil, err
	}
	d.change = split(before, after, load.SuitePaths(m.Repo.Dir, m.Root))
	switch {
	case len(d.hidden) == len(d.emptied):
		return nil, errors.New("it adds or changes no test file")
	case len(d.expected)+len(d.deletes) == 0:
		return nil, errors.New("it changes only tests")
	}
	language, err := d.change.language()
	if err != nil {
		return nil, err
	}
	d.language = language.name
	d.proposal, err = language.propose(before.With(d.hidden))
	if err != nil {
		return nil, err
	}
	d.repo, err = filepath.Rel(m.Root, m.Repo.Dir)
	return d, err
}

// goal drafts one from a commit's message or, if a merge's says nothing, from those of its branch.
func (m *Maker) goal(ctx context.Context, commit git.Revision) string {
	goal := goalOf(commit.Message)
	if goal == "" && len(commit.Parents) > 1 {
		merged, _ := m.Repo.Revisions(ctx, commit.Parents[0]+".."+commit.Parents[1]) // a shallow clone may lack them
		for _, c := range merged {
			goal = goalOf(goal + "\n\n" + goalOf(c.Message))
		}
	}
	return cmp.Or(goal, "Say here what the agent should do.")
}

// try measures a draft under the suite's own settings, from a folder outside it.
func (m *Maker) try(ctx context.Context, d *draft) error {
	temp, err := os.MkdirTemp("", "draft")
	if err != nil {
		return err
	}
	defer scratch.Remove(temp) //nolint:errcheck // it is among the system's temporary files
	if m.Prepare != "" {
		d.prepare = preparation{run: m.Prepare, network: true}
	}
	suite, task, err := m.load(d, temp)
	if err == nil && m.Prepare == "" && suite.Prepare != nil { // its author knows better than a guess
		d.prepare = preparation{}
		suite, task, err = m.load(d, temp)
	}
	if err != nil {
		return err
	}
	err = runner.CheckRequirements([]*schema.Task{task})
	if err != nil {
		return err
	}
	reference := &schema.Candidate{Builtin: schema.ApplyKnownFixes}
	engine, notice, err := harness.Open(ctx, suite, reference, 1)
	if err != nil {
		return err
	}
	defer engine.Close() //nolint:errcheck // the next run sweeps up what is left
	if notice != "" && !m.warned {
		m.warned = true
		m.Noticef("%s", notice)
	}
	err = engine.Prepare(ctx, reference, []*schema.Task{task}, m.Noticef)
	if err != nil {
		return Refusal{err}
	}
	err = d.measure(func(builtin string) (verify.TestReport, error) {
		_, task, err := m.load(d, temp)
		if err != nil {
			return verify.TestReport{}, err
		}
		return engine.ReportTests(ctx, task, builtin)
	})
	if err != nil {
		return Refusal{err}
	}
	return nil
}

// load writes a draft in temp, and reads it back with the suite.
func (m *Maker) load(d *draft, temp string) (*schema.Suite, *schema.Task, error) {
	loader := load.Loader{Root: m.Root, Draft: filepath.Join(temp, d.id), Check: verify.Check}
	err := errors.Join(scratch.Remove(loader.Draft), d.write(loader.Draft))
	if err != nil {
		return nil, nil, Refusal{err}
	}
	suite, err := loader.Load()
	if err != nil {
		return nil, nil, Refusal{fmt.Errorf("the suite is not valid with its task: %w", err)}
	}
	i := slices.IndexFunc(suite.Tasks, func(t *schema.Task) bool { return t.ID == d.id })
	return suite, suite.Tasks[i], nil
}

// untracked returns the files under dir that git ignores.
func untracked(ctx context.Context, dir string) []string {
	files, _ := fileset.Read(dir, ".") // they were just written
	ignored := git.Repo{Dir: dir}.CheckIgnored(ctx, files.Paths())
	delete(ignored, "")
	return slices.Sorted(maps.Keys(ignored))
}
