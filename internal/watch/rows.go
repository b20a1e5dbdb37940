package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/schema"
)

// A row is one task with the trials in hand.
type row struct {
	task    *schema.Task
	planned int

	probes   string // a fingerprint of all that its probes depend on
	probed   bool
	findings []gate.Finding

	attempts []schema.Sample // in trial order
	failure  *harness.Record // the first trial that did not pass
	previous *gate.Tally     // from before its trials were last outdated

	run   *run      // nil unless it is running
	ended time.Time // when it last was
}

// A run is one turn of a row on the engine. What an abandoned run still reports is dropped.
type run struct{ cancel context.CancelFunc }

// An update is news from a run: its probes' findings, a trial, or its end.
type update struct {
	row *row
	run *run

	probes  *probe.Report
	record  *harness.Record
	ended   bool
	stopped error
}

func (r *row) failed() bool { return r.failure != nil || len(r.findings) > 0 }

func (r *row) abandon() {
	if r.run != nil {
		r.run.cancel()
		r.run = nil
	}
}

// redo drops the rows' trials and queues them, last failures first.
func (w *watcher) redo(rows []*row) {
	var failed, others []*row
	for _, r := range rows {
		if tally := gate.Count(r.attempts); tally.Trials > 0 {
			r.previous = &tally
		}
		if r.failed() || r.previous != nil && r.previous.Passes < r.previous.Trials {
			failed = append(failed, r)
		} else {
			others = append(others, r)
		}
		r.abandon()
		r.attempts, r.failure = nil, nil
	}
	w.enqueue(append(failed, others...))
}

// enqueue puts rows at the front of the queue.
func (w *watcher) enqueue(rows []*row) {
	moved := make(map[*row]bool, len(rows))
	for _, r := range rows {
		moved[r] = true
	}
	w.queue = slices.Concat(rows, slices.DeleteFunc(w.queue, func(r *row) bool { return moved[r] }))
}

// dispatch starts queued rows while there is room. One that is still running waits its turn.
func (w *watcher) dispatch(ctx context.Context) {
	for w.running < w.Jobs && !w.held() {
		i := slices.IndexFunc(w.queue, func(r *row) bool { return r.run == nil })
		if i < 0 {
			return
		}
		r := w.queue[i]
		w.queue = slices.Delete(w.queue, i, i+1)
		w.start(ctx, r)
	}
}

func (w *watcher) start(watching context.Context, r *row) {
	ctx, cancel := context.WithCancel(watching)
	this := &run{cancel}
	r.run, w.running, w.stale = this, w.running+1, true
	job := &harness.Job{Task: r.task, Candidate: w.candidate, Attempts: slices.Clone(r.attempts), More: harness.Fixed(r.planned)}
	if g := w.gate; g != nil && g.Guards(r.task.ID) {
		job.More = func(attempts []schema.Sample) int { return g.More(job.Task.ID, attempts) }
	}
	send := func(u update) {
		u.row, u.run = r, this
		select {
		case w.updates <- u:
		case <-watching.Done():
		}
	}
	engine, plan, probed, budget := w.engine, probe.GatePlan(w.suite.Gate), r.probed, w.budget
	if gate.Quarantined(w.suite.Gate, r.task) {
		plan = probe.Plan{}
	}
	engine.users.Add(1)
	w.workers.Go(func() {
		defer engine.users.Done()
		defer cancel()
		if !probed {
			send(update{probes: probe.Run(ctx, engine.Engine, w.Root, []*schema.Task{job.Task}, plan)})
		}
		stopped := engine.Run(ctx, []*harness.Job{job}, harness.Options{Budget: budget, Finished: func(_ *harness.Job, record harness.Record) error {
			send(update{record: &record})
			return nil
		}})
		if ctx.Err() != nil {
			stopped = nil // it was not the budget
		}
		send(update{ended: true, stopped: stopped})
	})
}

func (w *watcher) apply(u update) {
	r := u.row
	if w.stale = true; u.ended {
		w.running--
	}
	switch {
	case r.run != u.run:
	case u.probes != nil:
		// If its probes changed meanwhile, the row is in the queue again.
		r.findings, r.probed = u.probes.Findings, !slices.Contains(w.queue, r)
	case u.record != nil:
		s := u.record.Sample
		at, _ := slices.BinarySearchFunc(r.attempts, s, func(a, b schema.Sample) int { return a.Index - b.Index })
		r.attempts = slices.Insert(r.attempts, at, s)
		if !s.Passed && (r.failure == nil || s.Index < r.failure.Sample.Index) {
			u.record.Commands, r.failure = nil, u.record
		}
	default:
		r.run, r.ended, w.finished = nil, time.Now(), append(w.finished, r.task.ID)
		if u.stopped != nil {
			w.spentAll = u.stopped
		}
	}
}

// An engine is a harness engine with the runs that use it.
type engine struct {
	*harness.Engine
	key    string // what it was opened for; "" once it is outdated
	notice string
	users  sync.WaitGroup
}

func (e *engine) outdate() {
	if e != nil {
		e.key = ""
	}
}

// retire closes the engine once its runs have ended.
func (e *engine) retire(workers *sync.WaitGroup) {
	if e != nil {
		workers.Go(func() {
			e.users.Wait()
			_ = e.Close() // the next run of evalgate sweeps up what is left
		})
	}
}

// openEngine replaces the engine if the suite now needs another sandbox.
func (w *watcher) openEngine(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) error {
	key := fingerprint(harness.Policy(suite, spec), suite.Candidates, suite.Sandbox, suite.Retries, suite.RetryDelay.Duration)
	if w.engine != nil && w.engine.key == key {
		return nil
	}
	opened, notice, err := harness.Open(ctx, suite, spec, w.Jobs)
	if err != nil {
		return err
	}
	w.engine.retire(&w.workers)
	w.engine = &engine{Engine: opened, key: key, notice: notice}
	return nil
}
