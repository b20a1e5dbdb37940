package runner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/probe"
	"evalgate/internal/shard"
	"evalgate/internal/trial"
	"evalgate/schema"
)

var errFailFast = errors.New("--fail-fast ended it at the first proven regression")

// GateOptions tune Gate.
type GateOptions struct {
	Filter   // the part of the suite to judge
	FailFast bool

	Base               string // a git ref whose bar the suite may not lower
	AcceptSuiteChanges bool
	NamedCandidate     string // the candidate that the user asked for, if any
}

// Baselines returns the store of the candidate's baselines.
func (c Config) Baselines() baseline.Store {
	return baseline.Store{Root: c.Suite.Root, Candidate: c.Candidate.Name, Constraint: c.Suite.Gate.Baseline.Constraints}
}

// latest returns the candidate's latest baseline, or nil. A command that needs one says why there is none.
func (c Config) latest() *schema.Report {
	latest, _ := c.Baselines().Latest()
	return latest
}

// Gate judges the candidate against its baseline. Whatever can be found
// without paying for a trial is looked for first, and ends the gate.
func (c Config) Gate(ctx context.Context, o GateOptions) (Result, error) {
	c, err := c.enrolToGate(ctx, o)
	if err != nil {
		return Result{}, err
	}
	g, err := c.bar(ctx, o)
	if err != nil {
		return Result{}, err
	}
	r, err := c.begin(ctx, "gate", g.tasks, g, g.commit)
	if err != nil {
		return Result{}, err
	}
	defer r.close()
	g.SetStock(r.Stock)
	d := g.dress(g.Preflight())
	if d.Verdict == gate.Drifted {
		d.Notices = append(d.Notices, lineEndingHint(c.Suite, d.Drift.Changed)...)
		r.beginStored(r.header())
		return r.save(Result{Decision: d}, true), nil
	}
	r.ref = g.ref
	if err := r.ready(ctx); err != nil {
		return Result{}, err
	}
	g.SetControl(gate.Control(r.metadata.Control.Kind))
	checked := r.Site.Check("invariants", func() shard.Checked { return shard.Checked{Findings: r.invariants(ctx)} })
	d.Add(checked.Findings...)
	probed := r.gateProbes(ctx)
	d.Add(probed.Findings...)
	d.Notices, g.notices = append(d.Notices, probed.Notices...), append(g.notices, probed.Notices...)
	if d.Blocked() {
		r.annotate(d)
		return r.save(Result{Decision: d}, false), nil
	}
	r.timings = g.Recorded()
	var collection trial.Collection
	if o.FailFast {
		collection.Done = StopWhenProven(g.Gate, errFailFast)
	}
	report, stopped := r.collect(ctx, collection)
	report.Part = g.part
	d = g.dress(g.Decide(report))
	d.Edits = r.edits(ctx, g)
	d.Notices = append(d.Notices, controlNotice(d, r.metadata.Control, o.Base)...)
	d.Notices = append(d.Notices, bisectNotice(d, r.Typed, o.Base)...)
	r.conclude(d)
	references := probe.Plan{Probes: []string{probe.Reference}}
	d.Add(r.probe(ctx, "references of regressed tasks", r.blamed(d), references).Findings...)
	report.ProbeUsage = r.probeUsage
	report.Summarize(0)
	r.annotate(d)
	return r.save(Result{Report: report, Decision: d}, stopped == nil), nil
}

// StopWhenProven returns a Done that ends a run, with why, at the first task that is proven to have regressed.
func StopWhenProven(g *gate.Gate, why error) func(*trial.Job) error {
	return func(job *trial.Job) error {
		if g.Proven(job.Task.ID, job.Attempts) {
			return why
		}
		return nil
	}
}

func (r *runner) invariants(ctx context.Context) []gate.Finding {
	var findings []gate.Finding
	for _, name := range slices.Sorted(maps.Keys(r.Suite.Invariants)) {
		invariant := r.Suite.Invariants[name]
		r.Progress.Noticef("invariant %s: %s", name, invariant.Run)
		failure, output, err := r.engine.CheckInvariant(ctx, invariant)
		if err != nil {
			facts := gate.Facts{Name: name, Reason: err.Error()}
			return append(findings, gate.Finding{Verdict: gate.Inconclusive, Code: gate.InvariantCutShort, Facts: facts})
		}
		if failure != "" {
			findings = append(findings, gate.Finding{
				Verdict: gate.Regression, Code: gate.InvariantFailed, Facts: gate.Facts{Name: name, Reason: failure},
				Detail: output, Next: gate.Next{Action: gate.MendInvariant, Advice: invariant.Run.String()},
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
	return slices.DeleteFunc(slices.Clone(r.Tasks), func(t *schema.Task) bool { return !ids[t.ID] })
}
