package gate

import "slices"

// A Finding is one reason not to pass. Its maker gives a code and facts, from
// which package wording makes the sentences.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Code    Code    `json:"code,omitempty"`
	TaskID  string  `json:"task_id,omitempty"`
	Limit   string  `json:"limit,omitempty"` // the threshold's path in the suite's CUE
	Facts   Facts   `json:"facts,omitzero"`
	Next    Next    `json:"next,omitzero"`    // left unset, it is the usual step for the code
	Detail  string  `json:"detail,omitempty"` // a verifier's message, output or a diff; untrusted
	Trial   *int    `json:"trial,omitempty"`  // a trial of the task that shows the problem

	// Confidential says whether Detail could quote answers that the repository
	// does not hold. It is nil if that has not been looked into.
	Confidential *bool `json:"confidential,omitempty"`

	// Only wording sets these. A stored finding may have them and no code.
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// Facts are the figures and names behind a finding. Each code uses a few.
type Facts struct {
	Baseline Tally   `json:"baseline,omitzero"`
	Current  Tally   `json:"current,omitzero"`
	Pairs    Pairs   `json:"pairs,omitzero"` // the fresh trials beside the control's
	Change   *Change `json:"change,omitempty"`
	PValue   float64 `json:"p_value,omitempty"`
	Scores   *Scores `json:"scores,omitempty"` // set if the finding is about scores, and not passes

	Value        float64 `json:"value,omitempty"`        // a figure of this run
	Before       float64 `json:"before,omitempty"`       // the same figure of the baseline
	Bound        float64 `json:"bound,omitempty"`        // the limit on it
	Milliseconds bool    `json:"milliseconds,omitempty"` // the figure is a latency

	Tasks  int `json:"tasks,omitempty"`
	Trials int `json:"trials,omitempty"`
	Needed int `json:"trials_needed,omitempty"`
	Errors int `json:"errors,omitempty"`

	Version string   `json:"version,omitempty"` // of the baseline
	Ref     string   `json:"ref,omitempty"`     // the git ref, or whatever else stands in a baseline's place
	Probe   string   `json:"probe,omitempty"`
	Name    string   `json:"name,omitempty"` // of the setting, file, invariant or solution at issue
	Names   []string `json:"names,omitempty"`
	From    string   `json:"from,omitempty"`
	To      string   `json:"to,omitempty"`
	Reason  string   `json:"reason,omitempty"` // an error's text, or the like; untrusted

	// These qualify a finding of any code.
	IfErrorsFail bool `json:"if_errors_fail,omitempty"` // it holds if declared errors and remade trials are failures
	SinceEdit    bool `json:"since_edit,omitempty"`     // it compares an edited task with its results at Ref
	NotCarried   bool `json:"not_carried,omitempty"`    // it keeps a task's results out of the next baseline
}

// Next is the step to take after a finding.
type Next struct {
	Action  Action   `json:"action"`
	Advice  string   `json:"advice,omitempty"`  // what only the finding's maker knows, such as how to stop a probe
	Run     string   `json:"-"`                 // the stored run to act on
	Command *Command `json:"command,omitempty"` // wording sets it, for an action that a command takes
}

// A Command is a call of evalgate.
type Command struct {
	Name      string   `json:"name"` // such as "baseline update"
	Dir       string   `json:"dir,omitempty"`
	Candidate string   `json:"candidate,omitempty"`
	Run       string   `json:"run,omitempty"` // the run to show or to resume
	Task      string   `json:"task,omitempty"`
	Trial     *int     `json:"trial,omitempty"`
	Flags     []Flag   `json:"flags,omitempty"`
	Args      []string `json:"args,omitempty"`
}

// A Flag is one flag of a command, named without its dashes. A switch has no value.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// A Conclusion is a verdict with the findings that lead to it. It has no
// verdict until something is found, or Conclude is called.
type Conclusion struct {
	Verdict  Verdict   `json:"verdict,omitempty"`
	Findings []Finding `json:"findings"`
	Notices  []string  `json:"notices"`
	Remarks  []Finding `json:"-"` // findings that do not block; wording turns them into notices
}

// NewConclusion returns a conclusion with empty lists and no verdict.
func NewConclusion() Conclusion { return Conclusion{Findings: []Finding{}, Notices: []string{}} }

// Add records findings, weightiest verdict first, and sets the verdict from them.
func (c *Conclusion) Add(findings ...Finding) {
	c.Findings = append(c.Findings, findings...)
	slices.SortStableFunc(c.Findings, func(a, b Finding) int {
		return slices.Index(precedence, a.Verdict) - slices.Index(precedence, b.Verdict)
	})
	if c.Blocked() {
		c.Verdict = c.Findings[0].Verdict
	}
}

// Blocked reports whether anything found so far rules out a pass.
func (c *Conclusion) Blocked() bool { return len(c.Findings) > 0 }

// Conclude says that every check has been made: with no finding, that is a pass.
func (c *Conclusion) Conclude() {
	if !c.Blocked() {
		c.Verdict = Pass
	}
}
