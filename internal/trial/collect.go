package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/schema"
)

// A Collection is the trials that a plan wants of some tasks.
type Collection struct {
	Options
	Plan  gate.Plan
	Tasks []*schema.Task // in the order to run them
	// Unreliable, which may be nil, picks the tasks whose errors leave no run incomplete.
	Unreliable func(*schema.Task) bool
	// From, which may be nil, has the attempts to go on from.
	From *schema.Report
}

// Collect gets every trial that the plan wants from a source, and files them.
// If any are missing, the error says why, and so does the report. Its figures are not yet summarized.
func Collect(ctx context.Context, from Source, c Collection) (*schema.Report, error) {
	floors := map[string]gate.Batch{} // what the last round asked for, with the trials before it
	jobs := make([]*Job, len(c.Tasks))
	for i, task := range c.Tasks {
		jobs[i] = &Job{Task: task, Unreliable: c.Unreliable != nil && c.Unreliable(task)}
		jobs[i].More = func(attempts []schema.Sample) gate.Batch {
			if batch := lacking(floors[task.ID], attempts); batch.Trials > 0 {
				return batch
			}
			return c.Plan.More(task.ID, attempts)
		}
		if c.From != nil && c.From.Task(task.ID) != nil {
			jobs[i].Attempts = slices.Clone(c.From.Task(task.ID).Attempts())
		}
	}
	for wanted := jobs; ; {
		stopped := Run(ctx, from, wanted, c.Options)
		report := c.file(jobs)
		if err := shortfall(jobs); err != nil {
			return incomplete(report, cmp.Or(stopped, err))
		}
		round := c.Plan.Round(report)
		wanted = nil
		for _, job := range jobs {
			if batch := round[job.Task.ID]; batch.Trials > 0 && job.More(job.Attempts).Trials == 0 {
				batch.Trials += batch.Judged(job.Attempts)
				floors[job.Task.ID] = batch
				wanted = append(wanted, job)
			}
		}
		switch {
		case wanted == nil:
			return report, nil // whatever stopped it came after the last trial
		case stopped != nil:
			return incomplete(report, stopped)
		}
	}
}

// Fixed returns the More of a job that wants n judged trials.
func Fixed(n int) func([]schema.Sample) gate.Batch {
	return func(attempts []schema.Sample) gate.Batch { return lacking(gate.Batch{Trials: n}, attempts) }
}

// lacking returns what attempts lack of so many judged trials in all.
func lacking(want gate.Batch, attempts []schema.Sample) gate.Batch {
	want.Trials = max(want.Trials-want.Judged(attempts), 0)
	return want
}

func (c Collection) file(jobs []*Job) *schema.Report {
	report := &schema.Report{Tasks: make([]schema.TaskResult, len(jobs))}
	for i, job := range jobs {
		report.Tasks[i] = schema.TaskResult{TaskID: job.Task.ID, Digest: job.Task.Digest, Tags: job.Task.Tags}
		c.Plan.File(&report.Tasks[i], job.Attempts)
	}
	slices.SortFunc(report.Tasks, func(a, b schema.TaskResult) int { return cmp.Compare(a.TaskID, b.TaskID) })
	return report
}

func incomplete(report *schema.Report, why error) (*schema.Report, error) {
	report.Incomplete = why.Error()
	return report, why
}

// Short is the error of a run that nothing stopped, and whose tasks lack trials all the same.
type Short struct{ error }

// shortfall returns an error if any job lacks trials.
func shortfall(jobs []*Job) error {
	var short []*Job
	for _, job := range jobs {
		if !job.Unreliable && job.More(job.Attempts).Trials > 0 {
			short = append(short, job)
		}
	}
	if short == nil {
		return nil
	}
	cause := "a trial is missing"
	for _, s := range short[0].Attempts {
		for _, side := range s.Sides() {
			if side.Error {
				cause = text.FirstLine(side.Detail)
			}
		}
	}
	return Short{fmt.Errorf("errors left %s short of trials; in %q: %s",
		text.Count(len(short), "task"), short[0].Task.ID, cause)}
}
