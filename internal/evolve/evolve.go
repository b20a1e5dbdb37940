// Package evolve lets an optimiser edit a copy of a candidate, round after
// round, and keeps only the changes that the gate confirms. It never touches
// the user's work tree: what is kept becomes commits on a new branch.
package evolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/git"
	"evalgate/internal/harness"
	"evalgate/internal/runner"
	"evalgate/internal/store"
	"evalgate/internal/triage"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// A Result is what an evolution came to.
type Result struct {
	gate.Conclusion
	Branch    string       `json:"branch,omitempty"` // "" if nothing was kept
	Rounds    []Round      `json:"rounds"`
	Visible   *gate.Change `json:"visible,omitempty"`  // from the start to the end
	HeldOut   *gate.Change `json:"held_out,omitempty"` // likewise, on fresh trials
	TrialsRun int          `json:"trials_run"`
}

// A Round is one turn of the optimiser.
type Round struct {
	Problem string   `json:"problem,omitempty"` // why none of its changes could be tried
	Changes []*Trial `json:"changes"`
	Dropped []string `json:"dropped,omitempty"` // edited files that no change lists
}

// A Trial is what became of one change.
type Trial struct {
	schema.Change
	Kept        bool              `json:"kept"`
	Why         string            `json:"why,omitempty"` // it was not kept
	Predictions []gate.Prediction `json:"predictions,omitempty"`
	Commit      string            `json:"commit,omitempty"`

	Broke []string `json:"broke,omitempty"` // the tasks that regressed
	Tried bool     `json:"tried"`           // it broke no rule, and was measured

	patch harness.Patch
}

// A cutShort error ends an evolution early, with all that is needed to resume it.
type cutShort struct{ error }

// An evolution is the state of one call of Run.
type evolution struct {
	runner.Config
	*state
	optimiser        *schema.Candidate
	visible, heldOut []*schema.Task
	source           *source
	repo             git.Repo
}

// Run evolves the candidate for so many rounds in all. 0 stands for one, or
// for as many as the evolution that is resumed set out to make.
func Run(ctx context.Context, c runner.Config, rounds int) (*Result, error) {
	e, err := begin(ctx, c)
	if err != nil {
		return nil, err
	}
	defer e.close()
	if e.Wanted = cmp.Or(rounds, e.Wanted, 1); len(e.Rounds) >= e.Wanted {
		e.Proposal, e.Alone = nil, nil
	}
	result := &Result{Conclusion: gate.NewConclusion()}
	unsound, err := c.Soundness(ctx)
	for i, f := range unsound {
		if f.Code == gate.ProbesCutShort { // starting again would lose an evolution that was being resumed
			unsound[i].Next = gate.Next{Action: gate.ResumeEvolution}
		}
	}
	result.Add(unsound...)
	if err == nil && !result.Blocked() {
		if err = e.evolve(ctx); err == nil {
			err = e.conclude(ctx, result)
		}
	}
	if short, ok := errors.AsType[cutShort](err); ok {
		facts := gate.Facts{Reason: short.Error()}
		result.Add(gate.Finding{Verdict: gate.Inconclusive, Code: gate.EvolutionCutShort, Facts: facts})
	} else if err != nil {
		return nil, err
	}
	result.Conclude()
	result.Rounds = append([]Round{}, e.Rounds...)
	if result.TrialsRun, _ = e.Budget.Spent(); e.Kept > 0 {
		result.Branch = e.Branch
	}
	return result, nil
}

func begin(ctx context.Context, c runner.Config) (e *evolution, err error) {
	c.Budget = trial.NewBudget(c.Suite.Budget)
	c.Store = store.Apart(c.Suite.Root, "evolve-"+url.PathEscape(c.Candidate.Name))
	e = &evolution{Config: c}
	e.visible, e.heldOut = c.Suite.Split()
	switch name := c.Suite.Evolve.Optimiser; {
	case name == "":
		return nil, fmt.Errorf("%s names no optimiser; add one to candidates, and `evolve: optimiser: \"its name\"`", schema.SuiteFile)
	case name == c.Candidate.Name:
		return nil, fmt.Errorf("candidate %q is the optimiser; name the one to improve with --candidate", name)
	case len(e.visible) == 0:
		return nil, fmt.Errorf("every task has the tag %q, so the optimiser would see none; take it off some", c.Suite.Evolve.HeldOut)
	case c.Suite.Sandbox == schema.NoSandbox:
		return nil, errors.New("evolve needs the sandbox to keep the optimiser from the tasks and the work tree; remove `sandbox: \"none\"`")
	}
	if e.optimiser, err = c.Suite.Candidate(c.Suite.Evolve.Optimiser); err != nil {
		return nil, err
	}
	if e.source, err = readSource(ctx, c.Suite, c.Candidate); err != nil {
		return nil, err
	}
	if e.repo = (git.Repo{Dir: e.source.base}); e.repo.Head(ctx) == "" {
		return nil, errors.New("evolve keeps changes as commits, so the suite must be in a git repository that has one")
	}
	if err := e.repo.CheckIdentity(ctx); err != nil {
		return nil, err
	}
	return e, e.openState(ctx)
}

