package runner

import (
	"errors"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/probe"
	"evalgate/internal/render/wording"
	"evalgate/schema"
)

// A Vetting is the result of checking a suite without running it.
type Vetting struct {
	*gate.Decision
	TotalTasks int      `json:"total_tasks"`
	Outlook    []string `json:"outlook"` // what the suite can detect, and in how many trials
}

// Vet checks a valid suite against the baseline of the named or default candidate.
func Vet(suite *schema.Suite, name string) (Vetting, error) {
	candidate, err := suite.Candidate(name)
	if err == nil {
		suite, _ = Config{Suite: suite, Candidate: candidate}.recorded()
	}
	tasks := gate.SuiteTasks(suite)
	v := Vetting{Decision: gate.NewDecision(), TotalTasks: len(tasks)}
	if suite.Harness != nil {
		v.Outlook = []string{"the harness was not called, so only a baseline's tasks are known, and drift was not checked"}
	}
	var base *schema.Report
	switch {
	case err == nil:
		if base, err = (Config{Suite: suite, Candidate: candidate}).Baselines().Latest(); err != nil && !errors.Is(err, baseline.ErrNone) {
			return v, err
		}
	case name != "":
		return v, err
	default:
		v.Outlook = []string{"drift was not checked: " + err.Error()}
	}
	if base == nil {
		plan := gate.PlanBaseline(suite.Gate, tasks, suite.BaselineTrials)
		v.Outlook = append(v.Outlook, wording.BaselineOutlook(plan.Outlook())...)
		v.Add(probe.Unlabelled(suite)...)
		v.Conclude()
		return v, nil
	}
	g := gate.New(suite.Gate, base, tasks)
	v.Decision = g.Preflight()
	v.Add(probe.Unlabelled(suite)...)
	v.Conclude()
	if v.Verdict == gate.Pass {
		v.Outlook = append(v.Outlook, wording.Outlook(g.Outlook())...)
	}
	return v, nil
}
