package headroom

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestShortage(t *testing.T) {
	for _, c := range []struct {
		name    string
		reading Reading
		printed string
		want    string
	}{
		{"a complaint alone is nothing", Reading{}, "No space left on device", ""},
		{"low alone is nothing", Reading{space: low}, "wrong answer", ""},
		{"low with another's complaint", Reading{space: low}, "Too many open files", ""},
		{"low with its complaint", Reading{processes: low}, "sh: 1: Cannot fork", "ulimit -u"},
		{"out needs no complaint", Reading{inodes: out}, "", "no inodes"},
	} {
		err := c.reading.Shortage(c.printed)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: Shortage() = %v; want %q", c.name, err, c.want)
		}
	}
}

func TestGaugeSeesOpenFilesRunOut(t *testing.T) {
	gauge := NewGauge(t.TempDir(), 0)
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	few := syscall.Rlimit{Cur: 64, Max: limit.Max}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) })
	if err := errors.Join(err, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &few)); err != nil {
		t.Fatal(err)
	}
	if got := gauge.Read()[files]; got != ample {
		t.Errorf("with few files open, the level is %v", got)
	}
	for file, err := os.Open(os.DevNull); err == nil; file, err = os.Open(os.DevNull) {
		defer file.Close()
	}
	if got := gauge.Read()[files]; got != out {
		t.Errorf("with no file left, the level is %v", got)
	}
}

func TestOnlyAShortageThatOutlastsTheWorkIsAnError(t *testing.T) {
	for _, lasts := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var full atomic.Bool
			m := NewMonitor(func() Reading {
				if full.Load() {
					return Reading{space: out}
				}
				return Reading{}
			})
			work := m.Watch()
			full.Store(true)
			awaited := make(chan error, 1)
			go func() { awaited <- m.Await(t.Context()) }()
			time.Sleep(time.Minute)
			if len(awaited) > 0 {
				t.Fatal("Await returned while work was under way on a full disk")
			}
			full.Store(lasts)
			if work.End().Shortage() == nil {
				t.Error("the watch missed the shortage")
			}
			if err := <-awaited; (err != nil) != lasts {
				t.Errorf("with a shortage that lasts = %v, Await() = %v", lasts, err)
			}
			time.Sleep(time.Second) // for the patrol to end
		})
	}
}

func TestTurnsAreSharedOnlyWhileAProcessorIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, idle := NewTurns(2), false
		turns.idle = func(int) bool { return idle }
		take := func(want bool) func() {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			release, err := turns.Take(ctx)
			if (err == nil) != want {
				t.Fatalf("Take() = %v; want a turn: %v", err, want)
			}
			return release
		}
		take(true)
		release := take(true)
		take(false)
		release()
		take(true)
		idle = true
		take(true)()
		idle = false
		take(false)
	})
}