func (e *evolution) evolve(ctx context.Context) (err error) {
	if e.Baseline == nil {
		if e.Baseline, _, err = e.record(ctx, "the baseline", e.Files, e.visible, nil); err != nil {
			return err
		}
		e.Start = e.Baseline
	}
	for err = e.save(); err == nil && len(e.Rounds) < e.Wanted; err = e.save() {
		e.Progress.Noticef("round %d of %d", len(e.Rounds)+1, e.Wanted)
		if e.Proposal == nil {
			if err = e.propose(ctx); err == nil {
				err = e.save()
			}
		}
		if err == nil {
			err = e.playRound(ctx)
		}
		if err != nil {
			break
		}
	}
	return err
}

// failures returns the digest of the current files. Its trials are not the
// baseline's: an optimiser that saw those would claim the tasks that were
// unlucky there, and chance alone would then confirm its claims.
func (e *evolution) failures(ctx context.Context) (string, error) {
	if e.Digest != "" {
		return e.Digest, nil
	}
	planned := gate.Fixed(func(id string) int { return e.Suite.Planned(e.Suite.Task(id)) })
	run, err := e.measure(ctx, "trials for the digest", e.Files, trial.Collection{Tasks: e.visible, Plan: planned})
	if err == nil {
		e.Digest, err = triage.Write(run.Report, run.Records(), e.visible, triage.DefaultBytes)
	}
	return e.Digest, err
}

// conclude lets the held-out tasks judge the result, on trials made only now.
func (e *evolution) conclude(ctx context.Context, result *Result) (err error) {
	d := &result.Conclusion
	var before, after *schema.Report
	switch {
	case e.Kept == 0:
		if d.Notices = append(d.Notices, "no change was kept"); !e.Start.AnyPassed() {
			d.Notices = append(d.Notices, "the copy of the candidate passed no trial; check that it finds its files through $EVALGATE_ROOT")
		}
		return e.finish()
	case len(e.heldOut) == 0:
		d.Notices = append(d.Notices, fmt.Sprintf("no task has the tag %q, so nothing shows that the gain goes beyond the tasks that the optimiser saw", e.Suite.Evolve.HeldOut))
	default:
		before, _, err = e.record(ctx, "the held-out tasks, before", e.source.files, e.heldOut, nil)
		if err != nil {
			return err
		}
		var judged *gate.Decision
		after, judged, err = e.record(ctx, "the held-out tasks, after", e.Files, e.heldOut, e.gate(before, e.heldOut, true))
		if err != nil {
			return err
		}
		d.Add(baseline.Regressions(judged.Findings)...)
		if c := judged.Change; c != nil && c.Baseline == 1 {
			d.Notices = append(d.Notices, "the held-out tasks always passed before, so they cannot show a gain; hold out some that fail")
		} else if c != nil && c.Interval.Low <= 0 {
			d.Add(gate.Finding{Verdict: gate.Inconclusive, Code: gate.GainNotHeldOut, Facts: gate.Facts{Change: c}})
		}
		result.HeldOut = judged.Change
	}
	result.Visible = gate.Contrast(e.Start, e.Baseline).PassAt1
	blockers := baseline.Regressions(d.Findings)
	if blockers == nil {
		blockers, err = e.blockers(joined(e.Start, before), joined(e.Baseline, after))
		d.Add(blockers...)
	}
	if len(blockers) > 0 {
		err = e.withdraw(ctx, d, blockers[0])
	}
	if err != nil {
		return err
	}
	return e.finish()
}
