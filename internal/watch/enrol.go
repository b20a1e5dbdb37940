package watch

import (
	"context"
	"io"

	"evalgate/internal/harness"
	"evalgate/internal/progress"
	"evalgate/internal/runner"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// enrol gives a suite the tasks of its harness, if it has one. That is asked only when it has been edited.
func (w *watcher) enrol(
	ctx context.Context, s *schema.Suite, spec *schema.Candidate,
) (*schema.Suite, *trial.Hand, error) {
	switch {
	case s.Harness == nil:
		return s, nil, nil
	case w.suite != nil && w.suite.Harness.Digest() == s.Harness.Digest():
		s.Tasks = w.suite.Tasks
		return s, nil, nil
	}
	agent, _ := harness.Digest(ctx, w.hidingLogs(s), spec) // loading the candidate reports any error
	attempt := s.Harness.Digest() + agent
	if attempt == w.failedCensus && w.problem != nil { // a retry would cost trials
		return nil, nil, w.problem
	}
	config := runner.Config{Suite: w.hidingLogs(s), Candidate: spec, Jobs: w.Jobs}
	config.Progress = progress.Reporter{Out: io.Discard}
	enrolled, hand, err := config.Enrol(ctx, w.Filter)
	if err != nil {
		w.failedCensus = attempt
		return nil, nil, err
	}
	s.Tasks = enrolled.Tasks
	return s, hand, nil
}
