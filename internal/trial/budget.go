package trial

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"evalgate/schema"
)

// A Budget is what some runs may spend between them.
type Budget struct {
	limits schema.Budget
	start  time.Time

	mu           sync.Mutex
	trials       int
	cost         float64
	dearest      float64 // of the trials that were judged, with their judges
	costReported bool    // by a candidate
	costMissing  bool
}

// NewBudget returns a budget whose clock starts now.
func NewBudget(limits schema.Budget) *Budget { return &Budget{limits: limits, start: time.Now()} }

// Spent returns the trials begun and their cost; nil if none reported one.
func (b *Budget) Spent() (trials int, cost *float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.costReported || b.cost > 0 {
		cost = new(b.cost)
	}
	return b.trials, cost
}

// Limit returns a source that spends the budget on the trials that it passes
// on, and stops the run when that is gone. A source that is not metered never reports a cost.
func (b *Budget) Limit(from Source, metered bool) Source {
	return limited{b.LimitJudges(from), b, metered}
}

type limited struct {
	Source
	budget  *Budget
	metered bool
}

func (l limited) Run(ctx context.Context, batch []Request, emit Emit) error {
	ctx, cancel := l.budget.InTime(ctx)
	defer cancel()
	var refused error
	for i, request := range batch {
		if request.Earlier != nil {
			continue // judging again costs no trial
		}
		refused = l.budget.take(request.Trials())
		if refused != nil {
			batch = batch[:i]
			break
		}
	}
	if len(batch) == 0 {
		return refused
	}
	err := l.Source.Run(ctx, batch, func(request Request, record Record) {
		if record.Paid() {
			for _, side := range record.Sample.Sides() {
				l.budget.spend(side, l.metered)
			}
		}
		emit(request, record)
	})
	return cmp.Or(err, refused)
}

// LimitJudges returns a source that spends the budget on its trials' judges alone,
// and passes on no trial with a judge once the cost has run out.
func (b *Budget) LimitJudges(from Source) Source { return judged{from, b} }

type judged struct {
	Source
	budget *Budget
}

func (j judged) Run(ctx context.Context, batch []Request, emit Emit) error {
	refused := j.budget.Afford()
	if refused != nil && slices.ContainsFunc(batch, func(r Request) bool { return r.Task.HasJudge() }) {
		return refused
	}
	return j.Source.Run(ctx, batch, func(request Request, record Record) {
		if record.Paid() || request.Earlier != nil {
			for _, side := range record.Sample.Sides() {
				j.budget.Charge(side.JudgeUsage)
			}
		}
		emit(request, record)
	})
}

// Charge spends what judges have used.
func (b *Budget) Charge(used schema.JudgeUsage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cost += used.Cost
}

// Afford says why no judge may be asked; nil if one may.
func (b *Budget) Afford() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.outOfCost()
}

// pairsLeft returns how many pairs of the dearest trial so far the cost still covers; 0 before the first.
func (b *Budget) pairsLeft() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.limits.Cost == 0:
		return math.MaxInt
	case b.dearest == 0:
		return 0
	}
	return int(min((b.limits.Cost-b.cost)/(2*b.dearest), math.MaxInt32))
}

func (b *Budget) outOfCost() error {
	if b.limits.Cost > 0 && b.cost >= b.limits.Cost*(1-1e-9) {
		return spentf("budget.cost of %v ran out", b.limits.Cost)
	}
	return nil
}

// InTime returns a context that ends when the budget's time does.
func (b *Budget) InTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if b.limits.Time.Duration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, b.start.Add(b.limits.Time.Duration), b.outOfTime())
}

// Since moves the start of the budget's time back to t, unless that is zero. It must be called before any trial.
func (b *Budget) Since(t time.Time) *Budget {
	b.start = cmp.Or(t, b.start)
	return b
}

func (b *Budget) outOfTime() error { return spentf("budget.time of %v ran out", b.limits.Time) }

// Spent is the error of a run that its budget stopped.
type Spent struct{ error }

func spentf(format string, args ...any) error { return Spent{fmt.Errorf(format, args...)} }

// take accounts for n more trials, or says why they may not start.
func (b *Budget) take(n int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.check(n)
	if err == nil {
		b.trials += n
	}
	return err
}

// Exhausted reports whether no further trial may start.
func (b *Budget) Exhausted() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.check(1) != nil
}

func (b *Budget) check(n int) error {
	switch limits := b.limits; {
	case limits.Trials > 0 && b.trials+n > limits.Trials:
		return spentf("budget.trials of %d ran out", limits.Trials)
	case b.outOfCost() != nil:
		return b.outOfCost()
	case limits.Cost > 0 && b.costMissing && !b.costReported:
		return spentf("budget.cost cannot be kept, since the candidate reports no cost_units in $EVALGATE_RESULT")
	case limits.Time.Duration > 0 && time.Since(b.start) >= limits.Time.Duration:
		return b.outOfTime()
	}
	return nil
}

func (b *Budget) spend(s schema.Sample, metered bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case s.Cost != nil:
		b.cost, b.costReported = b.cost+*s.Cost, true
		if !s.Error {
			b.dearest = max(b.dearest, *s.Cost+s.JudgeUsage.Cost)
		}
	case s.Passed && metered:
		// Only a pass shows that the candidate ran to its end and still said nothing.
		b.costMissing = true
	}
}
