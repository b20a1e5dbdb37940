package runner

import (
	"fmt"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/text"
	"evalgate/schema"
)

// AdoptBaseline is UpdateBaseline for a report that exists already: it runs
// nothing, and the suite need not have the report's tasks. It alters report.
func (c Config) AdoptBaseline(report *schema.Report, o UpdateOptions) (*baseline.Update, error) {
	u, err := c.newUpdater(o, gate.ReportTasks(report))
	if err != nil {
		return nil, err
	}
	if u.result.Add(u.shortfalls(report)...); u.result.Verdict != gate.Pass {
		return u.result, nil
	}
	if u.weighStored(report); u.result.Verdict != gate.Pass {
		return u.result, nil
	}
	if len(c.Suite.Tasks) > 0 && c.Suite.Candidates[c.Candidate.Name] != nil && gate.FindDrift(u.tasks, gate.SuiteTasks(c.Suite)).Any() {
		u.result.Notices = append(u.result.Notices,
			"the report's tasks are not the suite's, so the gate will find drift from this baseline; to keep the two apart, give it a --candidate of its own")
	}
	for i := range report.Tasks {
		report.Tasks[i].Reruns = nil // a biased sample
	}
	gate.Inherit(u.lineage, report, u.result.Accepted)
	return u.result, u.write(report)
}

// shortfalls returns why the report holds too little to be a baseline.
func (u *updater) shortfalls(report *schema.Report) (found []gate.Finding) {
	if report.Incomplete != "" {
		return []gate.Finding{{Verdict: gate.Inconclusive, Message: "the run is incomplete: " + report.Incomplete, Remedy: "use the report of a finished run"}}
	}
	for _, t := range report.Tasks {
		if len(t.Samples) < t.Planned && !gate.Quarantined(u.Suite.Gate, &schema.Task{ID: t.TaskID, Tags: t.Tags}) {
			found = append(found, gate.Finding{
				Verdict: gate.Inconclusive, TaskID: t.TaskID,
				Message: fmt.Sprintf("only %d of its %s were judged, with %s", len(t.Samples), text.Count(t.Planned, "planned trial"), text.Count(t.Errors, "error")),
				Remedy:  "mend the cause of the errors and run those trials again",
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
		found[i].Remedy = "use the report of a run with more trials of each task"
	}
	return found
}

// weighStored refuses a regression that was not accepted. Nothing can be rerun,
// so a collapse with too few trials to prove it needs accepting too.
func (u *updater) weighStored(report *schema.Report) {
	common := *report
	common.Tasks = slices.DeleteFunc(slices.Clone(report.Tasks), func(t schema.TaskResult) bool { return u.lineage.Task(t.TaskID) == nil })
	if len(common.Tasks) == 0 {
		return
	}
	d := gate.Compare(baseline.Statistical(u.Suite.Gate), u.lineage, &common)
	u.result.Tasks, u.result.Change = d.Tasks, d.Change
	falls := baseline.Regressions(d)
	for _, v := range d.Tasks {
		if v.Status == gate.Undecided && v.Quarantine == "" {
			falls = append(falls, gate.Finding{
				Verdict: gate.Inconclusive, TaskID: v.TaskID,
				Message: fmt.Sprintf("passed %v, against %v in the baseline; that is too few trials to rule out a regression", v.Current, v.Baseline),
			})
		}
	}
	falls = withOthers(falls, u.plan.Slides(u.lineage, report, false))
	u.refuse(falls, "mend the candidate, or record this report with --accept-regressions REASON")
}
