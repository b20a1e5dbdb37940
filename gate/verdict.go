// Package gate decides whether a run is worse than its baseline: drift,
// statistics and thresholds. It takes values and returns values, and leaves
// running trials, reading files, the clock and all wording to its callers.
package gate

import (
	"evalgate/schema"
)

// A Verdict is the conclusion about a whole run. The zero value is none of
// these, so an unset verdict never passes.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Regression   Verdict = "regression"
	Drifted      Verdict = "drift"
	Unsound      Verdict = "unsound"
	Inconclusive Verdict = "inconclusive"
)

// precedence orders the verdicts: when several hold, the first wins.
var precedence = []Verdict{Drifted, Unsound, Regression, Inconclusive, Pass}

// A Status is the conclusion about one task.
type Status string

// The statuses, worst first.
const (
	Regressed Status = "regressed"    // proven worse than the control or, with none, the baseline
	Stale     Status = "stale"        // proven worse than the baseline, and so is the control
	Undecided Status = "inconclusive" // errors or a budget left too little evidence
	Suspect   Status = "suspect"      // looks worse, not proven
	Unguarded Status = "unguarded"    // the baseline's rate is too low for a fall to be provable
	Improved  Status = "improved"
	Held      Status = "held"
)

// Statuses lists every status, worst first.
var Statuses = []Status{Regressed, Stale, Undecided, Suspect, Unguarded, Improved, Held}

// A TaskVerdict sets one task's trials, reruns included, beside its baseline.
type TaskVerdict struct {
	TaskID       string  `json:"task_id"`
	Status       Status  `json:"status"`
	Baseline     Tally   `json:"baseline"`
	Current      Tally   `json:"current"`
	Control      *Tally  `json:"control,omitempty"`
	Scores       *Scores `json:"scores,omitempty"` // nil if its baseline has none
	Errors       int     `json:"errors"`
	PValue       float64 `json:"p_value"`                 // one-sided Fisher, uncorrected
	TrialsNeeded int     `json:"trials_needed,omitempty"` // in all, to prove a collapse
	Accepted     bool    `json:"accepted,omitempty"`      // a fall was approved, so Baseline is the change's own
	Quarantine   string  `json:"quarantine,omitempty"`
}

// A Decision is a verdict with its grounds. Every output format is drawn from it.
type Decision struct {
	Conclusion
	Suite           string         `json:"suite,omitempty"`      // only where there is no Report to say it
	GitCommit       string         `json:"git_commit,omitempty"` // likewise
	BaselineVersion string         `json:"baseline_version,omitempty"`
	Part            *schema.Part   `json:"part,omitempty"` // nil if the whole suite was judged
	TrialsRun       int            `json:"trials_run"`
	TrialsReused    int            `json:"trials_reused"`
	Control         Control        `json:"control,omitempty"`
	Drift           Drift          `json:"drift"`
	Scope           string         `json:"scope,omitempty"` // as gate.scope, once trials have been judged
	Differences     []Difference   `json:"metadata_differences"`
	Edits           *Edits         `json:"agent_edits,omitempty"`
	Behaviour       *Behaviour     `json:"behaviour,omitempty"`
	Change          *Change        `json:"change,omitempty"`
	Scores          *Scores        `json:"scores,omitempty"` // of the planned trials, over the tasks that have any
	TagChanges      []Change       `json:"change_by_tag,omitempty"`
	Manifest        *Reckoning     `json:"manifest,omitempty"`
	Tasks           []TaskVerdict  `json:"tasks"`
	Report          *schema.Report `json:"report,omitempty"` // nil if the gate stopped before any trial
}

// NewDecision returns a decision with no verdict yet.
func NewDecision() *Decision {
	return &Decision{
		Conclusion: NewConclusion(), Drift: FindDrift(nil, nil), Differences: []Difference{}, Tasks: []TaskVerdict{},
	}
}

// Count returns how many tasks have the status.
func (d *Decision) Count(status Status) int {
	n := 0
	for _, t := range d.Tasks {
		if t.Status == status {
			n++
		}
	}
	return n
}
