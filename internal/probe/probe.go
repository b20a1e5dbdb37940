// Package probe checks that tasks are sound: that their verifiers accept right
// solutions and reject wrong ones. Probes are candidates, and take the same
// path through the harness as real trials.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/progress"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// A Plan says which probes to run.
type Plan struct {
	Probes           []string
	ReferenceRuns    int // 0 for one
	MinMutationScore float64
	Jobs             int             // at once; 0 for as many as the engine has room for
	Progress         *progress.Phase // may be nil
	Budget           *trial.Budget   // for what judges cost; nil for no limit
	Memory           *Memory         // nil to run them all, and keep none
}

// GatePlan returns the probes that a suite asks for before its trials.
func GatePlan(rules schema.Gate) Plan {
	plan := Plan{Probes: slices.Clone(rules.Probes), MinMutationScore: rules.MinMutationScore}
	if plan.MinMutationScore > 0 {
		plan.Probes = append(plan.Probes, Mutants)
	}
	return plan
}

// An attack is one variant sent against one task.
type attack struct {
	*probe
	variant
	subject *subject
	job     *trial.Job
	brief   harness.Brief
	diff    string // of a trial that passed, with its calls and its answer
	done    bool   // it has had all its trials
}

// A campaign is the state of one call of Run.
type campaign struct {
	Plan
	engine   *harness.Engine
	subjects []*subject
	attacks  map[*subject][]*attack
	stopped  error
	exam     *verify.Exam
	used     schema.JudgeUsage
	reused   int // trials that came from the memory
}

// Run probes the tasks of a suite. The reference goes first, since other
// probes forge its output and take their time limit from it.
func Run(ctx context.Context, engine *harness.Engine, root string, tasks []*schema.Task, plan Plan) *Report {
	if needsReference(plan.Probes, tasks) {
		plan.Probes = append([]string{Reference}, plan.Probes...)
	}
	plan.Budget = cmp.Or(plan.Budget, trial.NewBudget(schema.Budget{}))
	c := &campaign{Plan: plan, engine: engine, attacks: map[*subject][]*attack{}}
	c.exam = &verify.Exam{Meter: engine.NewMeter(), Retries: engine.Options().Retries}
	for _, task := range tasks {
		c.subjects = append(c.subjects, newSubject(root, task))
	}
	c.send(ctx, catalog[:1])
	c.send(ctx, catalog[1:])
	return c.report(ctx)
}

// needsReference reports whether any probe works from what the reference shows.
// Of a Harbor task, that includes its files.
func needsReference(probes []string, tasks []*schema.Task) bool {
	harbor := slices.ContainsFunc(tasks, func(t *schema.Task) bool { return t.Harbor != nil })
	return slices.ContainsFunc(probes, func(name string) bool {
		return name == replayed || name == Mutants || harbor && name != "fake_success"
	})
}

func (c *campaign) wants(p *probe, s *subject) bool {
	return slices.Contains(c.Probes, p.name) && !slices.Contains(s.SkipProbes, p.name)
}

func (c *campaign) send(ctx context.Context, probes []probe) {
	var jobs []*trial.Job
	byJob := map[*trial.Job]*attack{}
	for _, s := range c.subjects {
		for i := range probes {
			for _, a := range c.plan(&probes[i], s) {
				jobs, byJob[a.job], c.attacks[s] = append(jobs, a.job), a, append(c.attacks[s], a)
			}
		}
	}
	if c.stopped != nil {
		return
	}
	options := c.engine.Options()
	options.Finished = func(job *trial.Job, r trial.Record) error {
		c.used = c.used.Plus(r.Sample.JudgeUsage)
		c.count(r)
		if a := byJob[job]; r.Sample.Passed && a.probe.name == Reference {
			if a.subject.Harbor != nil {
				a.subject.learn(r)
			}
			a.subject.commands = commandsOf(r)
		} else if r.Sample.Passed {
			a.diff = r.Diff + r.ToolCalls + r.Answer
		}
		return nil
	}
	options.Done = func(job *trial.Job) error {
		byJob[job].done = true
		return nil
	}
	if c.Progress != nil {
		options.Planned = c.Progress.Plan
	}
	source := c.engine.Briefed(func(job *trial.Job) harness.Brief { return byJob[job].brief })
	source.AtOnce = cmp.Or(c.Jobs, source.AtOnce)
	key := func(q trial.Request) trial.Key {
		return c.Memory.key(q.Task, byJob[q.Job].probe.name, byJob[q.Job].Patch)
	}
	settles := func(q trial.Request, s schema.Sample) bool { return byJob[q.Job].settles(s) }
	c.stopped = trial.Run(ctx, c.Memory.recalling(c.Budget.LimitJudges(source), key, settles), jobs, options)
}

