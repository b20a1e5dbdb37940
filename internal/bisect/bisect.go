// Package bisect finds the commit that broke a task, and the files or settings
// within it. It builds versions of the agent as package control does, and package blame picks which to try.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"evalgate/gate"
	"evalgate/internal/blame"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/runner"
	"evalgate/internal/store"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// An Outcome is how a bisection ended.
type Outcome string

// The outcomes.
const (
	Found     Outcome = "found"
	NoFall    Outcome = "no_fall"   // the task does as well with the changes as without
	Unchanged Outcome = "unchanged" // the agent is the base's
	Unsure    Outcome = "unsure"    // the result is only the likeliest so far
)

// A Result says what broke a task.
type Result struct {
	TaskID      string   `json:"task_id"`
	Outcome     Outcome  `json:"outcome"`
	Commit      *string  `json:"commit"` // nil if none is at fault
	Subject     string   `json:"subject,omitempty"`
	Uncommitted bool     `json:"uncommitted"` // the edits in the work tree are at fault
	Files       []string `json:"files"`       // from the suite's folder
	Settings    []string `json:"settings"`
	Either      bool     `json:"either,omitempty"` // any one of those is enough

	Confidence       float64 `json:"confidence"`        // that all of this is right
	CommitConfidence float64 `json:"commit_confidence"` // that the commit is
	blame.Evidence
	TrialsRun int    `json:"trials_run"`
	Stopped   string `json:"stopped,omitempty"`  // what cut it short
	Untested  string `json:"untested,omitempty"` // why some version could not be tried
}

// Options say what to look for.
type Options struct {
	Base, Task     string
	NamedCandidate string // the candidate that the user asked for, if any
}

// A bisection is the state of one call of Run.
type bisection struct {
	runner.Config
	Options
	Result
	repo     git.Repo // at the top of the work tree
	task     *schema.Task
	bar      float64    // the lowest score of a trial that went well
	usual    gate.Tally // how often the baseline's trials did
	versions map[string]*version
}

// Run searches the changes since a ref for what broke a task.
func Run(ctx context.Context, c runner.Config, o Options) (*Result, error) {
	b := &bisection{Config: c, Options: o, versions: map[string]*version{}}
	b.Result = Result{TaskID: o.Task, Outcome: Unchanged, Files: []string{}, Settings: []string{}, Confidence: 1}
	defer b.removeVersions()
	steps, err := b.open(ctx)
	if err != nil || len(steps) == 0 {
		return &b.Result, err
	}
	stopped := b.search(ctx, steps)
	b.TrialsRun, _ = b.Budget.Spent()
	if stopped != nil {
		b.Stopped = stopped.Error()
	}
	if _, broke := errors.AsType[setupError](stopped); broke {
		return nil, stopped
	}
	return &b.Result, nil
}

// A setupError says that no version at all can be run.
type setupError struct{ error }

func (b *bisection) open(ctx context.Context) ([]step, error) {
	suite, _, err := b.Enrol(ctx, runner.Filter{Tasks: []string{b.Task}})
	if err != nil {
		return nil, err
	}
	b.Suite, b.task = suite, suite.Task(b.Task)
	if b.task == nil {
		return nil, fmt.Errorf("--task: the suite has no task %q%s", b.Task, text.Suggest(b.Task, suite.TaskIDs()))
	}
	steps, err := b.history(ctx)
	if err != nil {
		return nil, err
	}
	b.Budget = trial.NewBudget(suite.Budget)
	b.Store = store.Apart(suite.Root, "bisect-"+url.PathEscape(b.Candidate.Name))
	if !b.Resume {
		err = b.Store.Clear()
	}
	return steps, err
}

// search looks for the step that is at fault, and then within it.
func (b *bisection) search(ctx context.Context, steps []step) error {
	theories, err := blame.InSequence(len(steps), b.usual, func(v blame.Version) (bool, error) {
		taken := slices.Index(append(slices.Clone(v), false), false)
		if taken == 0 {
			return b.try(ctx, "before "+steps[0].label(), steps[0].before)
		}
		return b.try(ctx, steps[taken-1].label(), steps[taken-1].after)
	})
	b.note(theories[0], 1)
	b.CommitConfidence = b.Confidence
	if theories[0].Changes == nil {
		if b.Outcome == Found {
			b.Outcome = NoFall
		}
		return err
	}
	s := steps[theories[0].Changes[0]]
	b.Subject, b.Uncommitted = s.subject, s.commit == ""
	if !b.Uncommitted {
		b.Commit = &s.commit
	}
	b.Files, b.Settings = fileset.RelativeAll(b.Suite.Root, s.files), append(b.Settings, s.settings...)
	if b.Outcome != Found || s.size() == 1 {
		return err
	}
	return b.narrow(ctx, s)
}

// narrow looks for the smallest part of a step that breaks the task.
func (b *bisection) narrow(ctx context.Context, s step) error {
	theories, err := blame.InAnyOrder(s.size(), b.usual, b.Evidence, func(v blame.Version) (bool, error) {
		files, settings := s.part(func(i int) bool { return v[i] })
		mixed, err := b.mix(ctx, s, files, settings)
		if err != nil {
			return false, err
		}
		return b.try(ctx, "only "+text.Some(append(fileset.RelativeAll(b.Suite.Root, files), settings...)), mixed)
	})
	b.note(theories[0], b.CommitConfidence)
	files, settings := s.part(func(i int) bool { return slices.Contains(theories[0].Changes, i) })
	b.Files, b.Settings = fileset.RelativeAll(b.Suite.Root, files), append([]string{}, settings...)
	b.Either = theories[0].Either
	return err
}

// note takes the likeliest theory for the result. It stands on what was found before with some confidence.
func (b *bisection) note(t *blame.Theory, before float64) {
	b.Outcome, b.Confidence, b.Evidence = Unsure, before*t.Confidence, t.Evidence
	if t.Confidence >= blame.Sure {
		b.Outcome = Found
	}
}
