package store

import (
	"bytes"
	"os"
	"time"

	"evalgate/gate"
)

// A State is how far a run has got.
type State string

// The states.
const (
	Running   State = "running"
	Resumable State = "resumable"
	Ended     State = "ended"
)

// A Summary is what a list of runs says of one.
type Summary struct {
	ID        string       `json:"id"`
	Command   string       `json:"command"`
	Candidate string       `json:"candidate"`
	StartedAt time.Time    `json:"started_at,omitzero"`
	Trials    int          `json:"trials"`
	State     State        `json:"state"`
	Verdict   gate.Verdict `json:"verdict,omitempty"`
}

// Title is the run's command, with its shard.
func (h Header) Title() string {
	if h.Shard == "" {
		return h.Command
	}
	return h.Command + " --shard " + h.Shard
}

// pairMark opens the control's record in a line of a journal. No text holds it, since quotes are escaped there.
var pairMark = []byte(`"control":{"task_id":`)

// List sums up the stored runs, newest first.
func (s Store) List() []Summary {
	list := []Summary{}
	for _, r := range s.runs() {
		h, ok := r.header()
		if !ok {
			continue
		}
		summary := Summary{ID: r.ID, Command: h.Title(), Candidate: h.Candidate, State: r.state()}
		summary.StartedAt, _ = time.Parse(idLayout, r.ID[:min(len(idLayout), len(r.ID))]) // a renamed run has no time
		journal, _ := os.ReadFile(r.path(journalFile))
		summary.Trials = bytes.Count(journal, []byte("\n")) + bytes.Count(journal, pairMark)
		var decision struct{ Verdict gate.Verdict }
		_ = r.read(decisionFile, &decision) // only a gate has one
		summary.Verdict = decision.Verdict
		list = append(list, summary)
	}
	return list
}

func (r *Run) state() State {
	if r.acquire() != nil {
		return Running
	}
	defer r.lock.Close()
	if r.resumable() {
		return Resumable
	}
	return Ended
}
