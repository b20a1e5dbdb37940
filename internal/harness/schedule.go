package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"evalgate/internal/text"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// outageJobs is how many jobs in a row must err before no new job is begun.
const outageJobs = 5

// A Job is the trials of one candidate on one task. They run in batches, and
// the next batch is chosen only when the last has ended, so that neither the
// trials made nor their numbers depend on scheduling.
type Job struct {
	Task      *schema.Task
	Candidate *Candidate

	// More returns the size of the next batch, given the attempts so far; 0 ends the job.
	More func(attempts []schema.Sample) int

	// VerifierTimeout, unless it is 0, shortens the time limit of each verifier's command.
	VerifierTimeout time.Duration

	// Collect, if set, is handed each trial's edits in place of any verifier.
	Collect func([]workspace.Edit)

	// Unreliable marks a task whose errors are no sign of an outage.
	Unreliable bool

	// Attempts are the finished trials, in trial order. Run appends to them.
	Attempts []schema.Sample

	verifiers verify.Set
	span      trace.Span // open while the job runs
	next      int        // the next trial's number
	pending   int        // trials of this batch that have not ended
	erred     bool       // a trial of this batch erred
	judged    bool       // a trial of this batch was judged
	fruitless int        // batches in a row that only erred
}

// Fixed returns the More of a job that wants n judged trials.
func Fixed(n int) func([]schema.Sample) int {
	return func(attempts []schema.Sample) int {
		_, judged := schema.Judged(attempts)
		return max(n-judged, 0)
	}
}

// Options tune one call of Run. Every field may be nil, and the functions are
// called from one goroutine.
type Options struct {
	Budget *Budget

	// Replay returns a trial that an earlier run finished, which is then not run again.
	Replay func(taskID string, index int) (schema.Sample, bool)

	// Planned is told of trials that are added to the plan.
	Planned func(n int)

	// Finished is told of each trial that was run. An error stops the run.
	Finished func(*Job, Record) error

	// Done is told of each job that has ended. An error stops the run.
	Done func(*Job) error
}

type pendingTrial struct {
	job   *Job
	index int
}

type finishedTrial struct {
	job       *Job
	record    Record
	cancelled bool
}

// A scheduler is the state of one call of Run.
type scheduler struct {
	*Engine
	Options
	cancel   context.CancelCauseFunc
	fresh    []*Job         // jobs not yet begun
	queue    []pendingTrial // trials that may start
	running  int
	waiting  int // jobs that are waiting to retry
	finished chan finishedTrial
	retry    chan *Job
	erring   map[*Job]bool // jobs that erred since the last judged trial
	lastErr  string
	stopped  error // why no further trial starts
}

// Run runs the jobs, in order as far as slots allow. If it stops early, the
// error says why, and the jobs keep the trials that finished.
func (e *Engine) Run(ctx context.Context, jobs []*Job, options Options) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if options.Budget != nil {
		defer options.Budget.watch(cancel)()
	}
	s := &scheduler{
		Engine: e, Options: options, cancel: cancel, fresh: slices.Clone(jobs), erring: map[*Job]bool{},
		finished: make(chan finishedTrial), retry: make(chan *Job, len(jobs)),
	}
	planned := 0
	for _, job := range jobs {
		if n := len(job.Attempts); n > 0 {
			job.next = max(job.next, job.Attempts[n-1].Index+1)
		}
		job.pending, job.fruitless = job.More(job.Attempts), 0
		planned += job.pending
	}
	s.plan(planned)
	s.loop(ctx)
	for _, job := range jobs {
		job.endSpan()
	}
	return s.stopped
}

func (s *scheduler) loop(ctx context.Context) {
	done := ctx.Done()
	for {
		s.begin(ctx)
		var idle chan *slot
		switch ready := len(s.queue) > 0 && s.stopped == nil; {
		case ready:
			idle = s.idle
		case s.running == 0 && s.stopped != nil:
			return
		case s.running == 0 && s.waiting == 0:
			if len(s.fresh) > 0 {
				s.stopped = fmt.Errorf("every trial of %d tasks in a row erred, so the rest were not begun; the last error: %s", len(s.erring), s.lastErr)
			}
			return
		}
		select {
		case free := <-idle:
			s.start(ctx, free)
		case f := <-s.finished:
			s.finish(ctx, f)
		case job := <-s.retry:
			s.waiting--
			s.enqueue(job)
		case <-done:
			done = nil
			s.stop(context.Cause(ctx))
		}
	}
}

