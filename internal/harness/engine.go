// Package harness runs trials: candidates and probes alike, in parallel, each
// in a fresh workspace. It is a source for package trial, whose callers decide
// how many trials a task gets and what the results mean.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"evalgate/internal/headroom"
	"evalgate/internal/redact"
	"evalgate/internal/sandbox"
	"evalgate/internal/shell"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

const locale = "LANG=C.UTF-8"

// maxSpareThreads bounds the threads that are kept for trials' calls to the system.
const maxSpareThreads = 16

// An Engine runs the trials of one suite. Its sources share its slots.
type Engine struct {
	redactor
	tempDir
	suite     *schema.Suite
	box       sandbox.Sandbox
	env       []string // what every command gets
	templates workspace.Templates
	slots     []*slot
	idle      chan *slot
	monitor   *headroom.Monitor
	turns     *headroom.Turns // for verifiers' commands

	images       images
	references   references
	preparations preparations
}

// New returns an engine that runs up to jobs trials at once in box.
func New(suite *schema.Suite, box sandbox.Sandbox, jobs int) (*Engine, error) {
	sweep()
	gauge := headroom.NewGauge(os.TempDir(), suite.DiskMB<<20)
	if err := gauge.Read().Shortage(); err != nil {
		return nil, err
	}
	cpus := runtime.GOMAXPROCS(0)
	headroom.ReserveThreads(2*cpus + min(jobs, maxSpareThreads) + 4)
	temp, err := newTempDir()
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	e := &Engine{
		redactor: newRedactor(suite), suite: suite, box: box, tempDir: temp, idle: make(chan *slot, jobs),
		env: append(sandbox.ToolEnv(), locale), monitor: headroom.NewMonitor(gauge.Read), turns: headroom.NewTurns(cpus),
	}
	e.templates.Dir = e.dir
	for i := range jobs {
		s := &slot{box: box, dir: filepath.Join(e.dir, strconv.Itoa(i))}
		if err := os.Mkdir(s.dir, 0o700); err != nil {
			return nil, errors.Join(err, e.Close())
		}
		e.slots = append(e.slots, s)
		e.idle <- s
	}
	return e, nil
}

// Beside makes the engine share the machine with another that runs at the same
// time, so that neither takes the other's trials for a fault of the machine.
func (e *Engine) Beside(other *Engine) { e.monitor, e.turns = other.monitor, other.turns }

// Close ends the engine's processes and removes its temporary files.
func (e *Engine) Close() (err error) {
	for _, s := range e.slots {
		err = errors.Join(err, s.close())
	}
	e.preparations.close()
	return errors.Join(err, e.remove())
}

// CheckInvariant runs an invariant in the suite's folder. It is the user's own
// command, so it is not confined and has their whole environment. failure is
// "" if it passed.
func (e *Engine) CheckInvariant(ctx context.Context, inv schema.Invariant) (failure, output string, err error) {
	s := &slot{box: sandbox.None{}, dir: filepath.Join(e.dir, "invariant")}
	defer s.close() //nolint:errcheck // the command has ended either way
	hider := newRedactor(e.suite, redact.Guess(os.Environ())...)
	printed := hider.newCapture(maxOutputBytes)
	watch := e.monitor.Watch()
	exit, err := s.run(ctx, sandbox.Command{
		Argv: shell.Argv(inv.Run, e.suite.Root), Dir: e.suite.Root, Timeout: inv.Timeout.Duration, Stdout: printed,
		Env: mergeEnv(os.Environ(), []string{"EVALGATE_ROOT=" + e.suite.Root, "PWD=" + e.suite.Root}), Network: true,
	})
	e.monitor.Look()
	seen := watch.End()
	var ends endings
	err = ends.note(exit, err)
	if err != nil || exit.Code != 0 || exit.TimedOut {
		fault := cmp.Or(ends.linger(ctx, exit.Elapsed), seen.Shortage(printed.String()))
		if fault != nil {
			return "", "", fault
		}
	}
	switch {
	case exit.Starved:
		return "", "", err
	case err != nil:
		failure = "could not start: " + err.Error()
	case exit.TimedOut:
		failure = fmt.Sprintf("timed out after %v", inv.Timeout)
	case exit.Code != 0:
		failure = fmt.Sprintf("exited with status %d", exit.Code)
	}
	return failure, hider.keep(printed.String(), maxDetailBytes), nil
}
