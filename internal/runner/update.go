package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/store"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// UpdateOptions tune UpdateBaseline.
type UpdateOptions struct {
	Tasks             []string // measure these, and carry the rest over
	OnlyDrifted       bool     // measure what cannot be carried over
	Version           *semver.Version
	AcceptRegressions string // the reason
	DryRun            bool
}

// An updater is the state of one baseline update.
type updater struct {
	Config
	UpdateOptions
	result *baseline.Update
	tasks  []gate.Task

	was      *semver.Version // nil for a first baseline
	stored   *schema.Report  // that baseline
	previous *schema.Report  // its results for the tasks that are unchanged
	lineage  *schema.Report  // those, and its results for the tasks that were edited since
	known    []gate.Task     // the tasks of lineage
	plan     *gate.BaselinePlan
}

func (c Config) newUpdater(o UpdateOptions, tasks []gate.Task) (*updater, error) {
	u := &updater{
		Config: c, UpdateOptions: o, result: &baseline.Update{Decision: gate.NewDecision()},
		tasks: tasks, previous: &schema.Report{}, lineage: &schema.Report{},
		plan: gate.PlanBaseline(c.Suite.Gate, tasks, c.Suite.BaselineTrials),
	}
	stored, err := c.Baselines().Latest()
	if err != nil && (!errors.Is(err, baseline.ErrNone) || o.Tasks != nil) {
		return nil, err
	}
	if stored != nil {
		u.stored, u.was = stored, semver.MustParse(stored.Baseline.Version)
		u.result.Previous, u.result.Drift = stored.Baseline.Version, gate.FindDrift(gate.ReportTasks(stored), u.tasks)
		u.previous, _, _ = baseline.Compose(stored, nil, u.tasks)
		u.lineage, u.known = baseline.Lineage(stored, u.tasks)
	}
	// A version that cannot be written is refused before any trial is paid for.
	return u, c.Baselines().CheckNext(u.was, u.version(false))
}

func (u *updater) version(regressed bool) *semver.Version {
	return cmp.Or(u.UpdateOptions.Version, baseline.Next(u.was, u.result.Drift, regressed))
}

// UpdateBaseline records the next baseline. A verdict other than a pass says why it was refused.
func (c Config) UpdateBaseline(ctx context.Context, o UpdateOptions) (*baseline.Update, error) {
	c, err := c.enrol(ctx, c.needFor(Filter{Tasks: o.Tasks}))
	if err != nil {
		return nil, err
	}
	u, err := c.newUpdater(o, gate.SuiteTasks(c.Suite))
	if err != nil {
		return nil, err
	}
	measured, carried, err := u.split()
	if err != nil {
		return nil, err
	}
	if u.result.Blocked() || len(measured) == 0 && !u.result.Drift.Any() {
		u.result.Conclude()
		return u.result, nil
	}
	recording, g := u.recording(measured)
	r, err := c.begin(ctx, store.Recording, measured, recording)
	if err != nil {
		return nil, err
	}
	defer r.close()
	g.SetStock(r.Stock)
	if !o.DryRun && r.Shard == "" {
		err = c.Baselines().CheckWritable()
	}
	if err == nil {
		err = r.ready(ctx)
	}
	if err != nil {
		return nil, err
	}
	probed := r.gateProbes(ctx)
	u.result.Add(probed.Findings...)
	if u.result.Blocked() {
		r.annotate(u.result.Decision)
		return u.result, nil
	}
	u.result.Notices = probed.Notices
	r.timings = u.stored
	run, _ := r.collect(ctx, trial.Collection{}) // weigh refuses one that is incomplete
	if len(run.Tasks) > 0 {
		r.save(Result{Report: run}, false)
	}
	report := recording.Baseline(run)
	u.weigh(r, g.Decide(run), report)
	if u.result.Blocked() {
		return u.result, nil
	}
	if len(carried) > 0 && u.previous.Metadata.Platform != report.Metadata.Platform {
		report.Metadata.Platform = "mixed" // its latencies compare with no machine's
	}
	if len(measured) == 0 {
		report.Metadata = u.previous.Metadata
	}
	if images := maps.Clone(u.previous.Metadata.Images); len(carried) > 0 && images != nil {
		maps.Copy(images, report.Metadata.Images)
		report.Metadata.Images = images
	}
	u.plan.Inherit(u.lineage, report, u.result.Accepted)
	report.Tasks = append(report.Tasks, carried...)
	if err := u.write(report); err != nil {
		return nil, err
	}
	if u.result.Written {
		r.finish()
	}
	return u.result, nil
}

