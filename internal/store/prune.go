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

// prune removes old runs. One that can be resumed stays, and counts towards no limit.
func (s Store) prune() {
	var total int64
	for i, r := range slices.DeleteFunc(s.runs(), (*Run).resumable) {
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
