package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseref"
	"evalgate/internal/blame"
	"evalgate/internal/control"
	"evalgate/internal/harness"
	"evalgate/internal/progress"
	"evalgate/internal/runner"
	"evalgate/internal/stage"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// scoreMargin is how far under the baseline's low scores one must be to count as a failure.
const scoreMargin = 0.025

// readBaseline notes how the task did in the base's baseline, if that has it.
func (b *bisection) readBaseline(base *baseref.Ref) {
	if base.Baseline == nil || base.Baseline.Task(b.Task) == nil {
		return
	}
	samples := base.Baseline.Task(b.Task).Samples
	passes := slices.DeleteFunc(slices.Clone(samples), func(s schema.Sample) bool { return !s.Passed })
	if scores, scored := schema.Scores(passes); scored {
		slices.Sort(scores)
		b.bar = scores[len(scores)/10] - scoreMargin
	}
	b.usual.Trials = len(samples)
	for _, s := range samples {
		if b.wentWell(s) {
			b.usual.Passes++
		}
	}
}

func (b *bisection) wentWell(s schema.Sample) bool { return s.Passed && s.Worth() >= b.bar }

// A version is one agent, ready to run, with its trials so far.
type version struct {
	runner.Config
	staged *stage.Stage // nil if it is the work tree's
	trials *schema.Report
	judged int
}

// build returns the version that a ref has. Its error says why that cannot be run.
func (b *bisection) build(ctx context.Context, ref *baseref.Ref) (*version, error) {
	v := &version{Config: b.Config}
	v.Progress = progress.Reporter{Out: io.Discard}
	found, err := control.Find(ctx, ref, b.Suite, b.Candidate)
	if err != nil || found.Identical {
		return v, err
	}
	v.staged, err = found.Stage(ctx)
	if err == nil {
		v.Suite, v.Candidate = v.staged.Suite, v.staged.Spec
	}
	return v, err
}

func (b *bisection) removeVersions() {
	for _, v := range b.versions {
		if v.staged != nil {
			v.staged.Remove()
		}
	}
}

// try makes one more trial of the agent that a ref has, unless the stored bisection has it.
func (b *bisection) try(ctx context.Context, label string, ref *baseref.Ref) (bool, error) {
	name := fmt.Sprintf("bisect %q %s %s %s", b.Task, b.task.Digest, ref.Commit, harness.Settings(b.Suite, ref.Candidate))
	v := b.versions[name]
	if v == nil {
		built, err := b.build(ctx, ref)
		if err != nil {
			return false, b.skip(label, err)
		}
		v, b.versions[name] = built, built
	}
	want := trial.Collection{Tasks: []*schema.Task{b.task}, From: v.trials}
	want.Plan = gate.Fixed(func(string) int { return v.judged + 1 })
	result, stopped, err := v.Take(ctx, runner.Step{Name: name, Collection: want})
	_, erred := errors.AsType[trial.Short](stopped)
	switch {
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case err != nil && v.staged == nil:
		return false, setupError{err}
	case err != nil || erred:
		return false, b.skip(label, cmp.Or(err, stopped))
	case stopped != nil:
		return false, stopped
	}
	v.trials = result.Report
	sample := v.trials.Tasks[0].Samples[v.judged]
	v.judged++
	b.Progress.Noticef("%s: %s", label, map[bool]string{true: "good", false: "bad"}[b.wentWell(sample)])
	return b.wentWell(sample), nil
}

// skip notes why a version cannot be tried.
func (b *bisection) skip(label string, why error) error {
	b.Untested = cmp.Or(b.Untested, label+": "+why.Error())
	b.Progress.Noticef("%s cannot be tried: %v", label, why)
	return blame.ErrUntestable
}
