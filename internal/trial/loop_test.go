package trial

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"evalgate/gate"
	"evalgate/schema"
)

// A play returns 'p', 'f' or 'e' for a trial that passes, fails or errs.
type play func(ctx context.Context, task, index int) byte

func keyOf(q Request) Key { return Key{Agent: q.Task.ID, Judge: "first"} }

// source makes so many trials at once. Each costs 1.
func (p play) source(slots int) Source {
	return Answer{AtOnce: slots, Make: func(ctx context.Context, q Request) (Record, error) {
		task, _ := strconv.Atoi(q.Task.ID)
		outcome := p(ctx, task, q.Index)
		r := Record{TaskID: q.Task.ID, Stamp: Stamp{Key: keyOf(q)}}
		r.Sample = schema.Sample{
			Index: q.Index, Passed: outcome == 'p', Error: outcome == 'e', Detail: "down", Cost: new(1.0),
		}
		if r.Sample.Error {
			return r, context.Cause(ctx)
		}
		return r, nil
	}}
}

// run runs jobs with two retries.
func run(ctx context.Context, from Source, jobs []*Job, o Options) error {
	o.Retries = 2
	return Run(ctx, from, jobs, o)
}

func newJobs(n, trials int) []*Job {
	jobs := make([]*Job, n)
	for i := range jobs {
		jobs[i] = &Job{Task: &schema.Task{ID: fmt.Sprint(i)}, More: Fixed(trials)}
	}
	return jobs
}

func always(outcome byte) play {
	return func(context.Context, int, int) byte { return outcome }
}

// outcomes writes each attempt as its number and outcome, and ends each job with a bar.
func outcomes(jobs []*Job) string {
	var b strings.Builder
	for _, job := range jobs {
		for _, s := range job.Attempts {
			outcome := 'f'
			if s.Error {
				outcome = 'e'
			} else if s.Passed {
				outcome = 'p'
			}
			fmt.Fprintf(&b, "%d%c", s.Index, outcome)
		}
		b.WriteByte('|')
	}
	return b.String()
}

func wantRun(t *testing.T, jobs []*Job, err error, want, wantErr string) {
	t.Helper()
	if got := outcomes(jobs); got != want || !strings.Contains(fmt.Sprint(err), wantErr) {
		t.Errorf("attempts %s, error %v; want %s, %s", got, err, want, wantErr)
	}
}

func TestAttemptsDependOnNeitherSlotsNorAResume(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		scripts := rapid.SliceOfN(rapid.StringMatching(`[pfe]{0,2}[pf]`), 1, 3).Draw(rt, "scripts")
		var ran sync.Map
		var p play = func(_ context.Context, task, index int) byte {
			if _, again := ran.LoadOrStore([2]int{task, index}, true); again {
				t.Errorf("%v: task %d ran trial %d twice", scripts, task, index)
			}
			return scripts[task][index%len(scripts[task])]
		}
		serial := newJobs(len(scripts), 2)
		if err := run(t.Context(), p.source(1), serial, Options{}); err != nil {
			rt.Fatal(err)
		}
		ran.Clear()
		shelf, planned := &Shelf{}, 0
		slots := rapid.IntRange(2, 4).Draw(rt, "slots")
		budget := NewBudget(schema.Budget{Trials: rapid.IntRange(1, 8).Draw(rt, "budget")})
		_ = run(t.Context(), budget.Limit(p.source(slots), true), newJobs(len(scripts), 2), Options{
			Finished: func(_ *Job, r Record) error {
				r.Replayed = true
				shelf.Put(r)
				return nil
			},
		})
		resumed := newJobs(len(scripts), 2)
		err := run(t.Context(), shelf.Before(p.source(slots), keyOf), resumed, Options{
			Planned:  func(n int) { planned += n },
			Finished: func(*Job, Record) error { planned--; return nil },
		})
		if got, want := outcomes(resumed), outcomes(serial); got != want || err != nil || planned != 0 {
			rt.Fatalf("attempts %s, error %v, %d planned and not run; want %s", got, err, planned, want)
		}
	})
}

func TestRetriesAreBoundedAndAnOutageStopsTheRun(t *testing.T) {
	jobs := newJobs(8, 1)
	err := run(t.Context(), always('e').source(1), jobs, Options{})
	begun := strings.Count(outcomes(jobs), "0e1e2e|")
	if begun < outageJobs || begun == len(jobs) {
		t.Fatalf("attempts %s; want the run to stop after about %d tasks", outcomes(jobs), outageJobs)
	}
	wantRun(t, jobs, err, strings.Repeat("0e1e2e|", begun)+strings.Repeat("|", 8-begun), "the last error: down")
}

