// Package runaway notices a CUE evaluation that runs away. An evaluation
// cannot be cancelled, so it is left to main to end the process.
package runaway

import (
	"fmt"
	"runtime/metrics"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// interval is how often evaluations are looked at. Most end before the first look.
const interval = 20 * time.Millisecond

// maxStrikes is how many looks several suspects are given to come down to one.
const maxStrikes = 25

// A usage is what the process has spent, or what one evaluation may spend.
type usage struct {
	time        time.Duration
	heap, stack int64 // bytes
}

// The stack's limit is under the one at which Go itself gives up.
var process = watchdog{limit: usage{time: 20 * time.Second, heap: 2 << 30, stack: 200 << 20}, measure: measure}

// Watch holds an evaluation of subject, such as a file's name, to the limits until done is called.
func Watch(subject string) (done func()) { return process.watch(subject) }

// OnOverrun has handle called, from another goroutine, when an evaluation
// passes a limit. Handlers run as deferred calls do, the latest first.
func OnOverrun(handle func(error)) (remove func()) { return process.onOverrun(handle) }

// SetHeapLimit lets a test see an overrun without gigabytes. Call it before any evaluation.
func SetHeapLimit(bytes int64) { process.limit.heap = bytes }

type evaluation struct {
	subject string
	spent   usage
	strikes int // looks that found it past a limit
}

type watchdog struct {
	limit   usage
	measure func() usage

	mu       sync.Mutex
	running  []*evaluation // the oldest first
	handlers []*func(error)
	awake    bool
}

func (w *watchdog) watch(subject string) func() {
	e := &evaluation{subject: subject}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = append(w.running, e)
	if !w.awake {
		w.awake = true
		go w.patrol(w.measure(), time.Now())
	}
	return remover(&w.mu, &w.running, e)
}

func (w *watchdog) onOverrun(handle func(error)) func() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handlers = append(w.handlers, &handle)
	return remover(&w.mu, &w.handlers, &handle)
}

func remover[T comparable](mu *sync.Mutex, list *[]T, item T) func() {
	return func() {
		mu.Lock()
		defer mu.Unlock()
		*list = slices.DeleteFunc(*list, func(other T) bool { return other == item })
	}
}

// patrol looks at the evaluations until none is left.
func (w *watchdog) patrol(before usage, then time.Time) {
	for awake := true; awake; {
		time.Sleep(interval)
		after, now := w.measure(), time.Now()
		// Time counts only while a processor works for us: not on a busy or a sleeping machine.
		step := usage{min(after.time-before.time, now.Sub(then)), after.heap - before.heap, after.stack - before.stack}
		before, then = after, now

		w.mu.Lock()
		err, handlers := w.charge(step), slices.Clone(w.handlers)
		awake = len(w.running) > 0
		w.awake = awake
		w.mu.Unlock()
		if err != nil {
			for _, handle := range slices.Backward(handlers) {
				(*handle)(err)
			}
		}
	}
}

// charge adds step to each running evaluation. The process is measured as a
// whole, so when several are past a limit the innocent get a moment to end.
// After that the oldest takes the blame.
func (w *watchdog) charge(step usage) error {
	var suspects []*evaluation
	for _, e := range w.running {
		e.spent = usage{e.spent.time + step.time, e.spent.heap + step.heap, e.spent.stack + step.stack}
		if e.spent.past(w.limit) != "" {
			e.strikes++
			suspects = append(suspects, e)
		}
	}
	if len(suspects) == 0 || len(suspects) > 1 && suspects[0].strikes < maxStrikes {
		return nil
	}
	e := suspects[0]
	w.running = slices.DeleteFunc(w.running, func(other *evaluation) bool { return other == e })
	return &Overrun{e.subject, e.spent.past(w.limit)}
}

// An Overrun is the error for an evaluation that has passed a limit.
type Overrun struct {
	Subject string
	Limit   string // such as "takes longer than the limit of 20s"
}

func (o *Overrun) Error() string {
	const remedy = "look for a comprehension, a recursion or a repetition that runs away, or split the suite"
	return fmt.Sprintf("%s: evaluating its CUE %s; %s", o.Subject, o.Limit, remedy)
}

// past words the limit that u exceeds, if any.
func (u usage) past(limit usage) string {
	switch {
	case u.time > limit.time:
		return fmt.Sprintf("takes longer than the limit of %v", limit.time)
	case u.heap > limit.heap:
		return fmt.Sprintf("takes more memory than the limit of %s", humanize.IBytes(uint64(limit.heap)))
	case u.stack > limit.stack:
		return fmt.Sprintf("nests deeper than the limit of %s of stack", humanize.IBytes(uint64(limit.stack)))
	}
	return ""
}

func measure() usage {
	var self syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &self) // it fails only on bad arguments
	memory := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(memory)
	return usage{time.Duration(self.Utime.Nano() + self.Stime.Nano()), int64(memory[0].Value.Uint64()), int64(memory[1].Value.Uint64())}
}
