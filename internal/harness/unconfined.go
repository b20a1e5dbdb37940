package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"evalgate/internal/redact"
	"evalgate/internal/sandbox"
	"evalgate/internal/shell"
	"evalgate/schema"
)

// An unconfinedRun is how one of the user's own commands ended.
type unconfinedRun struct {
	redactor   // for all that could be a secret of the user's
	status     int
	unfinished string // why it has no status
	output     string // not yet redacted
}

// runUnconfined runs a command of the user's own in the suite's folder, with their
// whole environment. Its error is a fault of the machine, or an interrupt.
func (e *Engine) runUnconfined(ctx context.Context, argv, env []string, limit schema.Duration) (unconfinedRun, error) {
	s, err := openSlot(sandbox.None{}, e.dir)
	if err != nil {
		return unconfinedRun{}, err
	}
	defer s.discard()
	ran := unconfinedRun{redactor: newRedactor(e.suite, redact.Guess(os.Environ())...)}
	printed := ran.newCapture(maxOutputBytes)
	watch := e.monitor.Watch()
	exit, err := s.run(ctx, sandbox.Command{
		Argv: argv, Dir: e.suite.Root, Timeout: limit.Duration, Stdout: printed, Network: true,
		Env: mergeEnv(os.Environ(), []string{"EVALGATE_ROOT=" + e.suite.Root, "PWD=" + e.suite.Root}, env),
	})
	e.monitor.Look()
	seen := watch.End()
	var ends endings
	err = ends.note(exit, err)
	ran.status, ran.output = exit.Code, printed.String()
	if err != nil || exit.Code != 0 || exit.TimedOut {
		fault := cmp.Or(ends.linger(ctx, exit.Elapsed), seen.Shortage(ran.output))
		if fault != nil {
			return ran, fault
		}
	}
	switch {
	case exit.Starved:
		return ran, err
	case err != nil:
		ran.unfinished = "could not start: " + err.Error()
	case exit.TimedOut:
		ran.unfinished = fmt.Sprintf("timed out after %v", limit)
	}
	return ran, nil
}

// CheckInvariant runs an invariant, unconfined. failure is "" if it passed.
func (e *Engine) CheckInvariant(ctx context.Context, inv schema.Invariant) (failure, output string, err error) {
	ran, err := e.runUnconfined(ctx, shell.Argv(inv.Run, e.suite.Root), nil, inv.Timeout)
	if err != nil {
		return "", "", err
	}
	failure = ran.unfinished
	if failure == "" && ran.status != 0 {
		failure = fmt.Sprintf("exited with status %d", ran.status)
	}
	return failure, ran.keep(ran.output, maxDetailBytes), nil
}
