package runner

import (
	"context"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/internal/trial"
)

// Noise runs the suite twice, unchanged, and compares the two passes. They are
// stored as one run, so that no trial number is repeated.
func (c Config) Noise(ctx context.Context, o RunOptions, limit float64) (*gate.Noise, error) {
	c, err := c.enrol(ctx, c.needFor(o.Filter))
	if err != nil {
		return nil, err
	}
	tasks, err := o.tasks(c.Suite)
	if err != nil {
		return nil, err
	}
	plan := gate.Twice{Fixed: o.plan(c.Suite)}
	r, err := c.open(ctx, "noise", tasks, plan)
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.timings = c.latest()
	report, stopped := r.collect(ctx, trial.Collection{})
	r.save(Result{Report: report}, stopped == nil)
	first, second := plan.Halves(report)
	noise := gate.MeasureNoise(first, second, limit)
	if stopped != nil {
		noise.Next = r.goOn()
	}
	wording.Noise(noise, c.Typed)
	return noise, nil
}
