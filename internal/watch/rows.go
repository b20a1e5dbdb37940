package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// A row is one task with the trials in hand.
type row struct {
	task    *schema.Task
	planned int

	probes   string // a fingerprint of all that its probes depend on
	probed   bool
	findings []gate.Finding

	attempts      []schema.Sample // in trial order
	failure       *trial.Record   // the first trial that did not pass
	lowest        *trial.Record   // of the trials that passed with a score
	previous      *gate.Tally     // from before its trials were last outdated
	previousScore *float64        // likewise

	run      *run      // nil unless it is running
	ended    time.Time // when it last was
	versions []string  // the agent's halves of the keys that it has trials of, oldest first
}

// A run is one turn of some rows on the engine. What it still reports of a row that abandoned it is dropped.
type run struct {
	rows   []*row
	cancel context.CancelFunc
	of     *harness.Candidate
	whole  bool         // it is for the rounds of the suite as a whole
	had    map[*row]int // how many trials each row had at its start
}

// An update is news from a run: its probes' findings, a trial, or its end.
type update struct {
	run *run

	probes  *probe.Report
	record  *trial.Record
	report  *schema.Report // at its end
	stopped error
	edited  string // the candidate's file whose change ended it, if any
}

func (r *row) failed() bool { return r.failure != nil || len(r.findings) > 0 }

func (r *row) abandon() {
	if r.run != nil {
		r.run.cancel()
		r.run = nil
	}
}

// keptVersions is for how many versions of a task and the candidate the trials
// are kept, so that undoing an edit costs none.
const keptVersions = 8

// remember notes that a row is to have trials with this key, and lets the oldest go.
func (w *watcher) remember(r *row, key trial.Key) {
	r.versions = append(slices.DeleteFunc(r.versions, func(v string) bool { return v == key.Agent }), key.Agent)
	if len(r.versions) > keptVersions {
		w.shelf.Forget(r.versions[0])
		r.versions = r.versions[1:]
	}
}

// repeat is redo for rows whose trials are to be made anew, though their keys are the same.
func (w *watcher) repeat(rows []*row) {
	for _, r := range rows {
		if n := len(r.versions); n > 0 {
			w.shelf.Forget(r.versions[n-1])
		}
	}
	w.redo(rows)
}

