package store

import (
	"errors"
	"os"
	"slices"
	"time"
)

// The oldest runs are removed once there are more, or they hold more, than this.
const (
	maxRuns  = 50
	maxBytes = 512 << 20
)

// resumeAge is how long after its last trial a run can be resumed.
const resumeAge = 30 * 24 * time.Hour

// resumable reports whether the run has trials to go on from.
func (r *Run) resumable() bool {
	info, err := os.Stat(r.path(journalFile))
	return err == nil && info.Size() > 0 && time.Since(info.ModTime()) < resumeAge && !r.has(finishedFile)
}

// Recording is the command of a run that records a baseline.
const Recording = "baseline update"

// prune removes old runs. Some stay, and count towards no limit: those that can be resumed,
// and each candidate's last recording, whose passes are held against later failures.
func (s Store) prune() {
	recorded := map[string]bool{}
	stays := func(r *Run) bool {
		h, _ := r.header()
		if h.Command == Recording && r.has(reportFile) && !recorded[h.Candidate] {
			recorded[h.Candidate] = true
			return true
		}
		return r.resumable()
	}
	var total int64
	for i, r := range slices.DeleteFunc(s.runs(), stays) {
		entries, _ := os.ReadDir(r.dir)
		for _, e := range entries {
			if info, err := e.Info(); err == nil {
				total += info.Size()
			}
		}
		// The run before this one stays whatever its size.
		if (i >= maxRuns || i > 1 && total > maxBytes) && r.acquire() == nil {
			_ = errors.Join(os.RemoveAll(r.dir), r.lock.Close()) // the next run tries again
		}
	}
}
