package runner

import (
	"context"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/internal/sandbox"
	"evalgate/internal/trial"
)

// A Step is some trials within a longer piece of work. They are journalled under
// its name, and a step that is taken again pays for none twice.
type Step struct {
	Name string
	trial.Collection
}

// Take gets a step's trials. stopped says why some are missing.
func (c Config) Take(ctx context.Context, s Step) (result Result, stopped, err error) {
	c.Again = Again{Resume: true}
	r, err := c.open(ctx, s.Name, s.Tasks, s.Plan)
	if err != nil {
		return Result{}, nil, err
	}
	defer r.close()
	report, stopped := r.collect(ctx, s.Collection)
	return Result{Report: report, Run: r.stored}, stopped, nil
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
