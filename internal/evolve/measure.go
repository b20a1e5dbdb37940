package evolve

import (
	"context"
	"errors"
	"fmt"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/runner"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// measure runs a version of the candidate's files. Errors of a candidate that
// an optimiser has edited are its own to answer for, and end nothing.
func (e *evolution) measure(
	ctx context.Context, step string, files fileset.Set, want trial.Collection,
) (runner.Result, error) {
	if err := e.source.checkLent(ctx); err != nil {
		return runner.Result{}, cutShort{err}
	}
	staged, err := e.source.stage(e.Temp, files)
	if err != nil {
		return runner.Result{}, err
	}
	defer staged.Remove()
	c := e.Config
	c.Suite, c.Candidate = staged.Suite, staged.Spec
	e.Progress.Noticef("measuring: %s", step)
	name := fmt.Sprintf("evolve %s, round %d, %s", e.Branch, len(e.Rounds)+1, step)
	result, stopped, err := c.Take(ctx, runner.Step{Name: name, Collection: want})
	if _, edited := errors.AsType[harness.Edited](stopped); edited {
		return result, cutShort{stopped}
	}
	unfinished := stopped != nil && !errors.Is(stopped, errRegressed)
	if unfinished && (e.Proposal == nil || ctx.Err() != nil || e.Budget.Exhausted()) {
		return result, cutShort{stopped}
	}
	return result, err
}

func (e *evolution) describe(tasks []*schema.Task) []gate.Task {
	part := *e.Suite
	part.Tasks = tasks
	return gate.SuiteTasks(&part)
}

func (e *evolution) plan(tasks []*schema.Task) *gate.BaselinePlan {
	return gate.PlanBaseline(e.Suite.Gate, e.describe(tasks), e.Suite.BaselineTrials)
}

// gate returns the statistical tests of tasks against a baseline. With full
// set, they expect as many trials as a baseline has.
func (e *evolution) gate(base *schema.Report, tasks []*schema.Task, full bool) *gate.Gate {
	described := e.describe(tasks)
	if full {
		described = e.plan(tasks).Tasks(described)
	}
	return gate.New(baseline.Statistical(e.Suite.Gate), base, described)
}

// record measures a baseline of files and, unless g is nil, has g judge it.
func (e *evolution) record(ctx context.Context, step string, files fileset.Set, tasks []*schema.Task, g *gate.Gate) (*schema.Report, *gate.Decision, error) {
	recording := gate.NewRecording(e.plan(tasks), g)
	run, err := e.measure(ctx, step, files, trial.Collection{Tasks: tasks, Plan: recording})
	if err != nil {
		return nil, nil, err
	}
	if g == nil {
		return recording.Baseline(run.Report), nil, nil
	}
	return recording.Baseline(run.Report), g.Decide(run.Report), nil
}
