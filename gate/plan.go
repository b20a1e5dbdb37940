package gate

import "evalgate/schema"

// A Batch is some further trials of a task.
type Batch struct {
	Trials int
	Paired bool // each is made beside one of the control's
}

// Judged counts the attempts of the batch's kind that were judged.
func (b Batch) Judged(attempts []schema.Sample) int {
	if b.Paired {
		return observe(attempts, false).pairs().Change.Trials
	}
	return Count(attempts).Trials
}

// A Plan says which trials a run needs, and how they are filed. Its answers
// depend on the trials alone, so a run that is replayed takes the same course.
type Plan interface {
	// Planned returns the trials that a task gets whatever their results.
	Planned(id string) int
	// More returns how many further trials a task needs, given all of its attempts
	// in trial order. It is asked only once those that it last asked for have ended.
	More(id string, attempts []schema.Sample) Batch
	// Round returns how many further trials the run as a whole needs of each task,
	// once More asks for none.
	Round(run *schema.Report) map[string]Batch
	// File puts a task's attempts in its result.
	File(result *schema.TaskResult, attempts []schema.Sample)
}

// Fixed is the plan that gives each task so many judged trials.
type Fixed func(id string) int

// Planned implements Plan.
func (f Fixed) Planned(id string) int { return f(id) }

// More implements Plan.
func (f Fixed) More(id string, attempts []schema.Sample) Batch {
	return Batch{Trials: max(f(id)-Count(attempts).Trials, 0)}
}

// Round implements Plan.
func (f Fixed) Round(*schema.Report) map[string]Batch { return nil }

// File implements Plan.
func (f Fixed) File(result *schema.TaskResult, attempts []schema.Sample) {
	result.Planned = f(result.TaskID)
	result.Record(attempts, result.Planned)
}

// TaskByTask is a plan less its rounds, for trials of a few tasks that do not stand for the suite.
type TaskByTask struct{ Plan }

// Round implements Plan.
func (TaskByTask) Round(*schema.Report) map[string]Batch { return nil }
