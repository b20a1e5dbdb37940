package runner

import (
	"cmp"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/schema"
)

// A Recorder drives the trials of a new baseline. A task that then looks worse
// than in the one before is rerun as the gate would, so that no fall slips in unproven.
type Recorder struct {
	plan *gate.BaselinePlan
	gate *gate.Gate     // nil if there is no baseline before
	kept map[string]int // how many attempts make the baseline, once they are made
}

// NewRecorder returns a recorder for one run. g may be nil.
func NewRecorder(plan *gate.BaselinePlan, g *gate.Gate) *Recorder {
	return &Recorder{plan, g, map[string]int{}}
}

// More returns how many further trials a task needs.
func (r *Recorder) More(t *schema.Task, attempts []schema.Sample) int {
	if r.kept[t.ID] == 0 {
		if n := r.plan.More(t.ID, attempts); n > 0 {
			return n
		}
		r.kept[t.ID] = len(attempts)
	}
	if r.gate == nil || !r.gate.Guards(t.ID) {
		return 0
	}
	return r.gate.More(t.ID, attempts)
}

// Whole files all of a job's trials, for the gate to judge.
func (r *Recorder) Whole(result *schema.TaskResult, job *harness.Job) {
	result.Planned = r.plan.Planned(job.Task.ID)
	result.Record(job.Attempts, result.Planned)
}

// Baseline files those that make the baseline.
func (r *Recorder) Baseline(result *schema.TaskResult, job *harness.Job) {
	r.plan.Record(result, job.Attempts[:cmp.Or(r.kept[job.Task.ID], len(job.Attempts))])
}
