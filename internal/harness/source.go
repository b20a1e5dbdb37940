package harness

import (
	"context"
	"time"

	"evalgate/internal/trial"
	"evalgate/internal/workspace"
)

// A Brief says how the trials of a job are made.
type Brief struct {
	Candidate *Candidate
	// VerifierTimeout, unless it is 0, shortens the time limit of each verifier's command.
	VerifierTimeout time.Duration
	// Collect, if set, is handed each trial's edits in place of any verifier.
	Collect func([]workspace.Edit)
}

// Source returns the source of a candidate's trials, which it stamps with their keys.
func (e *Engine) Source(c *Candidate) trial.Source {
	return trial.Answer{AtOnce: len(e.slots), Make: func(ctx context.Context, request trial.Request) (trial.Record, error) {
		record, err := e.make(ctx, request, Brief{Candidate: c})
		record.Key, record.Made = e.Key(c, request.Task), time.Now()
		return record, err
	}}
}

// Briefed returns a source whose jobs each have a brief of their own.
func (e *Engine) Briefed(brief func(*trial.Job) Brief) trial.Source {
	return trial.Answer{AtOnce: len(e.slots), Make: func(ctx context.Context, request trial.Request) (trial.Record, error) {
		return e.make(ctx, request, brief(request.Job))
	}}
}

// make runs a trial in the next slot that is free. Its error says why it was cut off.
func (e *Engine) make(ctx context.Context, request trial.Request, brief Brief) (trial.Record, error) {
	select {
	case <-ctx.Done():
		return trial.Record{}, context.Cause(ctx)
	case s := <-e.idle:
		defer func() { e.idle <- s }()
		record := e.tracedTrial(ctx, s, request, brief)
		if record.Sample.Error {
			return record, context.Cause(ctx)
		}
		return record, nil
	}
}

// Options returns the loop's options for the engine's suite.
func (e *Engine) Options() trial.Options { return trial.SuiteOptions(e.suite) }
