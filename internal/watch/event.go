package watch

import (
	"fmt"
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// The kinds of event.
const (
	Changed  = "change"   // a round begins; Cause says why
	TaskDone = "task"     // Task has finished its trials; sent again if it gets more
	Progress = "progress" // the state has changed, and there is more to run
	Decided  = "verdict"  // there is nothing more to run
	Broken   = "error"    // the suite does not load; Error says why
)

// An Event is news from a watch.
type Event struct {
	Kind  string `json:"event"`
	Cause string `json:"cause,omitempty"`
	Error string `json:"error,omitempty"`
	Task  *Row   `json:"task,omitempty"`

	*State // with Progress, Decided and Broken
}

// A State is all that there is to show. It shares nothing that the watch will change.
type State struct {
	Suite           string     `json:"suite"`
	Candidate       string     `json:"candidate"`
	BaselineVersion string     `json:"baseline_version,omitempty"`
	gate.Conclusion            // with no verdict while trials run, or with neither a baseline nor a finding
	Drift           gate.Drift `json:"drift"`
	Rows            []Row      `json:"tasks"`
	TrialsSpent     int        `json:"trials_spent"`
	CostSpent       *float64   `json:"cost_spent"`
	Paused          bool       `json:"paused,omitempty"`
}

// Statuses of a row beside those of the gate.
const (
	Queued  gate.Status = "queued"
	Running gate.Status = "running"
	Passed  gate.Status = "passed" // with no baseline to compare with
	Failed  gate.Status = "failed" // likewise
	Unsound gate.Status = "unsound"
)

// A Row is one task's part of a state.
type Row struct {
	TaskID   string        `json:"task_id"`
	Status   gate.Status   `json:"status"`
	Baseline *gate.Tally   `json:"baseline"`
	Current  gate.Tally    `json:"current"`
	Previous *gate.Tally   `json:"previous,omitempty"` // before its last rerun
	Errors   int           `json:"errors"`
	Failure  *trial.Record `json:"-"` // its first trial that did not pass or, if its scores look worse, the lowest

	MeanScore     *float64 `json:"mean_score,omitempty"`
	BaselineScore *float64 `json:"baseline_score,omitempty"`
	PreviousScore *float64 `json:"previous_score,omitempty"`
}

// begin announces a round.
func (w *watcher) begin(cause string) {
	w.cause, w.stale = cause, true
	w.Emit(Event{Kind: Changed, Cause: cause})
}

func (w *watcher) publish() {
	state := w.state()
	var busy []string // at work again, so their events wait
	for _, id := range w.finished {
		i, found := slices.BinarySearchFunc(state.Rows, id, func(r Row, id string) int { return strings.Compare(r.TaskID, id) })
		switch {
		case !found:
		case state.Rows[i].Status == Queued || state.Rows[i].Status == Running:
			busy = append(busy, id)
		default:
			w.Emit(Event{Kind: TaskDone, Task: &state.Rows[i]})
		}
	}
	e := Event{Kind: Progress, Cause: w.cause, State: state}
	switch {
	case w.problem != nil:
		e.Kind, e.Error, state.Verdict = Broken, w.problem.Error(), ""
	case w.running == 0 && (len(w.queue) == 0 || w.spentAll != nil):
		e.Kind = Decided
	default:
		state.Verdict = ""
	}
	w.finished, w.stale = busy, false
	w.Emit(e)
}

// report files the trials in hand. It needs a gate.
func (w *watcher) report() *schema.Report {
	report := &schema.Report{Metadata: w.baseline.Metadata, Tasks: make([]schema.TaskResult, len(w.order))}
	report.Metadata.Platform = schema.Platform
	for i, r := range w.order {
		report.Tasks[i] = schema.TaskResult{TaskID: r.task.ID, Digest: r.task.Digest}
		w.plan(r).File(&report.Tasks[i], r.attempts)
	}
	return report
}

// decide judges the trials in hand. Tasks that are filtered out have no say.
func (w *watcher) decide() *gate.Decision {
	d := gate.NewDecision()
	if w.gate != nil {
		d = w.gate.Decide(w.report())
	}
	findings := slices.DeleteFunc(d.Findings, func(f gate.Finding) bool { return w.rows[f.TaskID] == nil && w.suite.Task(f.TaskID) != nil })
	for _, r := range w.order {
		findings = append(findings, r.findings...)
	}
	if w.spentAll != nil {
		facts := gate.Facts{Reason: w.spentAll.Error()}
		findings = append(findings, gate.Finding{Verdict: gate.Inconclusive, Code: gate.BudgetSpent, Facts: facts})
	}
	d.Verdict, d.Findings = "", []gate.Finding{}
	d.Add(findings...)
	if w.gate != nil {
		d.Conclude()
	}
	wording.Conclusion(&d.Conclusion, w.Typed)
	return d
}

func looksWorse(v gate.TaskVerdict) bool {
	return v.Status == gate.Regressed || v.Status == gate.Suspect
}

func (w *watcher) state() *State {
	if w.suite == nil {
		return &State{}
	}
	d := w.decide()
	s := &State{
		Suite: w.suite.Name, Candidate: w.spec.Name, BaselineVersion: d.BaselineVersion, Conclusion: d.Conclusion,
		Drift: d.Drift, Rows: make([]Row, len(w.order)), Paused: w.paused,
	}
	s.Notices = append(s.Notices, w.notices...)
	if w.engine.notice != "" {
		s.Notices = append(s.Notices, w.engine.notice)
	}
	if w.restless() {
		s.Notices = append(s.Notices, fmt.Sprintf(
			"%q keeps changing, so no task starts; move it out of the candidate's `files`", w.upsets[maxUpsets-1]))
	}
	if w.suite.Budget != w.limits {
		s.Notices = append(s.Notices, "the budget was edited; start the watch again to apply it")
	}
	if len(w.suite.Invariants) > 0 {
		s.Notices = append(s.Notices, "watch does not run the invariants; evalgate gate does")
	}
	s.TrialsSpent, s.CostSpent = w.budget.Spent()
	judged, queued := make(map[string]gate.TaskVerdict, len(d.Tasks)), make(map[*row]bool, len(w.queue))
	for _, v := range d.Tasks {
		judged[v.TaskID] = v
	}
	for _, r := range w.queue {
		queued[r] = true
	}
	for i, r := range w.order {
		v, guarded := judged[r.task.ID]
		row := Row{TaskID: r.task.ID, Status: v.Status, Current: gate.Count(r.attempts), Previous: r.previous, Failure: r.failure}
		if row.Errors = len(r.attempts) - row.Current.Trials; guarded {
			row.Baseline = &v.Baseline
		}
		row.MeanScore, row.PreviousScore = schema.MeanScore(r.attempts), r.previousScore
		if v.Scores != nil {
			row.BaselineScore = &v.Scores.Baseline
		}
		if row.Failure == nil && looksWorse(v) {
			row.Failure = r.lowest
		}
		switch {
		case r.run != nil:
			row.Status = Running
		case queued[r]:
			row.Status = Queued
		case slices.ContainsFunc(r.findings, func(f gate.Finding) bool { return f.Verdict == gate.Unsound }):
			row.Status = Unsound
		case guarded:
		case row.Current.Trials < r.planned:
			row.Status = gate.Undecided
		case row.Current.Passes == row.Current.Trials:
			row.Status = Passed
		default:
			row.Status = Failed
		}
		s.Rows[i] = row
	}
	// A task whose trials are still to come is not inconclusive.
	s.Findings = slices.DeleteFunc(s.Findings, func(f gate.Finding) bool {
		r := w.rows[f.TaskID]
		return f.Verdict == gate.Inconclusive && r != nil && (r.run != nil || queued[r])
	})
	return s
}
