package store

import (
	"iter"

	"evalgate/internal/versus"
)

// Others returns the other runs of a run's candidate that have a report, newest first.
func (r *Run) Others() iter.Seq[versus.Run] {
	return func(yield func(versus.Run) bool) {
		own, _ := r.header()
		for _, other := range r.store.runs() {
			h, _ := other.header()
			if other.ID == r.ID || h.Candidate != own.Candidate {
				continue
			}
			report, _, _ := other.Load() // one that cannot be read has nothing to give
			if report != nil && !yield(versus.Run{ID: other.ID, Report: report, Records: other.Records}) {
				return
			}
		}
	}
}
