package harness

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"evalgate/schema"
)

// A Budget is what some runs may spend between them. A nil Budget has no caps.
type Budget struct {
	limits schema.Budget
	start  time.Time

	mu           sync.Mutex
	trials       int
	cost         float64
	costReported bool
	costMissing  bool
}

// NewBudget returns a budget whose clock starts now.
func NewBudget(limits schema.Budget) *Budget { return &Budget{limits: limits, start: time.Now()} }

// Spent returns the trials begun and their cost; nil if none reported one.
func (b *Budget) Spent() (trials int, cost *float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.costReported {
		cost = new(b.cost)
	}
	return b.trials, cost
}

// watch cancels a run when the time is up, until stop is called.
func (b *Budget) watch(cancel context.CancelCauseFunc) (stop func() bool) {
	if b.limits.Time.Duration == 0 {
		return func() bool { return false }
	}
	return time.AfterFunc(b.limits.Time.Duration-time.Since(b.start), func() { cancel(b.outOfTime()) }).Stop
}

func (b *Budget) outOfTime() error { return fmt.Errorf("budget.time of %v ran out", b.limits.Time) }

// take accounts for one more trial, or says why it may not start.
func (b *Budget) take() error {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.check()
	if err == nil {
		b.trials++
	}
	return err
}

// Exhausted reports whether no further trial may start.
func (b *Budget) Exhausted() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.check() != nil
}

func (b *Budget) check() error {
	switch limits := b.limits; {
	case limits.Trials > 0 && b.trials >= limits.Trials:
		return fmt.Errorf("budget.trials of %d ran out", limits.Trials)
	case limits.Cost > 0 && b.cost >= limits.Cost*(1-1e-9):
		return fmt.Errorf("budget.cost of %v ran out", limits.Cost)
	case limits.Cost > 0 && b.costMissing && !b.costReported:
		return errors.New("budget.cost cannot be kept, since the candidate reports no cost_units in $EVALGATE_RESULT")
	case limits.Time.Duration > 0 && time.Since(b.start) >= limits.Time.Duration:
		return b.outOfTime()
	}
	return nil
}

func (b *Budget) spend(c *Candidate, s schema.Sample) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case s.Cost != nil:
		b.cost, b.costReported = b.cost+*s.Cost, true
	case s.Passed && c.Info.Builtin == "":
		// Only a pass shows that the candidate ran to its end and still said nothing.
		b.costMissing = true
	}
}
