package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
	"evalgate/schema"
)

func newEngine(t rapid.TB, suite *schema.Suite, slots int) *Engine {
	e, err := New(suite, sandbox.None{}, slots)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// run runs jobs on an engine of their own, with two retries.
func run(ctx context.Context, t rapid.TB, slots int, jobs []*Job, o Options) error {
	e := newEngine(t, &schema.Suite{Retries: 2}, slots)
	defer e.Close()
	return e.Run(ctx, jobs, o)
}

// scriptedJobs returns n jobs whose trials cost 1, and pass, fail or err as play returns 'p', 'f' or 'e'.
func scriptedJobs(n, trials int, play func(ctx context.Context, task, index int) byte) []*Job {
	jobs := make([]*Job, n)
	for i := range jobs {
		c := Scripted("test", func(*schema.Task) Patch { return Patch{Write: fileset.Set{"f": {Data: []byte("ok")}}} })
		solve := c.attempt
		c.attempt = func(ctx context.Context, t *trial) (a attempt, err error) {
			switch play(ctx, i, t.index) {
			case 'p':
				a, err = solve(ctx, t)
			case 'e':
				err = errors.New("down")
			}
			a.Cost = new(1.0)
			return a, err
		}
		verifier := schema.Verifier{Kind: "file_equals", Config: []byte(`{"path":"f","content":"ok"}`)}
		jobs[i] = &Job{Task: &schema.Task{ID: fmt.Sprint(i), Verifiers: []schema.Verifier{verifier}}, Candidate: c, More: Fixed(trials)}
	}
	return jobs
}

func always(outcome byte) func(context.Context, int, int) byte {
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
		play := func(_ context.Context, task, index int) byte {
			if _, again := ran.LoadOrStore([2]int{task, index}, true); again {
				t.Errorf("%v: task %d ran trial %d twice", scripts, task, index)
			}
			return scripts[task][index%len(scripts[task])]
		}
		serial := scriptedJobs(len(scripts), 2, play)
		if err := run(t.Context(), rt, 1, serial, Options{}); err != nil {
			rt.Fatal(err)
		}
		ran.Clear()
		journal, planned := map[string]schema.Sample{}, 0
		slots := rapid.IntRange(2, 4).Draw(rt, "slots")
		_ = run(t.Context(), rt, slots, scriptedJobs(len(scripts), 2, play), Options{
			Budget: NewBudget(schema.Budget{Trials: rapid.IntRange(1, 8).Draw(rt, "budget")}),
			Finished: func(_ *Job, r Record) error {
				journal[fmt.Sprint(r.TaskID, "/", r.Sample.Index)] = r.Sample
				return nil
			},
		})
		resumed := scriptedJobs(len(scripts), 2, play)
		err := run(t.Context(), rt, slots, resumed, Options{
			Replay: func(id string, index int) (schema.Sample, bool) {
				s, ok := journal[fmt.Sprint(id, "/", index)]
				return s, ok
			},
			Planned:  func(n int) { planned += n },
			Finished: func(*Job, Record) error { planned--; return nil },
		})
		if got, want := outcomes(resumed), outcomes(serial); got != want || err != nil || planned != 0 {
			rt.Fatalf("attempts %s, error %v, %d planned and not run; want %s", got, err, planned, want)
		}
	})
}

func TestRetriesAreBoundedAndAnOutageStopsTheRun(t *testing.T) {
	jobs := scriptedJobs(8, 1, always('e'))
	err := run(t.Context(), t, 1, jobs, Options{})
	begun := strings.Count(outcomes(jobs), "0e1e2e|")
	if begun < outageJobs || begun == len(jobs) {
		t.Fatalf("attempts %s; want the run to stop after about %d tasks", outcomes(jobs), outageJobs)
	}
	wantRun(t, jobs, err, strings.Repeat("0e1e2e|", begun)+strings.Repeat("|", 8-begun), "the last error: down")
}

func TestRunGoesOnWhenAnOutageEnds(t *testing.T) {
	jobs := scriptedJobs(8, 1, func(_ context.Context, _, index int) byte { return "ep"[index] })
	err := run(t.Context(), t, 3, jobs, Options{})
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
			jobs := scriptedJobs(2, 2, func(ctx context.Context, _, _ int) byte {
				select {
				case <-time.After(time.Minute):
					return 'p'
				case <-ctx.Done():
					return 'e'
				}
			})
			err := run(t.Context(), t, 1, jobs, Options{Budget: NewBudget(c.limits)})
			wantRun(t, jobs, err, c.want, c.err)
		})
	}
}

func TestNoTrialStartsAfterAStop(t *testing.T) {
	var started atomic.Int32
	jobs := scriptedJobs(3, 2, func(context.Context, int, int) byte { started.Add(1); return 'f' })
	err := run(t.Context(), t, 1, jobs, Options{Done: func(*Job) error { return errors.New("enough") }})
	wantRun(t, jobs, err, "0f1f|||", "enough")
	if n := started.Load(); n != 2 {
		t.Errorf("%d trials started; want 2", n)
	}
}

func TestACancelledTrialIsDroppedAndItsNumberNotReused(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	jobs := scriptedJobs(1, 2, func(_ context.Context, _, index int) byte {
		if index == 1 {
			cancel(ErrInterrupted)
			return 'e'
		}
		return 'p'
	})
	err := run(ctx, t, 1, jobs, Options{})
	wantRun(t, jobs, err, "0p|", "interrupted")
	err = run(t.Context(), t, 1, jobs, Options{})
	wantRun(t, jobs, err, "0p2p|", "<nil>")
}

func TestCloseRemovesTemporaryFiles(t *testing.T) {
	e := newEngine(t, &schema.Suite{}, 2)
	if err := errors.Join(e.Run(t.Context(), scriptedJobs(2, 2, always('p')), Options{}), e.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(e.dir); err == nil {
		t.Errorf("%s is still there", e.dir)
	}
}