// split returns the tasks to measure and the results to carry over.
func (u *updater) split() (measured []*schema.Task, carried []schema.TaskResult, err error) {
	wanted := map[string]bool{}
	if u.Tasks != nil || !u.OnlyDrifted {
		selected, err := Filter{Tasks: u.Tasks}.Select(u.Suite.Tasks)
		if err != nil {
			return nil, nil, err
		}
		for _, t := range selected {
			wanted[t.ID] = true
		}
	}
	// These have drifted, or their results are too thin for the suite as it is now.
	for _, f := range gate.New(u.Suite.Gate, u.previous, u.tasks).Preflight().Findings {
		if u.OnlyDrifted {
			wanted[f.TaskID] = true
		} else if !wanted[f.TaskID] && f.Code != gate.Blind {
			f.Facts.NotCarried = true
			f.Next = gate.Next{Action: gate.MeasureDrifted}
			u.result.Add(f)
		}
	}
	for _, t := range u.Suite.Tasks {
		if result := u.previous.Task(t.ID); wanted[t.ID] || result == nil {
			measured = append(measured, t)
		} else {
			result.Accepted = false // that is said of one version
			carried = append(carried, *result)
		}
	}
	return measured, carried, nil
}

// recording plans the baseline's trials, and the gate that weighs them against the previous one.
func (u *updater) recording(tasks []*schema.Task) (*gate.Recording, *gate.Gate) {
	plan := u.plan
	if i := slices.IndexFunc(tasks, func(t *schema.Task) bool { return plan.Planned(t.ID) > u.Suite.BaselineTrials }); i >= 0 {
		u.Progress.Noticef("baseline_trials is too few to guard some tasks: %q, for one, gets at least %d", tasks[i].ID, plan.Planned(tasks[i].ID))
	}
	measured := map[string]bool{}
	for _, t := range tasks {
		measured[t.ID] = true
	}
	known := slices.DeleteFunc(plan.Tasks(u.known), func(t gate.Task) bool { return !measured[t.ID] })
	g := gate.New(baseline.Statistical(u.Suite.Gate), u.lineage, known)
	return gate.NewRecording(plan, g), g
}

// weigh refuses an incomplete run, and a regression that was not accepted.
func (u *updater) weigh(r *runner, d *gate.Decision, report *schema.Report) {
	u.result.TrialsRun, u.result.TrialsReused = d.TrialsRun, d.TrialsReused
	u.result.Change = d.Change
	u.result.Tasks = slices.DeleteFunc(d.Tasks, func(v gate.TaskVerdict) bool { return v.Current.Trials == 0 })
	if d.Report.Incomplete != "" {
		u.result.Add(r.incomplete(d.Report))
	}
	falls := baseline.Regressions(d.Findings)
	if d.Report.Incomplete == "" {
		falls = withOthers(falls, u.plan.Slides(u.lineage, report, true))
	}
	u.refuse(falls, report, r.keepTrials())
	r.conclude(u.result.Decision)
	r.annotate(u.result.Decision)
}

// withOthers adds to findings those of more that are about other tasks.
func withOthers(findings, more []gate.Finding) []gate.Finding {
	for _, f := range more {
		if !slices.ContainsFunc(findings, func(known gate.Finding) bool { return known.TaskID == f.TaskID }) {
			findings = append(findings, f)
		}
	}
	return findings
}

// refuse lets regressions block the update, unless they were accepted.
func (u *updater) refuse(regressions []gate.Finding, report *schema.Report, next gate.Next) {
	if u.AcceptRegressions != "" {
		u.result.Accepted = u.plan.Accept(u.lineage, report, regressions)
		return
	}
	for i := range regressions {
		regressions[i].Next = next
	}
	u.result.Add(regressions...)
}

func (u *updater) write(report *schema.Report) error {
	report.Summarize(0)
	if gate.New(u.Suite.Gate, report, u.tasks).Blind() {
		u.result.Add(gate.Finding{Verdict: gate.Inconclusive, Code: gate.ResultsBlind})
		return nil
	}
	store, version := u.Baselines(), u.version(u.result.Accepted != nil)
	if err := store.CheckNext(u.was, version); err != nil {
		return err
	}
	report.Baseline = &schema.BaselineInfo{Version: baseline.Name(version)}
	if u.result.Accepted != nil {
		report.Baseline.AcceptedRegressions = u.AcceptRegressions
	}
	u.result.Report, u.result.BaselineVersion, u.result.Path = report, baseline.Name(version), store.Path(version)
	u.result.Conclude()
	if u.DryRun {
		return nil
	}
	u.result.Written = true
	return store.Write(version, report)
}
