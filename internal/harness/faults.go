package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"evalgate/internal/sandbox"
	"evalgate/internal/trial"
)

// errStarved is declared where a trial meets it: the candidate's other trials may be what keeps the machine busy.
var errStarved = errors.New("the machine was too busy to give the command its time; lower --jobs, or use a quieter one")

// endings is what the ends of a trial's commands say of the machine.
type endings struct {
	ran       bool // one was started
	signalled bool // one may have been ended from outside
	overran   bool // one passed its own disk allowance
}

// note takes in how a command ended, and returns the error to go on with.
func (e *endings) note(exit sandbox.Exit, err error) error {
	stops := []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL}
	stopped := slices.Contains(stops, syscall.Signal(exit.Code-128)) && !exit.TimedOut && !exit.DiskFull
	e.signalled = e.signalled || stopped || errors.Is(err, sandbox.ErrLost)
	e.ran = e.ran || exit.Elapsed > 0
	e.overran = e.overran || exit.DiskFull
	if err == nil && exit.Starved {
		return errStarved
	}
	return err
}

// linger waits a moment before a failure is believed, and returns an error if
// the run is ending. A signal to a whole group of processes ends a command
// before evalgate hears of it, and the longer a trial took the likelier that is.
func (e *endings) linger(ctx context.Context, took time.Duration) error {
	wait := min(took/16, 100*time.Millisecond)
	if e.signalled {
		wait = 250 * time.Millisecond
	}
	if wait > time.Millisecond {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	return context.Cause(ctx)
}

// playFairly is play, with the machine's faults made errors. It leaves nothing of the trial in the slot.
//
// A shortage that is there with no trial running is not the candidate's doing.
// It voids a pass too, or retries would favour the candidate. One that ends with
// the trials could be a way to hide a failure, so its error is a declared one.
func (t *episode) playFairly(ctx context.Context, r *trial.Record) error {
	if err := t.monitor.Await(ctx); err != nil {
		return err
	}
	start := time.Now()
	watch := t.monitor.Watch()
	err := t.playServed(ctx, r)
	if !r.Sample.Passed {
		t.monitor.Look()
	}
	_ = t.slot.clear(nil) // what cannot be removed now is tried again before any verifier
	seen := watch.End()
	if seen.Shortage() != nil {
		if lasting := t.monitor.Await(ctx); lasting != nil {
			return lasting
		}
	}
	if err == nil && r.Sample.Passed {
		return nil
	}
	if ending := t.ends.linger(ctx, time.Since(start)); ending != nil {
		return ending
	}
	said := r.Message
	if err != nil {
		said = err.Error()
	}
	shortage := seen.Shortage(said, r.Output, t.verifierOutput())
	switch {
	case shortage == nil || t.ends.overran:
		return err
	case err != nil && !t.ends.ran:
		return fmt.Errorf("%w\n%w", shortage, err)
	}
	return declaredError{fmt.Errorf("%w\n%s", shortage, strings.TrimSpace(said))}
}

// ended looks at the machine as a command has left it.
func (t *episode) ended(exit sandbox.Exit, err error) (sandbox.Exit, error) {
	t.monitor.Look()
	return exit, t.ends.note(exit, err)
}

// inTurn runs a verifier's command once it has a turn. Its time limit starts then.
func (t *episode) inTurn(ctx context.Context, run func() (sandbox.Exit, error)) (sandbox.Exit, error) {
	release, err := t.turns.Take(ctx)
	if err != nil {
		return sandbox.Exit{}, err
	}
	defer release()
	return run()
}
