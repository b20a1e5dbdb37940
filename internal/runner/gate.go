package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/git"
	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/internal/shard"
	"evalgate/internal/text"
	"evalgate/schema"
)

var errFailFast = errors.New("--fail-fast ended it at the first proven regression")

// GateOptions tune Gate.
type GateOptions struct {
	FailFast bool

	Base               string // a git ref whose bar the suite may not lower
	AcceptSuiteChanges bool
	NamedCandidate     string // the candidate that the user asked for, if any
}

// Baselines returns the store of the candidate's baselines.
func (c Config) Baselines() baseline.Store {
	return baseline.Store{Root: c.Suite.Root, Candidate: c.Candidate.Name, Constraint: c.Suite.Gate.Baseline.Constraints}
}

// Gate judges the candidate against its baseline. Whatever can be found
// without paying for a trial is looked for first, and ends the gate.
func (c Config) Gate(ctx context.Context, o GateOptions) (Result, error) {
	g, err := c.bar(ctx, o)
	if err != nil {
		return Result{}, err
	}
	if o.Base != "" && (c.Shard != nil || c.Merged != nil) {
		c.baseCommit, _ = git.Repo{Dir: c.Suite.Root}.Commit(ctx, o.Base) // the bar was read from it
	}
	r, err := c.open(ctx, "gate", c.Suite.Tasks)
	if err != nil {
		return Result{}, err
	}
	defer r.close()
	d := g.dress(g.Preflight())
	if d.Verdict == gate.Drifted {
		d.Notices = append(d.Notices, lineEndingHint(c.Suite, d.Drift.Changed)...)
	} else {
		broken, _ := r.step("invariants", func() ([]gate.Finding, []string) { return r.invariants(ctx), nil })
		d.Add(broken...)
		blocking, _ := c.splitQuarantined(c.Suite.Tasks)
		probed := r.probe(ctx, "probes", blocking, probe.GatePlan(c.Suite.Gate))
		d.Add(probed.Findings...)
		d.Notices, g.notices = append(d.Notices, probed.Notices...), append(g.notices, probed.Notices...)
	}
	if d.Verdict != gate.Pass {
		return r.save(Result{Decision: d}, false), nil
	}
	floor := 0
	jobs := r.newJobs(g.tasks, func(id string, attempts []schema.Sample) int {
		return cmp.Or(g.More(id, attempts), harness.Fixed(floor)(attempts))
	})
	var stopped error
	for again := true; again; again = floor > 0 && stopped == nil && unfinished(jobs) != nil {
		stopped = r.runJobs(ctx, jobs, func(job *harness.Job) error {
			if o.FailFast && g.Proven(job.Task.ID, job.Attempts) {
				return errFailFast
			}
			return nil
		})
		if unfinished(jobs) != nil {
			break
		}
		floor = g.Floor(r.report(jobs, nil, 0, r.recordPlanned(0)))
		if floor > 0 {
			stopped = nil
		}
	}
	if unfinished(jobs) == nil && c.Shard == nil {
		stopped = nil // it came after the last trial
	}
	d = g.dress(g.Decide(r.report(jobs, stopped, 0, r.recordPlanned(0))))
	if c.Shard != nil {
		c.Shard.Narrow(d)
	}
	d.Add(r.probe(ctx, "references of regressed tasks", r.blamed(d), probe.Plan{Probes: []string{probe.Reference}}).Findings...)
	if err := r.carryLogs(d); err != nil {
		c.Progress.Noticef("the merged run will lack the trials' logs: %v", err)
	}
	r.annotate(d)
	return r.save(Result{Report: d.Report, Decision: d}, unfinished(jobs) == nil), nil
}

func (r *runner) invariants(ctx context.Context) []gate.Finding {
	var findings []gate.Finding
	for _, name := range slices.Sorted(maps.Keys(r.Suite.Invariants)) {
		invariant := r.Suite.Invariants[name]
		r.Progress.Noticef("invariant %s: %s", name, invariant.Run)
		failure, output, err := r.engine.CheckInvariant(ctx, invariant)
		if err != nil {
			return append(findings, gate.Finding{Verdict: gate.Inconclusive, Message: fmt.Sprintf("invariant %q was cut short: %v", name, err)})
		}
		if failure != "" {
			findings = append(findings, gate.Finding{
				Verdict: gate.Regression, Message: fmt.Sprintf("invariant %q %s", name, failure), Detail: output,
				Remedy: "make this pass in the suite's folder: " + invariant.Run.String(),
			})
		}
	}
	return findings
}

// blamed returns the tasks whose failures block the run. If the reference now
// fails one too, the task is at fault and not the candidate.
func (r *runner) blamed(d *gate.Decision) []*schema.Task {
	ids := map[string]bool{}
	for _, f := range d.Findings {
		ids[f.TaskID] = ids[f.TaskID] || f.Verdict == gate.Regression && f.Trial != nil
	}
	return slices.DeleteFunc(slices.Clone(r.Suite.Tasks), func(t *schema.Task) bool { return !ids[t.ID] })
}

// annotate adds what only the runner knows: the next command.
func (r *runner) annotate(d *gate.Decision) {
	for i := range d.Findings {
		if f := &d.Findings[i]; f.Trial != nil && f.Remedy == "" && r.stored != nil {
			f.Remedy = fmt.Sprintf("evalgate show --task %s --trial %d", text.ShellWord(f.TaskID), *f.Trial)
		} else if f.Verdict == gate.Inconclusive && f.Remedy == "" && d.Report.Incomplete != "" && d.Verdict == gate.Inconclusive && r.Shard == nil {
			f.Remedy = "go on from the finished trials: evalgate gate --resume"
			if r.Merged != nil {
				f.Remedy = shard.MergeAgain
			}
		}
	}

}
