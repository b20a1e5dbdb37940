package trial

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/internal/tracing"
	"evalgate/schema"
)

// outageJobs is how many jobs in a row must err before no new job is begun.
const outageJobs = 5

// A Job is the trials of one task. They are made in batches, and the next batch
// is chosen only when the last has ended, so that neither the trials made nor
// their numbers depend on scheduling.
type Job struct {
	Task *schema.Task
	// More returns the next batch, given the attempts so far; an empty one ends the job.
	More func(attempts []schema.Sample) gate.Batch
	// Unreliable marks a task whose errors are no sign of an outage, and leave no run incomplete.
	Unreliable bool
	// Attempts are the finished trials, in trial order. Run adds to them.
	Attempts []schema.Sample

	span      trace.Span // open while the job runs
	next      int        // the next trial's number
	paired    bool       // this batch is
	pending   int        // trials of this batch that have not ended
	erred     bool       // a trial of this batch erred
	judged    bool       // a trial of this batch was judged
	spent     bool       // a verifier erred through all its retries, which new work would not mend
	fruitless int        // batches in a row that only erred
}

// Options tune one run of the loop. Its functions may be nil, and are called from one goroutine.
type Options struct {
	Retries    int           // of a batch that only erred
	RetryDelay time.Duration // before the first; it doubles each time

	// Planned is told of trials that are added to the plan.
	Planned func(n int)
	// Asked is told the same, job by job.
	Asked func(job *Job, n int)
	// Finished is told of each trial. An error stops the run.
	Finished func(*Job, Record) error
	// Done is told of each job that has ended. An error stops the run.
	Done func(*Job) error
}

// SuiteOptions returns the options that retry as a suite asks.
func SuiteOptions(suite *schema.Suite) Options {
	return Options{Retries: suite.Retries, RetryDelay: suite.RetryDelay.Duration}
}

// An event is news from a call of the source: a trial or, with no job, the call's end.
type event struct {
	job    *Job
	record *Record
	err    error
}

// A loop is the state of one call of Run.
type loop struct {
	Options
	source  Source
	room    Room
	cancel  context.CancelCauseFunc
	fresh   []*Job    // jobs not yet begun
	queue   []Request // trials that may start
	calls   int       // of the source, under way
	waiting int       // jobs that are waiting to retry
	events  chan event
	retry   chan *Job
	erring  map[*Job]bool // jobs that erred since the last judged trial
	lastErr string
	stopped error // why no further trial starts
}

// Run gets the jobs' trials from a source, in order as far as its room allows.
// If it stops early, the error says why, and the jobs keep the trials that finished.
func Run(ctx context.Context, from Source, jobs []*Job, o Options) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l := &loop{
		Options: o, source: from, cancel: cancel, fresh: slices.Clone(jobs),
		erring: map[*Job]bool{}, events: make(chan event, 128), retry: make(chan *Job, len(jobs)),
	}
	planned := 0
	for _, job := range jobs {
		if n := len(job.Attempts); n > 0 {
			job.next = max(job.next, job.Attempts[n-1].Index+1)
		}
		job.fruitless = 0
		planned += l.ask(job)
	}
	l.plan(planned)
	l.run(ctx)
	for _, job := range jobs {
		job.endSpan()
	}
	return l.stopped
}

func (l *loop) run(ctx context.Context) {
	done := ctx.Done()
	for {
		l.dispatch(ctx)
		if l.calls == 0 && (l.stopped != nil || l.waiting == 0) {
			break
		}
		select {
		case e := <-l.events:
			l.hear(e)
		case job := <-l.retry:
			l.waiting--
			l.enqueue(job)
		case <-done:
			done = nil
			l.stop(context.Cause(ctx))
		}
	}
	if len(l.fresh) > 0 {
		l.stop(fmt.Errorf("every trial of %d tasks in a row erred, so the rest were not begun; the last error: %s",
			len(l.erring), l.lastErr))
	}
}

// dispatch calls the source for as long as it has room and there are trials to ask for.
func (l *loop) dispatch(ctx context.Context) {
	l.room = l.source.Room()
	if l.room.Batch > 1 && l.waiting > 0 {
		return // the retries are to share a call
	}
	for l.begin(ctx); l.calls < l.room.Calls && len(l.queue) > 0; l.begin(ctx) {
		l.stop(context.Cause(ctx))
		if l.stopped != nil {
			return
		}
		n := min(len(l.queue), l.room.Batch)
		batch := l.queue[:n:n]
		l.queue = l.queue[n:]
		l.calls++
		go func() {
			err := l.source.Run(ctx, batch, func(request Request, record Record) {
				l.events <- event{job: request.Job, record: &record}
			})
			l.events <- event{err: err}
		}()
	}
}

