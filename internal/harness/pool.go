package harness

import (
	"context"
	"slices"
	"sync"

	"evalgate/schema"
)

// A pool lends an engine's slots.
type pool struct {
	free chan struct{} // holds a token for each idle slot

	mu   sync.Mutex
	idle []*slot // the one that was used last comes last
}

func (p *pool) put(s *slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
	p.free <- struct{}{}
}

// take waits for a slot. It prefers one that holds the task's files, and then the one that was used last.
func (p *pool) take(ctx context.Context, task *schema.Task) (*slot, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-p.free:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.idle, func(s *slot) bool { return s.start.given == task })
	if at < 0 {
		at = len(p.idle) - 1
	}
	s := p.idle[at]
	p.idle = slices.Delete(p.idle, at, at+1)
	return s, nil
}
