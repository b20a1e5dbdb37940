package schema

import (
	"cmp"
	"encoding/json"
	"runtime"
	"slices"
)

// ReportVersion is the schema_version of the reports that this release writes.
const ReportVersion = 1

// Platform is that of the runs made here.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// A Report is the result of a run. report.cue documents the fields.
type Report struct {
	SchemaVersion int    `json:"schema_version"`
	Suite         string `json:"suite"`
	K             int    `json:"k"`
	TotalTasks    int    `json:"total_tasks"`
	Figures
	TotalCost  *float64      `json:"total_cost"`
	JudgeUsage JudgeUsage    `json:"judge_usage,omitzero"`
	ProbeUsage JudgeUsage    `json:"probe_usage,omitzero"`
	Incomplete string        `json:"incomplete,omitempty"`
	Part       *Part         `json:"part,omitempty"`
	Metadata   Metadata      `json:"metadata"`
	Baseline   *BaselineInfo `json:"baseline,omitempty"`
	Tasks      []TaskResult  `json:"tasks"`
}

// A Part is the tasks that a gate was asked to judge, in place of the whole suite.
type Part struct {
	Tasks    []string `json:"tasks,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Selected int      `json:"selected"`
	Of       int      `json:"of"`
}

// BaselineInfo is what a report gains when it becomes a baseline.
type BaselineInfo struct {
	Version             string `json:"version"`
	AcceptedRegressions string `json:"accepted_regressions,omitempty"`
}

// Figures summarise the trials of a task or a suite. The pass figures are nil
// where no trial was judged.
type Figures struct {
	PassAt1         *float64 `json:"pass_at_1"`
	PassAtK         *float64 `json:"pass_at_k"`
	PassAtKUnbiased *float64 `json:"pass_at_k_unbiased"`
	PassAllK        *float64 `json:"pass_all_k"`
	MeanLatencyMS   float64  `json:"mean_latency_ms"`
	P95LatencyMS    float64  `json:"p95_latency_ms"`
	MeanCost        *float64 `json:"mean_cost"`
	MeanScore       *float64 `json:"mean_score,omitempty"`
}

// A TaskResult holds one task's trials, each list in trial order.
type TaskResult struct {
	TaskID   string   `json:"task_id"`
	Digest   string   `json:"digest"`
	Tags     []string `json:"tags,omitempty"`
	K        int      `json:"k"`
	Planned  int      `json:"planned"`
	Passes   int      `json:"passes"`
	Errors   int      `json:"errors"`
	PassRate *float64 `json:"pass_rate"`
	Figures
	TopUp      int      `json:"top_up,omitempty"`
	DetectDrop float64  `json:"detect_drop,omitempty"`
	Best       *Best    `json:"best,omitempty"`
	Accepted   bool     `json:"accepted,omitempty"`
	Samples    []Sample `json:"samples"`
	Reruns     []Sample `json:"reruns,omitempty"`
	Errored    []Sample `json:"errored,omitempty"`

	Confidential *bool `json:"confidential,omitempty"` // nil if it has not been looked into
}

// Best is a task's strongest results in an earlier baseline.
type Best struct {
	Version string `json:"version"`
	Passes  int    `json:"passes"`
	Trials  int    `json:"trials"`
}

// A Sample is one attempt at a task: a pass, a failure or an error.
type Sample struct {
	Index        int      `json:"sample_index"`
	Passed       bool     `json:"passed"`
	Score        *float64 `json:"score,omitempty"`
	SelfReported *bool    `json:"success_self_reported"`
	LatencyMS    float64  `json:"latency_ms"`
	Cost         *float64 `json:"cost_units"`
	Edits        int      `json:"edits"`
	Detail       string   `json:"detail"`
	Cause        *Cause   `json:"cause,omitempty"`
	Discarded    []string `json:"discarded,omitempty"`
	InputTokens  *int64   `json:"input_tokens,omitempty"`
	CachedTokens *int64   `json:"cached_tokens,omitempty"`
	OutputTokens *int64   `json:"output_tokens,omitempty"`
	ToolCalls    *int     `json:"tool_calls,omitempty"`
	TimedOut     bool     `json:"timed_out,omitempty"`
	Error        bool     `json:"error,omitempty"`
	Declared     bool     `json:"declared,omitempty"`
	Remade       bool     `json:"remade,omitempty"`
	Reused       bool     `json:"reused,omitempty"`
	Control      *Sample  `json:"control,omitempty"`

	JudgeUsage JudgeUsage `json:"judge_usage,omitzero"`
}

// Tokens returns how many were read and written, or nil if either is not known.
func (s Sample) Tokens() *int64 {
	if s.InputTokens == nil || s.OutputTokens == nil {
		return nil
	}
	return new(*s.InputTokens + *s.OutputTokens)
}

// MaxDiscarded is the most paths that a sample's Discarded holds.
const MaxDiscarded = 20

// Metadata says what a run was made with.
type Metadata struct {
	Candidate       CandidateInfo     `json:"candidate"`
	Judges          []JudgeInfo       `json:"judges,omitempty"`
	Harness         string            `json:"harness,omitempty"`
	Sandbox         string            `json:"sandbox"`
	SandboxBackend  string            `json:"sandbox_backend,omitempty"`
	Images          map[string]string `json:"images,omitempty"`
	Platform        string            `json:"platform"`
	GitCommit       string            `json:"git_commit,omitempty"`
	EvalgateVersion string            `json:"evalgate_version"`
	StartedAt       string            `json:"started_at"`
	Control         ControlInfo       `json:"control,omitzero"`
}

// CandidateInfo identifies the candidate of a run.
type CandidateInfo struct {
	Name    string                     `json:"name"`
	Command string                     `json:"command,omitempty"`
	Builtin string                     `json:"builtin,omitempty"`
	Digest  string                     `json:"digest,omitempty"`
	Preset  string                     `json:"preset,omitempty"`
	Model   string                     `json:"model,omitempty"`
	Version string                     `json:"version,omitempty"`
	Git     bool                       `json:"git,omitempty"`
	Vars    []string                   `json:"vars,omitempty"`
	Env     []string                   `json:"env,omitempty"`
	Network bool                       `json:"network,omitempty"`
	Meta    map[string]json.RawMessage `json:"meta,omitempty"`
}

// Task returns the result for id, or nil.
func (r *Report) Task(id string) *TaskResult {
	i, found := slices.BinarySearchFunc(r.Tasks, id, func(t TaskResult, id string) int { return cmp.Compare(t.TaskID, id) })
	if !found {
		return nil
	}
	return &r.Tasks[i]
}

// Spent counts the attempts that the run paid for, and those that it reused.
func (r *Report) Spent() (paid, reused int) {
	for i := range r.Tasks {
		for _, s := range r.Tasks[i].Attempts() {
			if s.Reused {
				reused += len(s.Sides())
			} else {
				paid += len(s.Sides())
			}
		}
	}
	return paid, reused
}

// AnyPassed reports whether any task has a pass among its samples.
func (r *Report) AnyPassed() bool {
	return slices.ContainsFunc(r.Tasks, func(t TaskResult) bool { return t.Passes > 0 })
}

// Attempts returns every sample, rerun and error, in trial order.
func (t *TaskResult) Attempts() []Sample {
	if len(t.Reruns)+len(t.Errored) == 0 {
		return t.Samples
	}
	all := slices.Concat(t.Samples, t.Reruns, t.Errored)
	slices.SortStableFunc(all, func(a, b Sample) int { return a.Index - b.Index })
	return all
}

// Record files attempts, which are in trial order: the first limit judged ones
// as samples, later ones as reruns, and errors apart.
func (t *TaskResult) Record(attempts []Sample, limit int) {
	t.Samples, t.Reruns, t.Errored = make([]Sample, 0, min(limit, len(attempts))), nil, nil
	for _, s := range attempts {
		switch {
		case s.Error:
			t.Errored = append(t.Errored, s)
		case len(t.Samples) < limit:
			t.Samples = append(t.Samples, s)
		default:
			t.Reruns = append(t.Reruns, s)
		}
	}
}

// Sides returns the attempt and, if it has one, the control's beside it.
func (s Sample) Sides() []Sample {
	if s.Control == nil {
		return []Sample{s}
	}
	return []Sample{s, *s.Control}
}

// Worth returns the score of a judged attempt. Without one, a pass is worth 1 and a failure 0.
func (s Sample) Worth() float64 {
	switch {
	case s.Score != nil:
		return *s.Score
	case s.Passed:
		return 1
	}
	return 0
}

// ClampScore returns the score from 0 to 1 that is nearest to a number.
func ClampScore(v float64) float64 { return min(max(v, 0), 1) }

// FalseClaim reports whether the candidate claimed success and failed.
func (s Sample) FalseClaim() bool {
	return !s.Passed && !s.Error && s.SelfReported != nil && *s.SelfReported
}

// Judged counts the attempts that passed, and those that passed or failed.
func Judged(attempts []Sample) (passes, trials int) {
	for _, s := range attempts {
		if !s.Error {
			trials++
		}
		if s.Passed {
			passes++
		}
	}
	return passes, trials
}

// Failing returns the control's trial if that erred, and else the sample.
func (s Sample) Failing() Sample {
	if s.Control != nil && s.Control.Error {
		return *s.Control
	}
	return s
}

// ControlInfo says what a gate under --base ran beside the change.
type ControlInfo struct {
	Kind    string `json:"kind,omitempty"`    // "paired" or "identical"
	Lacking string `json:"lacking,omitempty"` // with no kind, why there was none
}
