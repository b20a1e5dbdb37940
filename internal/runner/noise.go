package runner

import (
	"cmp"
	"context"
	"slices"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/schema"
)

// Noise runs the suite twice, unchanged, and compares the two passes. They are
// stored as one run, so that no trial number is repeated.
func (c Config) Noise(ctx context.Context, o RunOptions, limit float64) (*gate.Noise, error) {
	tasks, err := o.tasks(c.Suite)
	if err != nil {
		return nil, err
	}
	r, err := c.open(ctx, "noise", tasks)
	if err != nil {
		return nil, err
	}
	defer r.close()
	planned := func(id string) int { return cmp.Or(o.Trials, c.Suite.Planned(c.Suite.Task(id))) }
	earlier := map[string]int{} // attempts made before this pass
	jobs := r.newJobs(tasks, func(id string, attempts []schema.Sample) int {
		return harness.Fixed(planned(id))(attempts[earlier[id]:])
	})
	var passes [2]*schema.Report
	var stopped error
	for i := range passes {
		for _, job := range jobs {
			earlier[job.Task.ID] = len(job.Attempts)
		}
		if stopped == nil {
			stopped = cmp.Or(r.runJobs(ctx, jobs, nil), unfinished(jobs))
		}
		passes[i] = r.report(jobs, stopped, 0, func(result *schema.TaskResult, attempts []schema.Sample) {
			own := slices.Clone(attempts[earlier[result.TaskID]:])
			for j := range own {
				own[j].Index -= earlier[result.TaskID]
			}
			result.Planned = planned(result.TaskID)
			result.Record(own, result.Planned)
		})
	}
	r.save(Result{Report: r.report(jobs, stopped, 0, func(result *schema.TaskResult, attempts []schema.Sample) {
		result.Planned = len(passes) * planned(result.TaskID)
		result.Record(attempts, result.Planned)
	})}, stopped == nil)
	return gate.MeasureNoise(passes[0], passes[1], limit), nil
}
