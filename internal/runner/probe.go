package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/internal/shard"
	"evalgate/internal/text"
	"evalgate/schema"
)

// referenceRuns is how often Probe runs a reference solution, to expose flaky verifiers.
const referenceRuns = 5

// Probe attacks the verifiers of the selected tasks with the named probes, or with all.
func (c Config) Probe(ctx context.Context, filter Filter, names []string) (*probe.Report, error) {
	if err := c.OwnTasks(); err != nil {
		return nil, err
	}
	tasks, err := filter.Select(c.Suite.Tasks)
	if filter.Tasks == nil && filter.Tags == nil {
		var quarantined []*schema.Task
		tasks, quarantined = c.splitQuarantined(tasks)
		if quarantined != nil {
			count := text.Count(len(quarantined), "task")
			c.Progress.Noticef("%s in quarantine, and not probed; name one with --task to probe it", count)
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
	c.Site = whole{}
	r := &runner{Config: c, engine: engine}
	defer r.close()
	if names == nil {
		names = probe.Names()
	}
	return r.probe(ctx, "probes", tasks, probe.Plan{Probes: names, ReferenceRuns: referenceRuns, MinMutationScore: c.Suite.Gate.MinMutationScore}), nil
}

func (c Config) openEngine(ctx context.Context, tasks []*schema.Task) (*harness.Engine, error) {
	engine, notice, err := harness.Open(ctx, c.Suite, c.Candidate, cmp.Or(c.Jobs, Processors()))
	if notice != "" {
		c.Progress.Noticef("%s", notice)
	}
	if err != nil {
		return nil, err
	}
	if err := engine.Prepare(ctx, c.Candidate, tasks, c.Progress.Noticef); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	if unenforced := engine.Unenforced(); unenforced != "" {
		limitsSaid.Do(func() { c.Progress.Noticef("%s", unenforced) })
	}
	return engine, nil
}

// probe runs a plan of probes, or recalls what the shards found.
func (r *runner) probe(ctx context.Context, name string, tasks []*schema.Task, plan probe.Plan) *probe.Report {
	report := &probe.Report{}
	if r.Suite.Harness != nil {
		return report
	}
	found := r.Site.Check(name, func() shard.Checked {
		plan.Progress = r.Progress.Begin(name)
		defer plan.Progress.End()
		plan.Budget, plan.Jobs = r.Config.Budget, r.calm
		report = probe.Run(ctx, r.engine, r.Suite.Root, tasks, plan)
		return shard.Checked{Findings: report.Findings, Notices: report.Notices, JudgeUsage: report.JudgeUsage}
	})
	report.Findings, report.Notices = found.Findings, found.Notices
	r.probeUsage = r.probeUsage.Plus(found.JudgeUsage)
	return report
}

// gateProbes runs the probes that come before any trial.
func (r *runner) gateProbes(ctx context.Context) *probe.Report {
	blocking, _ := r.splitQuarantined(r.Tasks)
	plan := probe.GatePlan(r.Suite.Gate)
	if r.engine != nil && r.Suite.Harness == nil {
		var save func()
		plan.Memory, save = r.probeMemory(ctx)
		defer save()
	}
	return r.probe(ctx, "probes", blocking, plan)
}

// limitsSaid keeps a command that opens several engines from repeating what is true of the machine.
var limitsSaid sync.Once
