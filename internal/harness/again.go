package harness

import (
	"context"
	"fmt"
	"time"
)

// An unjudgedError is a verifier's, which has had all its retries.
type unjudgedError struct{ error }

func (e unjudgedError) Unwrap() error { return e.error }

// insist calls judge until it does not err, as often as the suite's retries allow.
// If it may write to the workspace, each try finds that as the first did.
func (t *episode) insist(ctx context.Context, writes bool, judge func() error) error {
	restore := func() error { return nil }
	if writes && t.suite.Retries > 0 {
		restore = t.copy.Checkpoint()
	}
	earlier := len(t.commands)
	for try := 0; ; try++ {
		err := judge()
		if err == nil {
			return nil
		}
		if try == t.suite.Retries {
			return unjudgedError{err}
		}
		if !t.pause(ctx, try) {
			return err
		}
		if lost := restore(); lost != nil {
			return fmt.Errorf("%w\nit was not tried again on this work: %w", err, lost)
		}
		t.commands = t.commands[:earlier]
	}
}

// pause waits before the retry of so many tries, and reports whether ctx lasted that long.
func (e *Engine) pause(ctx context.Context, try int) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(e.suite.RetryDelay.Duration << try):
		return true
	}
}