// redo drops the rows' trials and queues them, last failures first.
func (w *watcher) redo(rows []*row) {
	var failed, others []*row
	for _, r := range rows {
		if tally := gate.Count(r.attempts); tally.Trials > 0 {
			r.previous, r.previousScore = &tally, schema.MeanScore(r.attempts)
		}
		if r.failed() || r.previous != nil && r.previous.Passes < r.previous.Trials {
			failed = append(failed, r)
		} else {
			others = append(others, r)
		}
		r.abandon()
		r.attempts, r.failure = nil, nil
		r.lowest = nil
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
	calls, each := w.Jobs, 1
	if w.suite != nil && w.suite.Harness != nil { // a call of it takes any number of tasks
		calls, each = 1, len(w.queue)
	}
	for w.running < calls && !w.held() {
		plans := eachOwn{}
		var rows []*row
		for i := 0; i < len(w.queue) && len(rows) < each; {
			if r := w.queue[i]; r.run == nil {
				rows, plans[r.task.ID] = append(rows, r), w.plan(r)
				w.queue = slices.Delete(w.queue, i, i+1)
			} else {
				i++
			}
		}
		if rows == nil {
			break
		}
		w.start(ctx, plans, rows...)
	}
	if w.roundDue && w.running == 0 && len(w.queue) == 0 && !w.held() {
		w.roundDue = false
		if w.wantsRound() {
			w.start(ctx, w.gate, w.order...)
		}
	}
}

func (w *watcher) plan(r *row) gate.Plan {
	if w.gate != nil && w.gate.Guards(r.task.ID) {
		return w.gate
	}
	planned := r.planned
	return gate.Fixed(func(string) int { return planned })
}

// wantsRound reports whether the gate needs further trials of the suite as a whole.
func (w *watcher) wantsRound() bool {
	if w.gate == nil || len(w.order) < len(w.suite.Tasks) || w.gate.Preflight().Blocked() {
		return false
	}
	return len(w.gate.Round(w.report())) > 0
}

// start gets a plan's trials of rows. Those that are on the shelf cost nothing.
func (w *watcher) start(watching context.Context, plan gate.Plan, rows ...*row) {
	ctx, cancel := context.WithCancel(watching)
	this := &run{rows: slices.Clone(rows), cancel: cancel, of: w.candidate}
	_, this.whole = plan.(*gate.Gate)
	this.had = make(map[*row]int, len(rows))
	w.running++
	w.stale = true
	send := func(u update) {
		u.run = this
		select {
		case w.updates <- u:
		case <-watching.Done():
		}
	}
	engine, candidate, probes := w.engine, w.candidate, probe.GatePlan(w.suite.Gate)
	key := func(task *schema.Task) trial.Key { return engine.Key(candidate, task) }
	want := trial.Collection{Options: engine.Options(), Plan: plan}
	var unprobed []*schema.Task
	for _, r := range rows {
		r.run = this
		this.had[r] = len(r.attempts)
		w.remember(r, key(r.task))
		w.shelf.DropOutage(key(r.task).Agent)
		want.Tasks = append(want.Tasks, r.task)
		if gate.Quarantined(w.suite.Gate, r.task) {
			r.findings = nil
		} else if !r.probed && w.suite.Harness == nil {
			unprobed = append(unprobed, r.task)
		}
	}
	want.Finished = func(_ *trial.Job, record trial.Record) error {
		send(update{record: &record})
		return nil
	}
	budget := w.budget
	keyOf := func(q trial.Request) trial.Key { return key(q.Task) }
	paid := budget.Limit(w.hand.Before(engine.Source(candidate), keyOf), w.spec.Builtin == "")
	source := w.shelf.Before(trial.OneEach(paid), keyOf)
	engine.users.Add(1)
	w.workers.Go(func() {
		defer engine.users.Done()
		defer cancel()
		if unprobed != nil {
			probes.Budget = budget
			send(update{probes: probe.Run(ctx, engine.Engine, w.Root, unprobed, probes)})
		}
		report, stopped := trial.Collect(ctx, source, want)
		edit, _ := errors.AsType[harness.Edited](stopped)
		if _, spent := errors.AsType[trial.Spent](stopped); !spent {
			stopped = nil // the rows show their errors, and an edit brings a run of its own
		}
		send(update{report: report, stopped: stopped, edited: edit.File})
	})
}

func (w *watcher) apply(u update) {
	w.stale = true
	if u.record != nil {
		w.file(u.run, *u.record)
		return
	}
	if u.report != nil {
		w.running--
		w.spentAll = cmp.Or(w.spentAll, u.stopped)
		w.roundDue = w.roundDue || !u.run.whole
	}
	if u.edited != "" && u.run.of == w.candidate && !w.suspect {
		w.suspect = true
		w.upsets = append(w.upsets, u.edited)
		w.notifier.signal()
	}
	var cutShort []*row
	for _, r := range u.run.rows {
		switch {
		case r.run != u.run:
		case u.edited != "":
			r.run = nil
			cutShort = append(cutShort, r)
		case u.probes != nil:
			// If its probes changed meanwhile, the row is in the queue again.
			r.findings, r.probed = u.probes.Findings, !slices.Contains(w.queue, r)
		case u.run.whole && len(r.attempts) == u.run.had[r]:
			r.run = nil // it gained no trial, so there is no news of it
		default:
			r.run, r.ended = nil, time.Now()
			if !slices.Contains(w.finished, r.task.ID) {
				w.finished = append(w.finished, r.task.ID)
			}
		}
	}
	if cutShort != nil {
		w.enqueue(cutShort)
	}
}

// file adds a trial to its row and to the shelf, unless the row has abandoned its run.
func (w *watcher) file(from *run, record trial.Record) {
	r, s := w.rows[record.TaskID], record.Sample
	if r == nil || r.run != from {
		return
	}
	record.Commands = nil
	if s.Passed && s.Score != nil && (r.lowest == nil || s.Worth() < r.lowest.Sample.Worth()) {
		r.lowest = new(record)
	}
	if s.Passed {
		record.Log = trial.Log{Output: record.Output} // which judging it again cannot bring back
	} else if r.failure == nil || s.Index <= r.failure.Sample.Index {
		r.failure = &record
	}
	record.Replayed = true
	w.shelf.Put(record)
	others := slices.DeleteFunc(r.attempts, func(old schema.Sample) bool { return old.Index == s.Index })
	r.attempts = trial.Insert(others, s)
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
	key := harness.Hash(harness.Policy(suite, spec), suite.Candidates, suite.Sandbox, suite.Prices,
		suite.Harness, suite.Harness.Digest(),
		suite.Retries, suite.RetryDelay.Duration)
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