// begin queues new jobs until there is a batch to ask for. During an outage
// only retries run, so that a bad key does not cost the whole suite.
func (l *loop) begin(ctx context.Context) {
	for len(l.queue) < l.room.Batch && len(l.fresh) > 0 && len(l.erring) < outageJobs && l.stopped == nil {
		job := l.fresh[0]
		l.fresh = l.fresh[1:]
		if job.pending > 0 {
			job.startSpan(ctx)
		}
		l.enqueue(job)
	}
}

// enqueue queues the job's pending batch, or ends the job if it has none.
func (l *loop) enqueue(job *Job) {
	if job.pending == 0 {
		job.endSpan()
		if l.Done != nil {
			l.abort(l.Done(job))
		}
		return
	}
	job.erred, job.judged = false, false
	job.spent = false
	for range job.pending {
		l.queue = append(l.queue, Request{Job: job, Index: job.next, Paired: job.paired})
		job.next++
	}
}

func (l *loop) hear(e event) {
	if e.job == nil {
		l.calls--
		l.stop(e.err)
		return
	}
	job, sample := e.job, e.record.Sample
	failing := sample.Failing()
	if l.Finished != nil {
		l.abort(l.Finished(job, *e.record))
	}
	switch {
	case !e.record.Paid(): // it says nothing of how things stand now
	case !failing.Error:
		job.judged = true
		clear(l.erring)
	case job.Unreliable:
		job.erred = true
	default:
		job.erred = true
		l.erring[job] = true
		l.lastErr = text.FirstLine(failing.Detail)
	}
	job.spent = job.spent || e.record.Spent || e.record.Control != nil && e.record.Control.Spent
	job.Attempts = Insert(job.Attempts, sample)
	job.pending--
	if job.pending == 0 {
		l.endBatch(job)
	}
}

// endBatch plans a job's next batch, which waits if the last had errors.
func (l *loop) endBatch(job *Job) {
	job.fruitless++
	if job.judged || !job.erred {
		job.fruitless = 0
	}
	if !job.spent && job.fruitless <= l.Retries && (l.Retries > 0 || !job.erred) {
		l.plan(l.ask(job))
	}
	if job.pending == 0 || !job.erred {
		l.enqueue(job)
		return
	}
	l.waiting++
	time.AfterFunc(l.RetryDelay<<max(job.fruitless-1, 0), func() { l.retry <- job })
}

// ask makes the job's next batch the pending one, and returns its size.
func (l *loop) ask(job *Job) int {
	batch := job.More(job.Attempts)
	job.pending, job.paired = batch.Trials, batch.Paired
	if l.Asked != nil {
		l.Asked(job, job.pending)
	}
	return job.pending
}

// Insert adds a sample to attempts, in trial order.
func Insert(attempts []schema.Sample, s schema.Sample) []schema.Sample {
	at := len(attempts)
	for at > 0 && attempts[at-1].Index > s.Index {
		at--
	}
	return slices.Insert(attempts, at, s)
}

func (l *loop) plan(n int) {
	if l.Planned != nil && n != 0 {
		l.Planned(n)
	}
}

// stop lets the running trials finish and starts no others, unless why is nil.
func (l *loop) stop(why error) {
	if l.stopped == nil {
		l.stopped = why
	}
}

// abort also ends the running trials.
func (l *loop) abort(why error) {
	if why != nil {
		l.stop(why)
		l.cancel(why)
	}
}

func (j *Job) startSpan(ctx context.Context) {
	_, j.span = tracing.Span(ctx, "task", attribute.String("evalgate.task.id", j.Task.ID))
}

// endSpan ends the job's span, if it has one open.
func (j *Job) endSpan() {
	if j.span == nil || !j.span.IsRecording() {
		return
	}
	passes, trials := schema.Judged(j.Attempts)
	j.span.SetAttributes(attribute.Int("evalgate.task.passes", passes), attribute.Int("evalgate.task.trials", trials))
	if mean := schema.MeanScore(j.Attempts); mean != nil {
		j.span.SetAttributes(attribute.Float64("evalgate.task.mean_score", *mean))
	}
	j.span.End()
}
