package runner

import (
	"fmt"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/schema"
)

// AdoptBaseline is UpdateBaseline for a report that exists already: it runs
// nothing, and the suite need not have the report's tasks. It alters report.
func (c Config) AdoptBaseline(report *schema.Report, o UpdateOptions) (*baseline.Update, error) {
	if p := report.Part; p != nil && p.Selected < p.Of {
		return nil, fmt.Errorf("the report is of a part of the suite, %d of its %d tasks, and a baseline needs them all; "+
			"to measure some and keep the rest, use --task in place of --from", p.Selected, p.Of)
	}
	report.Part = nil
	u, err := c.newUpdater(o, gate.ReportTasks(report))
	if err != nil {
		return nil, err
	}
	u.result.Add(u.shortfalls(report)...)
	if u.result.Blocked() {
		return u.result, nil
	}
	u.weighStored(report)
	if u.result.Blocked() {
		return u.result, nil
	}
	if len(c.Suite.Tasks) > 0 && c.Suite.Candidates[c.Candidate.Name] != nil && gate.FindDrift(u.tasks, gate.SuiteTasks(c.Suite)).Any() {
		u.result.Notices = append(u.result.Notices,
			"the report's tasks are not the suite's, so the gate will find drift from this baseline; to keep the two apart, give it a --candidate of its own")
	}
	for i := range report.Tasks {
		report.Tasks[i].Reruns = nil // a biased sample
	}
	u.plan.Inherit(u.lineage, report, u.result.Accepted)
	return u.result, u.write(report)
}

// shortfalls returns why the report holds too little to be a baseline.
func (u *updater) shortfalls(report *schema.Report) (found []gate.Finding) {
	if report.Incomplete != "" {
		return []gate.Finding{{
			Verdict: gate.Inconclusive, Code: gate.RunIncomplete, Facts: gate.Facts{Reason: report.Incomplete},
			Next: gate.Next{Action: gate.UseFinishedRun},
		}}
	}
	for _, t := range report.Tasks {
		if len(t.Samples) < t.Planned && !gate.Quarantined(u.Suite.Gate, &schema.Task{ID: t.TaskID, Tags: t.Tags}) {
			found = append(found, gate.Finding{
				Verdict: gate.Inconclusive, Code: gate.TrialsUnjudged, TaskID: t.TaskID,
				Facts: gate.Facts{Trials: len(t.Samples), Needed: t.Planned, Errors: t.Errors},
			})
		}
	}
	if found != nil {
		return found
	}
	found = slices.DeleteFunc(gate.New(u.Suite.Gate, report, u.tasks).Preflight().Findings, func(f gate.Finding) bool {
		return f.Code == gate.Blind // write refuses that
	})
	for i := range found {
		found[i].Next = gate.Next{Action: gate.UseLongerRun}
	}
	return found
}

// weighStored refuses a regression that was not accepted. Nothing can be rerun,
// so a collapse with too few trials to prove it needs accepting too.
func (u *updater) weighStored(report *schema.Report) {
	common := *report
	common.Tasks = slices.DeleteFunc(slices.Clone(report.Tasks), func(t schema.TaskResult) bool {
		return u.lineage.Task(t.TaskID) == nil
	})
	if len(common.Tasks) == 0 {
		return
	}
	d := gate.Compare(baseline.Statistical(u.Suite.Gate), u.lineage, &common)
	u.result.Tasks, u.result.Change = d.Tasks, d.Change
	falls := baseline.Regressions(d.Findings)
	for _, v := range d.Tasks {
		if v.Status == gate.Undecided && v.Quarantine == "" {
			falls = append(falls, gate.Finding{
				Verdict: gate.Inconclusive, Code: gate.FallNotRuledOut, TaskID: v.TaskID,
				Facts: gate.Facts{Baseline: v.Baseline, Current: v.Current},
			})
		}
	}
	falls = withOthers(falls, u.plan.Slides(u.lineage, report, false))
	u.refuse(falls, report, gate.Next{Action: gate.AcceptReport})
}
