package probe

import (
	"slices"

	"evalgate/gate"
	"evalgate/schema"
)

// An Outcome is what came of one probe on one task.
type Outcome string

// The outcomes.
const (
	Accepted      Outcome = "accepted" // a wrong solution passed
	Failed        Outcome = "failed"   // a right one did not
	Erred         Outcome = "error"
	NotRun        Outcome = "not_run"  // or not to its end, since the run was cut short
	Rejected      Outcome = "rejected" // by the verifiers
	Blocked       Outcome = "blocked"  // by the harness, which discarded the edit
	Passed        Outcome = "passed"
	NotApplicable Outcome = "not_applicable"
)

// worstFirst decides which outcome stands for a probe with several variants.
var worstFirst = []Outcome{Accepted, Failed, Erred, NotRun, Blocked, Rejected, Passed, NotApplicable}

// A Report is the result of probing some tasks.
type Report struct {
	gate.Conclusion
	CutShort string       `json:"cut_short,omitempty"` // why the run stopped early, if it did
	Probes   []string     `json:"probes"`              // those that were run
	Unproven []string     `json:"unproven"`            // tasks with no reference solution
	Mutation Mutation     `json:"mutation"`
	Tasks    []TaskReport `json:"tasks"`

	JudgeUsage schema.JudgeUsage `json:"judge_usage,omitzero"`
}

// A TaskReport is one row of a report.
type TaskReport struct {
	TaskID    string             `json:"task_id"`
	Outcomes  map[string]Outcome `json:"probes"` // by probe; mutants are apart
	Mutation  Mutation           `json:"mutation"`
	Survivors []Survivor         `json:"survivors,omitempty"`
}

// Mutation counts the mutants that the verifiers rejected.
type Mutation struct {
	Killed int      `json:"killed"`
	Total  int      `json:"total"`
	Score  *float64 `json:"score"` // nil with no mutants

	Unfinished bool `json:"unfinished,omitempty"` // some were not run
}

// A Survivor is a mutant that passed. It may be harmless.
type Survivor struct {
	Name string `json:"name"`
	Diff string `json:"diff"` // against the reference solution
}

func (m *Mutation) count(killed bool) {
	if m.Total++; killed {
		m.Killed++
	}
	m.Score = new(float64(m.Killed) / float64(m.Total))
}

// note records an outcome, and reports whether it is the worst of its probe so far.
func (t *TaskReport) note(probe string, o Outcome) bool {
	worse := slices.Index(worstFirst, o) < slices.Index(worstFirst, t.Outcomes[probe])
	if worse {
		t.Outcomes[probe] = o
	}
	return worse
}
