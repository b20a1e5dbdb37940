package headroom

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// interval is the time between readings.
const interval = 25 * time.Millisecond

// A Monitor reads the machine for as long as any work is under way.
type Monitor struct {
	read func() Reading

	mu      sync.Mutex
	watches map[*Watch]bool
	awake   bool
	ample   time.Time // when nothing was last seen to be out, unless something has been since
}

// NewMonitor returns a monitor that takes its readings from read.
func NewMonitor(read func() Reading) *Monitor {
	return &Monitor{read: read, watches: map[*Watch]bool{}}
}

// A Watch gathers the readings during one piece of work.
type Watch struct {
	monitor *Monitor
	worst   Reading
}

// Await returns once nothing is out. Its error is for ctx, or for a shortage
// that outlasts all the watched work, which therefore cannot be its cause.
func (m *Monitor) Await(ctx context.Context) error {
	if m.justAmple() {
		return nil
	}
	for {
		alone := m.idle() // before the reading and after it
		err := m.read().Shortage()
		if err == nil || alone && m.idle() {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(4 * interval):
		}
	}
}

func (m *Monitor) justAmple() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return time.Since(m.ample) < interval
}

func (m *Monitor) idle() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.watches) == 0
}

// Watch begins to gather readings, until End is called.
func (m *Monitor) Watch() *Watch {
	w := &Watch{monitor: m}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watches[w] = true
	if !m.awake {
		m.awake = true
		go m.patrol()
	}
	return w
}

func (m *Monitor) patrol() {
	for awake := true; awake; {
		time.Sleep(interval)
		m.Look()
		m.mu.Lock()
		awake = len(m.watches) > 0
		m.awake = awake
		m.mu.Unlock()
	}
}

// Look adds a reading to every watch. Call it before anything is cleaned up.
func (m *Monitor) Look() {
	now := m.read()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ample = time.Now()
	if now.Shortage() != nil {
		m.ample = time.Time{}
	}
	for w := range m.watches {
		w.worst = w.worst.worst(now)
	}
}

// End returns the worst that was seen. Call it once the work holds nothing more.
func (w *Watch) End() Reading {
	w.monitor.mu.Lock()
	defer w.monitor.mu.Unlock()
	delete(w.monitor.watches, w)
	return w.worst
}

// ReserveThreads leaves the runtime with n threads. Go dies if it needs one
// while the limit on processes is used up, and it keeps those that are idle.
func ReserveThreads(n int) {
	var held sync.WaitGroup
	held.Add(n)
	for range n {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			held.Done()
			held.Wait()
		}()
	}
	held.Wait()
}
