package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"evalgate/gate"
	"evalgate/internal/store"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/internal/versus"
	"evalgate/schema"
)

// A Result is what a command came to. Any field may be nil.
type Result struct {
	Report   *schema.Report
	Decision *gate.Decision
	Run      *store.Run    // where the trials' logs are
	CutShort *gate.Finding // for a run with no decision: why it is incomplete, and how to go on
}

// Records returns the logs of the result's trials; nil if they were not kept.
func (r Result) Records() trial.Records {
	if r.Run == nil {
		return nil
	}
	return r.Run.Records
}

// Others returns the candidate's other stored runs, newest first; nil if the result is not stored.
func (r Result) Others() iter.Seq[versus.Run] {
	if r.Run == nil {
		return nil
	}
	return r.Run.Others()
}

// A Filter selects tasks. The zero value selects all.
type Filter struct {
	Tasks []string // ids or globs; a task must match one
	Tags  []string // a task must have one
}

// Select returns the tasks that the filter selects. A pattern or a tag that
// selects nothing is an error, since it is most likely misspelt.
func (f Filter) Select(tasks []*schema.Task) ([]*schema.Task, error) {
	var ids, tags []string
	for _, t := range tasks {
		ids, tags = append(ids, t.ID), append(tags, t.Tags...)
	}
	for _, pattern := range f.Tasks {
		if !slices.ContainsFunc(ids, func(id string) bool { return matches(pattern, id) }) {
			return nil, fmt.Errorf("--task %q matches no task%s", pattern, text.Suggest(pattern, ids))
		}
	}
	for _, tag := range f.Tags {
		if !slices.Contains(tags, tag) {
			return nil, fmt.Errorf("--tag %q is on no task%s", tag, text.Suggest(tag, tags))
		}
	}
	selected := slices.DeleteFunc(slices.Clone(tasks), func(t *schema.Task) bool {
		return f.Tasks != nil && !slices.ContainsFunc(f.Tasks, func(p string) bool { return matches(p, t.ID) }) ||
			f.Tags != nil && !slices.ContainsFunc(f.Tags, func(tag string) bool { return slices.Contains(t.Tags, tag) })
	})
	if len(selected) == 0 && f.Tags != nil {
		return nil, errors.New("no task matches both --task and --tag; drop one of them")
	}
	return selected, nil
}

// matches reports whether id is pattern or fits it. An id is not a path, so * crosses a slash.
func matches(pattern, id string) bool {
	flat := strings.NewReplacer("/", "\x00")
	ok, _ := doublestar.Match(flat.Replace(pattern), flat.Replace(id))
	return ok || pattern == id
}

// RunOptions tune Run. Zero values leave the suite's settings alone.
type RunOptions struct {
	Filter
	Trials int
	K      int // the k of the pass figures
}

// tasks returns the tasks to run, if their trials are within the limit.
func (o RunOptions) tasks(suite *schema.Suite) ([]*schema.Task, error) {
	tasks, err := o.Select(suite.Tasks)
	return tasks, cmp.Or(err, suite.CheckTrials(tasks, o.Trials))
}

func (o RunOptions) plan(suite *schema.Suite) gate.Fixed {
	return func(id string) int { return cmp.Or(o.Trials, suite.Planned(suite.Task(id))) }
}

// Run runs the planned trials and reports them.
func (c Config) Run(ctx context.Context, o RunOptions) (Result, error) {
	c, err := c.enrol(ctx, c.needFor(o.Filter))
	if err != nil {
		return Result{}, err
	}
	tasks, err := o.tasks(c.Suite)
	if err != nil {
		return Result{}, err
	}
	for _, t := range tasks {
		if n := o.plan(c.Suite)(t.ID); o.K > n {
			return Result{}, fmt.Errorf("--k %d is more than the %s of task %q; lower it, or raise --trials", o.K, text.Count(n, "trial"), t.ID)
		}
	}
	r, err := c.open(ctx, "run", tasks, o.plan(c.Suite))
	if err != nil {
		return Result{}, err
	}
	defer r.close()
	r.timings = c.latest()
	report, stopped := r.collect(ctx, trial.Collection{})
	report.Summarize(o.K)
	result := Result{Report: report}
	if stopped != nil {
		result.CutShort = new(r.incomplete(report))
	}
	return r.save(result, stopped == nil), nil
}
