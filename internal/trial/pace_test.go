package trial

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"evalgate/schema"
)

// A provider makes trials on a fake clock, and counts them.
type provider struct {
	// serve is told how many are running, this one included. It returns the trial and how long it takes.
	serve func(q Request, running int) (Record, time.Duration)

	mu                  sync.Mutex
	running, peak, made int
	kills               int64
}

func (p *provider) make(_ context.Context, q Request) (Record, error) {
	p.mu.Lock()
	p.running++
	p.made++
	p.peak = max(p.peak, p.running)
	r, took := p.serve(q, p.running)
	p.mu.Unlock()
	time.Sleep(took)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
	r.Sample.Index, r.Sample.LatencyMS, r.Sample.Cost = q.Index, float64(took.Milliseconds()), new(1.0)
	return r, nil
}

// A pacedRun is what came of some tasks' trials.
type pacedRun struct {
	passes, failures, errors int
	remade                   int
	took                     time.Duration
	stopped                  error
}

// run makes three trials of each of so many tasks.
func (p *provider) run(t *testing.T, jobs Jobs, limits schema.Budget, tasks int) (got pacedRun) {
	synctest.Test(t, func(t *testing.T) {
		budget, start, all := NewBudget(limits), time.Now(), newJobs(tasks, 3)
		pace := NewPace(jobs, budget, time.Second, func() int64 {
			p.mu.Lock()
			defer p.mu.Unlock()
			return p.kills
		})
		source := budget.Limit(pace.Over(Answer{AtOnce: jobs.Most, Make: p.make}), true)
		got.stopped = run(t.Context(), source, all, Options{})
		got.took = time.Since(start)
		for _, job := range all {
			passes, judged := schema.Judged(job.Attempts)
			for _, s := range job.Attempts {
				if s.Remade {
					got.remade++
				}
			}
			got.passes += passes
			got.failures += judged - passes
			got.errors += len(job.Attempts) - judged
		}
	})
	return got
}

var (
	byDefault = Jobs{Most: 16, Calm: 2, CallsModel: true}
	chosen    = Jobs{Most: 16, Calm: 2, CallsModel: true, Chosen: true}

	passing   = Record{Sample: schema.Sample{Passed: true, Edits: 1}}
	wrong     = Record{Sample: schema.Sample{Edits: 1}}
	timedOut  = Record{Sample: schema.Sample{TimedOut: true}}
	throttled = Record{Sample: schema.Sample{Error: true}, Ending: Ending{Stock: true, Limited: true}}
)

// admitting returns a provider that serves so many at once, for a minute each.
func admitting(most int, refusal Record) *provider {
	var ends []time.Time
	return &provider{serve: func(Request, int) (Record, time.Duration) {
		if len(ends) >= most && ends[len(ends)-most].After(time.Now()) {
			return refusal, time.Second / 10
		}
		ends = append(ends, time.Now().Add(time.Minute))
		return passing, time.Minute
	}}
}

func TestAProvidersLimitCostsNoTrial(t *testing.T) {
	for name, c := range map[string]struct {
		jobs    Jobs
		admits  int
		refusal Record
	}{
		"a stock agent":          {byDefault, 5, throttled},
		"one at a time":          {byDefault, 1, throttled},
		"jobs that were chosen":  {chosen, 5, throttled},
		"status 75 and no words": {chosen, 5, Record{Sample: throttled.Sample, Ending: Ending{Exit: 75, Declined: true}}},
		"a crash that says 429":  {chosen, 5, Record{Ending: Ending{Exit: 1, Limited: true}}},
		"a silent crash":         {byDefault, 5, Record{Sample: wrong.Sample, Ending: Ending{Exit: 22}}},
		"a swallowed fault":      {byDefault, 5, Record{}},
		"a fault saved as work":  {byDefault, 5, Record{Sample: wrong.Sample, Log: Log{Diff: "+Too Many Requests"}}},
	} {
		t.Run(name, func(t *testing.T) {
			got := admitting(c.admits, c.refusal).run(t, c.jobs, schema.Budget{}, 60)
			if got.passes != 180 || got.failures+got.errors > 0 {
				t.Errorf("got %+v; want 180 passes and nothing else", got)
			}
			if ideal := 180 * time.Minute / time.Duration(c.admits); got.took > 2*ideal {
				t.Errorf("it took %v, and the provider allows %v", got.took, ideal)
			}
		})
	}
}

