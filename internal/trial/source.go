package trial

import (
	"context"
	"errors"
	"math"
	"slices"

	"go.opentelemetry.io/otel/trace"
)

// A Source makes the numbered trials of tasks.
type Source interface {
	// Room says how requests are to be handed to Run. Its Calls may change as trials end.
	Room() Room
	// Run emits a record for each request that it can answer, in any order, and
	// none for a trial that ctx cut off. A task with a request left unanswered
	// gets no further trials. An error stops the whole run.
	Run(ctx context.Context, batch []Request, emit Emit) error
}

// Emit hands over the answer to a request. It is safe for concurrent use.
type Emit func(Request, Record)

// Room is how much a source takes at once.
type Room struct {
	Calls int // of Run
	Batch int // requests in one call
}

// Rounds is the room of a source that takes all that is wanted in one call.
var Rounds = Room{Calls: 1, Batch: math.MaxInt}

// A Request asks for one trial of a job.
type Request struct {
	*Job
	Index  int
	Paired bool // the control's trial of that number is wanted beside it
	// Control marks the half of a paired request that goes to the control.
	Control bool
	// Earlier, unless it is nil, has the work to judge; the candidate is not run.
	Earlier *Record
}

// Trials returns how many trials the request asks for.
func (r Request) Trials() int {
	if r.Paired {
		return 2
	}
	return 1
}

// Context returns ctx under the span of the request's task.
func (r Request) Context(ctx context.Context) context.Context {
	if r.span == nil {
		return ctx
	}
	return trace.ContextWithSpan(ctx, r.span)
}

// Answer is a source that makes each trial with one call of a function, so many at once.
type Answer struct {
	AtOnce int
	Make   func(context.Context, Request) (Record, error)
}

// Room implements Source.
func (a Answer) Room() Room { return Room{Calls: a.AtOnce, Batch: 1} }

// Run implements Source.
func (a Answer) Run(ctx context.Context, batch []Request, emit Emit) error {
	for _, request := range batch {
		record, err := a.Make(ctx, request)
		if err != nil {
			return err
		}
		emit(request, record)
	}
	return nil
}

// Only returns a source that passes on the requests that keep accepts, and leaves the others unanswered.
func Only(from Source, keep func(Request) bool) Source { return only{from, keep} }

type only struct {
	Source
	keep func(Request) bool
}

func (o only) Run(ctx context.Context, batch []Request, emit Emit) error {
	batch = slices.DeleteFunc(slices.Clone(batch), func(r Request) bool { return !o.keep(r) })
	if len(batch) == 0 {
		return nil
	}
	return o.Source.Run(ctx, batch, emit)
}

// ErrInterrupted is the cause with which a signal cancels a run.
var ErrInterrupted = errors.New("interrupted")

// Failing returns a source that stops the run with err.
func Failing(err error) Source {
	return Answer{AtOnce: 1, Make: func(context.Context, Request) (Record, error) { return Record{}, err }}
}