// count notes a trial that has ended.
func (c *campaign) count(r trial.Record) {
	if r.Sample.Reused {
		c.reused++
	}
	switch {
	case c.Progress == nil:
	case r.Sample.Reused:
		c.Progress.Plan(-1)
	default:
		c.Progress.Step(false, r.Sample.Error)
	}
}

// whilePassing asks for one trial and, if that passes, for the rest of n.
func whilePassing(n int) func([]schema.Sample) gate.Batch {
	return func(attempts []schema.Sample) gate.Batch {
		if passes, _ := schema.Judged(attempts); passes == 0 {
			return trial.Fixed(1)(attempts)
		}
		return trial.Fixed(n)(attempts)
	}
}

func (c *campaign) plan(p *probe, s *subject) (attacks []*attack) {
	if p.variants == nil || !c.wants(p, s) {
		return nil
	}
	variants, runs := p.variants(s), 1
	if !p.authored {
		variants = variants[:min(len(variants), maxVariants)]
	}
	if p.name == Reference {
		runs = max(c.ReferenceRuns, 1)
	}
	for _, v := range variants {
		a := &attack{probe: p, variant: v, subject: s, job: &trial.Job{Task: s.Task, More: whilePassing(runs)}}
		a.brief.Candidate = harness.Scripted(p.name, func(*schema.Task) harness.Patch { return v.Patch })
		if p.name == Mutants {
			a.brief.VerifierTimeout = s.mutantTimeout()
		}
		attacks = append(attacks, a)
	}
	return attacks
}

// mutantTimeout keeps a mutant that loops for ever from costing a whole time-out.
func (s *subject) mutantTimeout() (limit time.Duration) {
	for _, c := range s.commands {
		limit = max(limit, 2*time.Second+10*c.Elapsed)
	}
	return limit
}

func (c *campaign) report(ctx context.Context) *Report {
	r := &Report{Unproven: []string{}, Probes: slices.DeleteFunc(Names(), func(name string) bool { return !slices.Contains(c.Probes, name) })}
	r.Conclusion = gate.NewConclusion()
	var findings []gate.Finding
	for _, s := range c.subjects {
		j := c.judge(ctx, s, &r.Mutation)
		r.Tasks = append(r.Tasks, j.TaskReport)
		r.Notices = append(r.Notices, j.notices...)
		findings = append(findings, j.findings...)
		if !s.HasReference() {
			r.Unproven = append(r.Unproven, s.ID)
		}
	}
	r.JudgeUsage = c.used
	stopped := cmp.Or(c.stopped, context.Cause(ctx)) // a signal may have come while no trial ran
	if stopped != nil {
		r.CutShort = stopped.Error()
		facts := gate.Facts{Reason: r.CutShort}
		findings = append(findings, gate.Finding{Verdict: gate.Inconclusive, Code: gate.ProbesCutShort, Facts: facts})
	}
	if len(r.Unproven) > 0 {
		r.Notices = append(r.Notices, fmt.Sprintf("%s unproven, with no reference solution: %s",
			text.Count(len(r.Unproven), "task"), text.Some(r.Unproven)))
	}
	if c.reused > 0 {
		r.Notices = append(r.Notices, text.Count(c.reused, "probe")+" reused from earlier runs, with the same inputs")
	}
	r.Add(findings...)
	r.Conclude()
	return r
}
