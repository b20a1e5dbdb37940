package headroom

import (
	"context"
	"time"
)

// Turns keeps commands that need a processor from outnumbering the processors.
type Turns struct {
	taken chan struct{}
	front chan struct{} // full while someone is first in line
	idle  func(cpus int) bool
}

// NewTurns returns the turns on so many processors.
func NewTurns(cpus int) *Turns {
	return &Turns{taken: make(chan struct{}, cpus), front: make(chan struct{}, 1), idle: hasIdle}
}

// Take waits for a turn. While a processor lies idle, as when those who have
// the turns wait on a server, more are let in, one at a time.
func (t *Turns) Take(ctx context.Context) (release func(), err error) {
	select {
	case t.front <- struct{}{}:
		defer func() { <-t.front }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for {
		select {
		case t.taken <- struct{}{}:
			return func() { <-t.taken }, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(interval):
			if t.idle(cap(t.taken)) {
				return func() {}, nil
			}
		}
	}
}
