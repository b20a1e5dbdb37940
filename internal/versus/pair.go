// Package versus holds a task's failing trial against a passing one.
package versus

import (
	"fmt"
	"iter"
	"slices"

	"evalgate/internal/trial"
	"evalgate/schema"
)

// A Source is where a trial comes from.
type Source string

// The sources, in the order in which a passing trial is looked for.
const (
	Control Source = "control"
	Own     Source = "run"
	Stored  Source = "stored"
)

// A Side is one of the two trials.
type Side struct {
	Source Source        `json:"source"`
	Run    string        `json:"run,omitempty"` // the id of the stored run
	Sample schema.Sample `json:"sample"`
	trial.Log
}

// Name says which trial it is.
func (s Side) Name() string {
	switch s.Source {
	case Control:
		return fmt.Sprintf("the control's trial %d", s.Sample.Index)
	case Stored:
		return fmt.Sprintf("trial %d of run %s", s.Sample.Index, s.Run)
	}
	return fmt.Sprintf("trial %d", s.Sample.Index)
}

// A Pair is two trials of a task. Where trials have scores, Failing can be a pass with a lower one.
type Pair struct {
	TaskID  string `json:"task_id"`
	Failing Side   `json:"failing"`
	Passing Side   `json:"passing"`
	Steps   []Step `json:"steps"`
	Parting int    `json:"parting"` // the index of the step at which they part; -1 if there is none
}

// A Run is the trials of a run, and their logs.
type Run struct {
	ID      string
	Report  *schema.Report
	Records trial.Records // nil if they were not kept
}

// A Want asks for a task's pair. The trial that it names is preferred, if that did not err.
type Want struct {
	TaskID string
	Trial  *int
}

// Find returns a pair for each of the wanted tasks that has one, in order. earlier may be nil.
func Find(wants []Want, run Run, earlier iter.Seq[Run]) ([]Pair, error) {
	pairs := choose(wants, run.Report)
	if err := fill(pairs, run); err != nil {
		return nil, err
	}
	if earlier != nil && slices.ContainsFunc(pairs, Pair.lacksPass) {
		lookBack(pairs, run.Report, earlier)
	}
	pairs = slices.DeleteFunc(pairs, Pair.lacksPass)
	for i := range pairs {
		p := &pairs[i]
		p.Steps, p.Parting = Align(p.Failing.Log, p.Passing.Log)
	}
	return pairs, nil
}

// Needed returns a test of whether Find would read a record of the run.
func Needed(wants []Want, report *schema.Report) func(trial.Record) bool {
	indices := map[string][]int{}
	for _, p := range choose(wants, report) {
		indices[p.TaskID] = append(indices[p.TaskID], p.Failing.Sample.Index)
		if !p.lacksPass() {
			indices[p.TaskID] = append(indices[p.TaskID], p.Passing.Sample.Index)
		}
	}
	return func(r trial.Record) bool { return slices.Contains(indices[r.TaskID], r.Sample.Index) }
}

func (p Pair) lacksPass() bool { return p.Passing.Source == "" }

// lookBack gives the pairs that lack a pass the first that an earlier run has of the same task.
func lookBack(pairs []Pair, report *schema.Report, earlier iter.Seq[Run]) {
	for run := range earlier {
		for i := range pairs {
			p, then := &pairs[i], run.Report.Task(pairs[i].TaskID)
			if !p.lacksPass() || then == nil || then.Digest != report.Task(p.TaskID).Digest {
				continue
			}
			if better := outdo(p.Failing.Sample, then.Attempts()); better != nil {
				p.Passing = side(Stored, *better)
				p.Passing.Run = run.ID
			}
		}
		_ = fill(pairs, run) // where its journal is damaged, the report's details stand in
		if !slices.ContainsFunc(pairs, Pair.lacksPass) {
			return
		}
	}
}

// fill gives their logs to the sides that come from a run. The pairs' own run has no ID.
func fill(pairs []Pair, run Run) error {
	sides := map[string][]*Side{}
	for i := range pairs {
		for _, s := range []*Side{&pairs[i].Failing, &pairs[i].Passing} {
			if s.Source != "" && s.Run == run.ID {
				sides[pairs[i].TaskID] = append(sides[pairs[i].TaskID], s)
			}
		}
	}
	if run.Records == nil || len(sides) == 0 {
		return nil
	}
	return run.Records(func(r trial.Record) {
		for _, s := range sides[r.TaskID] {
			switch {
			case s.Sample.Index != r.Sample.Index:
			case s.Source != Control:
				s.Log = r.Log
			case r.Control != nil:
				s.Log = r.Control.Log
			}
		}
	})
}