func TestRunGoesOnWhenAnOutageEnds(t *testing.T) {
	jobs, p := newJobs(8, 1), play(func(_ context.Context, _, index int) byte { return "ep"[index] })
	err := run(t.Context(), p.source(3), jobs, Options{})
	wantRun(t, jobs, err, strings.Repeat("0e1p|", 8), "<nil>")
}

func TestBudgets(t *testing.T) {
	for _, c := range []struct {
		limits    schema.Budget
		want, err string
	}{
		{schema.Budget{Trials: 3}, "0p1p|0p|", "budget.trials of 3"},
		{schema.Budget{Trials: 4}, "0p1p|0p1p|", "<nil>"},
		{schema.Budget{Cost: 2}, "0p1p||", "budget.cost of 2"},
		{schema.Budget{Time: schema.Duration{Duration: 90 * time.Second}}, "0p||", "budget.time of 1m30s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			jobs, p := newJobs(2, 2), play(func(ctx context.Context, _, _ int) byte {
				select {
				case <-time.After(time.Minute):
					return 'p'
				case <-ctx.Done():
					return 'e'
				}
			})
			err := run(t.Context(), NewBudget(c.limits).Limit(p.source(1), true), jobs, Options{})
			wantRun(t, jobs, err, c.want, c.err)
		})
	}
}

func TestNoTrialStartsAfterAStop(t *testing.T) {
	var started atomic.Int32
	jobs, p := newJobs(3, 2), play(func(context.Context, int, int) byte { started.Add(1); return 'f' })
	err := run(t.Context(), p.source(1), jobs, Options{Done: func(*Job) error { return errors.New("enough") }})
	wantRun(t, jobs, err, "0f1f|||", "enough")
	if n := started.Load(); n != 2 {
		t.Errorf("%d trials started; want 2", n)
	}
}

func TestACancelledTrialIsDroppedAndItsNumberNotReused(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	jobs, p := newJobs(1, 2), play(func(_ context.Context, _, index int) byte {
		if index == 1 {
			cancel(ErrInterrupted)
			return 'e'
		}
		return 'p'
	})
	err := run(ctx, p.source(1), jobs, Options{})
	wantRun(t, jobs, err, "0p|", "interrupted")
	err = run(t.Context(), p.source(1), jobs, Options{})
	wantRun(t, jobs, err, "0p2p|", "<nil>")
}

func TestOnlyAnOutageIsDroppedFromAShelf(t *testing.T) {
	shelf := &Shelf{}
	for index, outcome := range "epee" {
		r := Record{TaskID: "0", Replayed: true}
		r.Sample = schema.Sample{Index: index, Passed: outcome == 'p', Error: outcome == 'e'}
		r.Key = keyOf(Request{Job: &Job{Task: &schema.Task{ID: "0"}}})
		shelf.Put(r)
	}
	shelf.DropOutage("0")
	jobs := newJobs(1, 2)
	err := run(t.Context(), shelf.Before(always('f').source(1), keyOf), jobs, Options{})
	wantRun(t, jobs, err, "0e1p2f|", "<nil>")
}

// batches is a source that takes all that is wanted at once, and notes how much that was.
type batches struct {
	Source
	sizes []int
}

func (b *batches) Room() Room { return Rounds }

func (b *batches) Run(ctx context.Context, batch []Request, emit Emit) error {
	b.sizes = append(b.sizes, len(batch))
	return b.Source.Run(ctx, batch, emit)
}

func TestCollectAsksInRounds(t *testing.T) {
	tasks := []*schema.Task{{ID: "1"}, {ID: "0"}}
	want := Collection{Tasks: tasks, Plan: gate.Twice{Fixed: func(string) int { return 3 }}}
	source := &batches{Source: always('p').source(1)}
	report, err := Collect(t.Context(), source, want)
	if err != nil || !slices.Equal(source.sizes, []int{6, 6}) || len(report.Task("0").Samples) != 6 {
		t.Errorf("calls of %v gave %+v, %v; want two of 6", source.sizes, report.Tasks, err)
	}
	report, err = Collect(t.Context(), Nothing, want)
	if err == nil || report.Incomplete == "" {
		t.Errorf("a source with no trials gave %+v, %v; want an incomplete report", report, err)
	}
}

// The properties are seeded, unless -rapid.seed gives another seed.
func init() { _ = flag.Set("rapid.seed", "1") }
