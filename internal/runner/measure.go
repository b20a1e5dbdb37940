package runner

import (
	"context"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/internal/sandbox"
	"evalgate/schema"
)

// A Measurement is one step of a longer piece of work. Its trials are
// journalled under its name, and a step that is made again pays for none twice.
type Measurement struct {
	Name   string
	Tasks  []*schema.Task
	More   func(string, []schema.Sample) int
	Done   func(*harness.Job) error // may be nil
	Budget *harness.Budget
}

// Measured is what came of a Measurement.
type Measured struct {
	Jobs    []*harness.Job
	Stopped error // why some trials are missing

	// Report draws the trials up; record files one task's.
	Report func(record func(*schema.TaskResult, []schema.Sample)) *schema.Report

	// Records reads the trials' logs.
	Records func(visit func(harness.Record)) error
}

// Measure runs the candidate, with its runs stored under the suite in stateRoot.
func (c Config) Measure(ctx context.Context, stateRoot string, m Measurement) (*Measured, error) {
	c.budget, c.stateRoot, c.Resume = m.Budget, stateRoot, true
	r, err := c.open(ctx, m.Name, m.Tasks)
	if err != nil {
		return nil, err
	}
	defer r.close()
	out := &Measured{Jobs: r.newJobs(m.Tasks, m.More)}
	if out.Stopped = r.runJobs(ctx, out.Jobs, m.Done); out.Stopped == nil {
		out.Stopped = unfinished(out.Jobs)
	}
	out.Report = func(record func(*schema.TaskResult, []schema.Sample)) *schema.Report {
		return r.report(out.Jobs, out.Stopped, 0, record)
	}
	if r.stored != nil {
		out.Records = r.stored.Records
	}
	return out, nil
}

// Soundness returns what the gate's probes find wrong with the suite's tasks.
func (c Config) Soundness(ctx context.Context) ([]gate.Finding, error) {
	report, err := c.Probe(ctx, Filter{}, probe.GatePlan(c.Suite.Gate).Probes)
	if err != nil {
		return nil, err
	}
	return report.Findings, nil
}

// Invariants returns a finding for each invariant that fails in the suite's folder.
func (c Config) Invariants(ctx context.Context) ([]gate.Finding, error) {
	engine, err := harness.New(c.Suite, sandbox.None{}, 1)
	if err != nil {
		return nil, err
	}
	r := &runner{Config: c, engine: engine}
	defer r.close()
	return r.invariants(ctx), nil
}
