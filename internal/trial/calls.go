package trial

import (
	"context"
	"sync"
)

// OneEach returns a source that passes a batch on in as few parts as it can, each with one
// request for a task at most. Pairs have parts of their own, so that both sides are asked the same.
func OneEach(from Source) Source { return oneEach{from} }

type oneEach struct{ Source }

func (o oneEach) Run(ctx context.Context, batch []Request, emit Emit) error {
	if len(batch) == 1 {
		return o.Source.Run(ctx, batch, emit)
	}
	parts := map[bool][][]Request{} // by whether they are paired
	taken := map[*Job]int{}
	for _, request := range batch {
		like := parts[request.Paired]
		if taken[request.Job] == len(like) {
			like = append(like, nil)
		}
		like[taken[request.Job]] = append(like[taken[request.Job]], request)
		parts[request.Paired] = like
		taken[request.Job]++
	}
	for _, part := range append(parts[false], parts[true]...) {
		if err := o.Source.Run(ctx, part, emit); err != nil {
			return err
		}
	}
	return nil
}

// A Hand holds trials that were paid for before any was asked for, one of a task at most.
// Each answers the task's next request. Its zero value is empty.
type Hand struct {
	mu     sync.Mutex
	trials map[string]Record
}

// NewHand returns a hand with these trials.
func NewHand(trials []Record) *Hand {
	h := &Hand{trials: map[string]Record{}}
	for _, record := range trials {
		h.trials[record.TaskID] = record
	}
	return h
}

// take returns the trial that answers a request, if there is one. The sides of a pair must be made together.
func (h *Hand) take(request Request) (Record, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	record, ok := h.trials[request.Task.ID]
	delete(h.trials, request.Task.ID)
	return record, ok && !request.Paired
}

// Before returns a source that answers from the hand where it can, and asks next for the rest. h may be nil.
func (h *Hand) Before(next Source, key func(Request) Key) Source {
	if h == nil {
		return next
	}
	return handed{next, h, key}
}

type handed struct {
	Source
	hand *Hand
	key  func(Request) Key
}

func (h handed) Run(ctx context.Context, batch []Request, emit Emit) error {
	var rest []Request
	for _, request := range batch {
		record, ok := h.hand.take(request)
		if !ok {
			rest = append(rest, request)
			continue
		}
		record.Sample.Index, record.Key = request.Index, h.key(request)
		emit(request, record)
	}
	if rest == nil {
		return nil
	}
	return h.Source.Run(ctx, rest, emit)
}
