package harness

import (
	"context"
	"time"

	"evalgate/internal/judge"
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

	keepsWork bool
}

// Source returns the source of a candidate's trials, which it stamps with their keys.
func (e *Engine) Source(c *Candidate) trial.Source {
	if c.outside != nil {
		return outsideSource{e, c}
	}
	answer := func(ctx context.Context, request trial.Request) (trial.Record, error) {
		get := e.pay
		if request.Earlier != nil {
			get = e.judgeAgain
		}
		key := e.Key(c, request.Task)
		record, err := get(ctx, c, request)
		record.Key = key
		return record, err
	}
	return trial.Answer{AtOnce: len(e.slots), Make: answer}
}

// pay runs the candidate, and keeps its work if it may.
func (e *Engine) pay(ctx context.Context, c *Candidate, request trial.Request) (trial.Record, error) {
	record, err := c.guard.hold(ctx, func(ctx context.Context) (trial.Record, error) {
		return e.make(ctx, request, Brief{Candidate: c, keepsWork: true})
	})
	record.Made = time.Now()
	switch {
	case record.Work == lostWork, request.Task.Harbor != nil: // whose work is a whole machine
		record.Work = nil
	case record.Work == nil:
		record.Work = &trial.Work{Final: true}
	}
	return record, err
}

// judgeAgain takes stored work down a trial's path. All that is the candidate's doing stays as it was.
func (e *Engine) judgeAgain(ctx context.Context, c *Candidate, request trial.Request) (trial.Record, error) {
	earlier := request.Earlier
	record, err := e.make(ctx, request, Brief{Candidate: replaying(c, earlier)})
	record.Stamp = earlier.Stamp
	record.Sample.LatencyMS = earlier.Sample.LatencyMS
	record.Sample.ToolCalls = earlier.Sample.ToolCalls
	record.Sample.Reused = true
	return record, err
}

// Briefed returns a source whose jobs each have a brief of their own.
func (e *Engine) Briefed(brief func(*trial.Job) Brief) trial.Answer {
	answer := func(ctx context.Context, request trial.Request) (trial.Record, error) {
		return e.make(ctx, request, brief(request.Job))
	}
	return trial.Answer{AtOnce: len(e.slots), Make: answer}
}

// make runs a trial in the next slot that is free. Its error says why it was cut off.
func (e *Engine) make(ctx context.Context, request trial.Request, brief Brief) (trial.Record, error) {
	s, err := e.idle.take(ctx, request.Task)
	if err != nil {
		return trial.Record{}, err
	}
	defer e.idle.put(s)
	brief.Candidate.guard.refresh(s)
	record := e.tracedTrial(ctx, s, request, brief)
	if record.Sample.Error {
		return record, context.Cause(ctx)
	}
	return record, nil
}

// Options returns the loop's options for the engine's suite.
func (e *Engine) Options() trial.Options { return trial.SuiteOptions(e.suite) }

// NewMeter returns a meter that prices what judges use as the suite does.
func (e *Engine) NewMeter() *judge.Meter { return &judge.Meter{Prices: e.suite.Prices} }
