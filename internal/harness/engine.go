// Package harness runs trials: candidates and probes alike, in parallel, each
// in a fresh workspace. It is a source for package trial, whose callers decide
// how many trials a task gets and what the results mean.
package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"evalgate/internal/headroom"
	"evalgate/internal/once"
	"evalgate/internal/sandbox"
	"evalgate/schema"
)

const locale = "LANG=C.UTF-8"

// maxSpareThreads bounds the threads that are kept for trials' calls to the system.
const maxSpareThreads = 16

// An Engine runs the trials of one suite. Its sources share its slots.
type Engine struct {
	redactor
	tempDir
	suite   *schema.Suite
	box     sandbox.Sandbox
	env     []string // what every command gets
	slots   []*slot
	idle    pool
	monitor *headroom.Monitor
	turns   *headroom.Turns // for verifiers' commands

	images       images
	references   once.Map[string, *reference] // by the task's digest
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
		redactor: newRedactor(suite, proxySecrets(suite)...),
		suite:    suite, box: box, tempDir: temp, idle: pool{free: make(chan struct{}, jobs)},
		env: append(sandbox.ToolEnv(), locale), monitor: headroom.NewMonitor(gauge.Read), turns: headroom.NewTurns(cpus),
	}
	for i := range jobs {
		s := newSlot(box, filepath.Join(e.dir, strconv.Itoa(i)))
		if err := os.Mkdir(s.dir, 0o700); err != nil {
			return nil, errors.Join(err, e.Close())
		}
		e.slots = append(e.slots, s)
	}
	for _, s := range slices.Backward(e.slots) { // the first is the canary's, and so is ready
		e.idle.put(s)
	}
	return e, nil
}

// Beside makes the engine share the machine with another that runs at the same
// time, so that neither takes the other's trials for a fault of the machine.
func (e *Engine) Beside(other *Engine) { e.monitor, e.turns = other.monitor, other.turns }

// Close ends the engine's processes and removes its temporary files.
func (e *Engine) Close() error {
	var closing errgroup.Group
	for _, s := range e.slots {
		closing.Go(s.close)
	}
	err := closing.Wait()
	e.preparations.close()
	return errors.Join(err, e.remove())
}
