package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/Masterminds/semver/v3"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/schema"
)

// UpdateOptions tune UpdateBaseline.
type UpdateOptions struct {
	Tasks []string // measure only these again, and carry the rest over
}

// UpdateBaseline records the next baseline. A decision other than a pass
// says why nothing was written.
func (c Config) UpdateBaseline(ctx context.Context, o UpdateOptions) (*baseline.Update, error) {
	store, tasks := c.Baselines(), gate.SuiteTasks(c.Suite)
	previous, err := store.Latest()
	if err != nil && (!errors.Is(err, baseline.ErrNone) || o.Tasks != nil) {
		return nil, err
	}
	u := &baseline.Update{Decision: gate.NewDecision()}
	var was *semver.Version
	if previous != nil {
		u.Previous, u.Drift = previous.Baseline.Version, gate.FindDrift(gate.ReportTasks(previous), tasks)
		was = semver.MustParse(u.Previous)
	}
	measured, err := Filter{Tasks: o.Tasks}.Select(c.Suite.Tasks)
	if err != nil {
		return nil, err
	}
	carried := carryOver(u, previous, c.Suite.Tasks, measured)
	r, err := c.open(ctx, "baseline update", measured)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if u.Verdict == gate.Pass {
		u.Add(r.probe(ctx, "probes", measured, probe.GatePlan(c.Suite.Gate)).Findings...)
	}
	if u.Verdict != gate.Pass {
		return u, nil
	}
	report := r.measure(ctx, measured, gate.PlanBaseline(c.Suite.Gate, tasks, c.Suite.BaselineTrials))
	u.TrialsRun, _ = r.budget.Spent()
	r.save(Result{Report: report}, false)
	if report.Incomplete != "" {
		u.Add(gate.Finding{
			Verdict: gate.Inconclusive, Message: "the run is incomplete: " + report.Incomplete,
			Remedy: "go on from the finished trials: evalgate baseline update --resume",
		})
		return u, nil
	}
	report.Tasks = append(report.Tasks, carried...)
	report.Summarize(0)
	if u.Add(gate.New(c.Suite.Gate, report, tasks).Preflight().Findings...); u.Verdict != gate.Pass {
		return u, nil
	}
	version := baseline.Next(was, u.Drift)
	report.Baseline = &schema.BaselineInfo{Version: baseline.Name(version)}
	if err := store.Write(version, report); err != nil {
		return nil, err
	}
	r.save(Result{}, true)
	u.Report, u.BaselineVersion, u.Path = report, baseline.Name(version), store.Path(version)
	return u, nil
}

// carryOver returns the previous results of the tasks that are not measured.
// One that has drifted cannot be carried, which it records in u.
func carryOver(u *baseline.Update, previous *schema.Report, all, measured []*schema.Task) []schema.TaskResult {
	var carried []schema.TaskResult
	for _, t := range all {
		if len(all) == len(measured) || slices.Contains(measured, t) {
			continue
		}
		if result := previous.Task(t.ID); result != nil && result.Digest == t.Digest {
			carried = append(carried, *result)
			continue
		}
		u.Add(gate.Finding{
			Verdict: gate.Drifted, TaskID: t.ID, Message: "it is new or changed, so its results cannot be carried over",
			Remedy: "measure it too, with another --task",
		})
	}
	return carried
}

func (r *runner) measure(ctx context.Context, tasks []*schema.Task, plan *gate.BaselinePlan) *schema.Report {
	if i := slices.IndexFunc(tasks, func(t *schema.Task) bool { return plan.Planned(t.ID) > r.Suite.BaselineTrials }); i >= 0 {
		r.Progress.Noticef("baseline_trials is too few to guard some tasks: %q, for one, gets at least %d", tasks[i].ID, plan.Planned(tasks[i].ID))
	}
	jobs := r.newJobs(tasks, func(t *schema.Task, attempts []schema.Sample) int { return plan.More(t.ID, attempts) })
	stopped := r.runJobs(ctx, jobs, nil)
	return r.report(jobs, cmp.Or(stopped, unfinished(jobs)), 0, func(result *schema.TaskResult, job *harness.Job) {
		plan.Record(result, job.Attempts)
	})
}