// begin queues new jobs until there is a trial to start. During an outage
// only retries run, so that a bad key does not cost the whole suite.
func (s *scheduler) begin(ctx context.Context) {
	for len(s.queue) == 0 && len(s.fresh) > 0 && len(s.erring) < outageJobs && s.stopped == nil {
		job := s.fresh[0]
		s.fresh = s.fresh[1:]
		job.startSpan(ctx)
		job.verifiers, _ = verify.Compile(job.Task) // the loader has reported any problems
		s.enqueue(job)
	}
}

// enqueue queues the job's pending batch, less what can be replayed.
func (s *scheduler) enqueue(job *Job) {
	if job.pending == 0 {
		job.verifiers = nil
		job.endSpan()
		if s.Done != nil {
			s.abort(s.Done(job))
		}
		return
	}
	first, end := job.next, job.next+job.pending
	job.next, job.erred, job.judged = end, false, false
	for index := first; index < end; index++ {
		if s.Replay != nil {
			if sample, ok := s.Replay(job.Task.ID, index); ok {
				s.plan(-1)
				s.file(job, sample)
				continue
			}
		}
		s.queue = append(s.queue, pendingTrial{job, index})
	}
}

func (s *scheduler) start(ctx context.Context, free *slot) {
	err := context.Cause(ctx)
	if err == nil {
		err = s.Budget.take()
	}
	if err != nil {
		s.idle <- free
		s.stop(err)
		return
	}
	next := s.queue[0]
	parent := next.job.span
	s.queue = s.queue[1:]
	s.running++
	go func() {
		record := s.tracedTrial(ctx, parent, free, next.job, next.index)
		s.finished <- finishedTrial{next.job, record, record.Sample.Error && ctx.Err() != nil}
		s.idle <- free
	}()
}

func (s *scheduler) finish(ctx context.Context, f finishedTrial) {
	s.running--
	if f.cancelled {
		s.stop(context.Cause(ctx))
		return
	}
	sample := f.record.Sample
	s.Budget.spend(f.job.Candidate, sample)
	if s.Finished != nil {
		s.abort(s.Finished(f.job, f.record))
	}
	if sample.Error {
		if f.job.erred = true; !f.job.Unreliable {
			s.erring[f.job], s.lastErr = true, text.FirstLine(sample.Detail)
		}
	} else {
		f.job.judged = true
		clear(s.erring)
	}
	s.file(f.job, sample)
}

// file adds a sample to its job and, if that ends the batch, plans the next.
func (s *scheduler) file(job *Job, sample schema.Sample) {
	at, _ := slices.BinarySearchFunc(job.Attempts, sample, func(a, b schema.Sample) int { return a.Index - b.Index })
	job.Attempts = slices.Insert(job.Attempts, at, sample)
	if job.pending--; job.pending > 0 {
		return
	}
	if job.fruitless++; job.judged || !job.erred {
		job.fruitless = 0
	}
	if job.fruitless <= s.suite.Retries && (s.suite.Retries > 0 || !job.erred) {
		job.pending = job.More(job.Attempts)
		s.plan(job.pending)
	}
	if job.pending == 0 || !job.erred {
		s.enqueue(job)
		return
	}
	s.waiting++
	time.AfterFunc(s.suite.RetryDelay.Duration<<max(job.fruitless-1, 0), func() { s.retry <- job })
}

func (s *scheduler) plan(n int) {
	if s.Planned != nil && n != 0 {
		s.Planned(n)
	}
}

// stop lets the running trials finish and starts no others.
func (s *scheduler) stop(why error) {
	if s.stopped == nil {
		s.stopped = why
	}
}

// abort also ends the running trials, unless why is nil.
func (s *scheduler) abort(why error) {
	if why != nil {
		s.stop(why)
		s.cancel(why)
	}
}

// ErrInterrupted is the cause with which a signal cancels a run.
var ErrInterrupted = errors.New("interrupted")
