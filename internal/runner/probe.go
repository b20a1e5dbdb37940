package runner

import (
	"context"
	"errors"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/internal/text"
	"evalgate/schema"
)

// referenceRuns is how often Probe runs a reference solution, to expose flaky verifiers.
const referenceRuns = 5

// Probe attacks the verifiers of the selected tasks with the named probes, or with all.
func (c Config) Probe(ctx context.Context, filter Filter, names []string) (*probe.Report, error) {
	tasks, err := filter.Select(c.Suite.Tasks)
	if filter.Tasks == nil && filter.Tags == nil {
		var quarantined []*schema.Task
		tasks, quarantined = c.splitQuarantined(tasks)
		if quarantined != nil {
			c.Progress.Noticef("%s in quarantine, and not probed; name one with --task to probe it", text.Count(len(quarantined), "task"))
		}
	}
	if err == nil {
		err = CheckRequirements(tasks)
	}
	if err != nil {
		return nil, err
	}
	c.Candidate = &schema.Candidate{Builtin: schema.ApplyKnownFixes}
	engine, err := c.openEngine(ctx, tasks)
	if err != nil {
		return nil, err
	}
	r := &runner{Config: c, engine: engine}
	defer r.close()
	if names == nil {
		names = probe.Names()
	}
	return r.probe(ctx, "probes", tasks, probe.Plan{Probes: names, ReferenceRuns: referenceRuns, MinMutationScore: c.Suite.Gate.MinMutationScore}), nil
}

func (c Config) openEngine(ctx context.Context, tasks []*schema.Task) (*harness.Engine, error) {
	engine, notice, err := harness.Open(ctx, c.Suite, c.Candidate, c.Jobs)
	if notice != "" {
		c.Progress.Noticef("%s", notice)
	}
	if err != nil {
		return nil, err
	}
	if err := engine.Prepare(ctx, c.Candidate, tasks, c.Progress.Noticef); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return engine, nil
}

func (r *runner) probe(ctx context.Context, name string, tasks []*schema.Task, plan probe.Plan) *probe.Report {
	report := &probe.Report{}
	report.Findings, report.Notices = r.step(name, func() ([]gate.Finding, []string) {
		plan.Progress = r.Progress.Begin(name)
		defer plan.Progress.End()
		*report = *probe.Run(ctx, r.engine, r.Suite.Root, r.own(tasks), plan)
		return report.Findings, report.Notices
	})
	return report
}