func TestAKnownLimitIsTriedLessAndLess(t *testing.T) {
	got := admitting(5, throttled).run(t, byDefault, schema.Budget{}, 1000)
	if got.remade < 11 || got.remade > 150 {
		t.Errorf("%d of 3,000 trials are marked as remade; want those of the first crowd, and few others", got.remade)
	}
}

func TestALimitByTheMinuteIsWaitedOutAndThePaceRecovers(t *testing.T) {
	var opens time.Time
	latest := 0
	p := &provider{serve: func(_ Request, running int) (Record, time.Duration) {
		if opens.IsZero() {
			opens = time.Now().Add(time.Minute)
		}
		if time.Now().Before(opens) {
			return Record{Ending: Ending{Exit: 1, Limited: true}}, time.Second / 10
		}
		latest = running
		return passing, time.Minute
	}}
	if got := p.run(t, byDefault, schema.Budget{}, 100); got.passes != 300 || latest < 8 {
		t.Errorf("got %+v, with %d at once in the end; want 300 passes, and at least 8", got, latest)
	}
}

func TestAServerThatTakesOneAtATimeCausesNoTimeOut(t *testing.T) {
	var free time.Time // it serves even those that gave up
	p := &provider{serve: func(Request, int) (Record, time.Duration) {
		wait := max(time.Until(free), 0) + time.Second
		free = time.Now().Add(wait)
		if wait > 3*time.Second {
			return timedOut, 3 * time.Second
		}
		return passing, wait
	}}
	if got := p.run(t, byDefault, schema.Budget{}, 30); got.passes != 90 {
		t.Errorf("got %+v; want 90 passes", got)
	}
}

func TestAFailureWhileMemoryRanOutIsMadeAgain(t *testing.T) {
	p := new(provider)
	p.serve = func(_ Request, running int) (Record, time.Duration) {
		if running > 4 {
			p.kills++
			return wrong, time.Second
		}
		return passing, time.Minute
	}
	if got := p.run(t, byDefault, schema.Budget{}, 20); got.passes != 60 {
		t.Errorf("got %+v; want 60 passes", got)
	}
}

func TestAnAgentsOwnFaultsStand(t *testing.T) {
	for name, c := range map[string]struct {
		jobs     Jobs
		outcome  Record
		mostMade int
	}{
		"wrong work":                   {byDefault, wrong, 60},
		"time-outs":                    {byDefault, timedOut, 60 + 16},
		"time-outs, under chosen jobs": {chosen, timedOut, 60},
	} {
		t.Run(name, func(t *testing.T) {
			p := &provider{serve: func(Request, int) (Record, time.Duration) { return c.outcome, time.Minute }}
			if got := p.run(t, c.jobs, schema.Budget{}, 20); got.failures != 60 || p.made > c.mostMade || p.peak != 16 {
				t.Errorf("got %+v from %d runs, %d at once; want 60 failures from at most %d", got, p.made, p.peak, c.mostMade)
			}
		})
	}
}

func TestSecondChancesRunOut(t *testing.T) {
	for name, failure := range map[string]Record{"time-outs": timedOut, "false rate limits": throttled} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			p := &provider{serve: func(Request, int) (Record, time.Duration) {
				return []Record{passing, failure}[random.IntN(2)], time.Minute
			}}
			got := p.run(t, byDefault, schema.Budget{}, 300)
			if bad := got.failures + got.errors; bad < got.passes*4/5 {
				t.Errorf("got %+v; want about as many bad trials as good ones", got)
			}
		})
	}
}

func TestAPaceKeepsToTheBudget(t *testing.T) {
	p := admitting(100, throttled)
	got := p.run(t, byDefault, schema.Budget{Cost: 100}, 100)
	if got.stopped == nil || p.made < 100 || p.made > 101 || p.peak != 16 {
		t.Errorf("%d trials at 1 each, %d at once, stopped by %v; want 100 or 101, and 16", p.made, p.peak, got.stopped)
	}
	p = admitting(2, throttled)
	if got := p.run(t, byDefault, schema.Budget{Trials: 40}, 100); got.stopped == nil || p.made != 40 {
		t.Errorf("%d runs, stopped by %v; want 40, the dropped ones included", p.made, got.stopped)
	}
}
