package sandbox

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"evalgate/internal/slowtest"
)

func TestClockLeavesOutOnlyTheWaitForAProcessor(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		name          string
		elapsed, used time.Duration
		runnable      int
		left          time.Duration
		starved       bool
	}{
		{"asleep", 8 * s, 0, 0, 2 * s, false},
		{"at work", 8 * s, 8 * s, 1, 2 * s, false},
		{"given a quarter", 8 * s, 2 * s, 1, 8 * s, false},
		{"given one of two processors", 8 * s, 8 * s, 2, 6 * s, false},
		{"crowded by its own threads", 8 * s, 16 * s, 50, 2 * s, false},
		{"given next to nothing", 128 * s, s, 1, 9 * s, true},
	} {
		clock := clock{limit: 10 * s, cpus: 2}
		clock.advance(c.elapsed, c.used, c.runnable)
		if clock.left() != c.left || clock.starved() != c.starved {
			t.Errorf("%s: %v left, starved %v; want %v, %v", c.name, clock.left(), clock.starved(), c.left, c.starved)
		}
	}
}

func TestBusyProcessorCausesNoTimeOut(t *testing.T) {
	slowtest.Mark(t)
	const pin = "import os, time\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
	const spin = pin + "while True: pass"
	for range 5 {
		rival := exec.Command(python(), "-S", "-c", spin)
		rival.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as commands are, for the scheduler's groups
		check(rival.Start())
		t.Cleanup(func() { _, _ = rival.Process.Kill(), rival.Wait() })
	}
	c := newFixture(t, "/tmp").open(unconfined, Policy{})
	command := commandIn(c.dir, python(), "-S", "-c", pin+"while time.process_time() < 0.25: pass")
	command.Timeout = 750 * time.Millisecond
	if exit, out := c.run(command); exit.Code != 0 || exit.TimedOut || exit.Waited == 0 {
		t.Errorf("a short job ended with %+v and printed %q; want it to wait, and finish", exit, out)
	}
	command = commandIn(c.dir, python(), "-S", "-c", spin)
	command.Timeout = 100 * time.Millisecond
	if exit, _ := c.run(command); !exit.TimedOut || exit.Starved {
		t.Errorf("an endless loop ended with %+v; want a time-out", exit)
	}
}
