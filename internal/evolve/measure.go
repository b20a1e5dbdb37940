package evolve

import (
	"context"
	"errors"
	"fmt"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/fileset"
	"evalgate/internal/runner"
	"evalgate/schema"
)

// measure runs a version of the candidate's files. Errors of a candidate that
// an optimiser has edited are its own to answer for, and end nothing.
func (e *evolution) measure(ctx context.Context, step string, files fileset.Set, m runner.Measurement) (*runner.Measured, error) {
	c := e.Config
	staged, err := e.source.stage(e.Temp, files)
	if err != nil {
		return nil, err
	}
	defer staged.remove()
	c.Suite, c.Candidate = staged.suite, staged.spec
	m.Name, m.Budget = fmt.Sprintf("evolve %s, round %d, %s", e.Branch, len(e.Rounds)+1, step), e.budget
	e.Progress.Noticef("measuring: %s", step)
	measured, err := c.Measure(ctx, e.Suite.Root, m)
	if err != nil {
		return nil, err
	}
	if stopped := measured.Stopped; stopped != nil && !errors.Is(stopped, errRegressed) && (e.Proposal == nil || ctx.Err() != nil || e.budget.Exhausted()) {
		return nil, cutShort{stopped}
	}
	return measured, nil
}

func (e *evolution) recordPlanned(result *schema.TaskResult, attempts []schema.Sample) {
	result.Planned = e.Suite.Planned(e.Suite.Task(result.TaskID))
	result.Record(attempts, result.Planned)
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
	recorder := gate.NewRecording(e.plan(tasks), g)
	m, err := e.measure(ctx, step, files, runner.Measurement{Tasks: tasks, More: recorder.More})
	if err != nil {
		return nil, nil, err
	}
	if g == nil {
		return m.Report(recorder.Baseline), nil, nil
	}
	return m.Report(recorder.Baseline), g.Decide(m.Report(recorder.Whole)), nil
}
