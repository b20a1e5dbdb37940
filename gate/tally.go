package gate

import (
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/combin"

	"evalgate/schema"
)

// A Tally counts judged trials.
type Tally struct {
	Passes int `json:"passes"`
	Trials int `json:"trials"`
}

// Count tallies the judged trials among attempts.
func Count(attempts []schema.Sample) Tally {
	passes, trials := schema.Judged(attempts)
	return Tally{passes, trials}
}

func (t Tally) String() string { return fmt.Sprintf("%d/%d", t.Passes, t.Trials) }

func (t Tally) failures() int { return t.Trials - t.Passes }

// rate must not be called on an empty tally.
func (t Tally) rate() float64 { return float64(t.Passes) / float64(t.Trials) }

func (t Tally) plus(passes, failures int) Tally {
	return Tally{t.Passes + passes, t.Trials + passes + failures}
}

// below reports whether t's observed rate is lower than other's.
func (t Tally) below(other Tally) bool { return t.Passes*other.Trials < other.Passes*t.Trials }

func (t Tally) minus(part Tally) Tally { return t.plus(-part.Passes, -part.failures()) }

func (t Tally) after(passed bool) Tally {
	if passed {
		return t.plus(1, 0)
	}
	return t.plus(0, 1)
}

// Pairs counts the trials of a change and of its control that were made side by side.
type Pairs struct {
	Change  Tally `json:"change"`
	Control Tally `json:"control"`
}

func (p Pairs) after(pair outcome) Pairs {
	return Pairs{p.Change.after(pair.passed), p.Control.after(pair.controlPassed)}
}

// An outcome is a judged trial and, if it is paired, the control's beside it.
type outcome struct {
	passed, paired, controlPassed bool
	score, controlScore           float64
	graded                        bool // its score says more than whether it passed
}

// newOutcome reads a judged trial, and the control's beside it, which may be nil.
func newOutcome(s, control *schema.Sample) outcome {
	o := outcome{passed: s.Passed, paired: control != nil && !control.Error, score: s.Worth()}
	o.graded = o.score != schema.Sample{Passed: s.Passed}.Worth()
	if o.paired {
		o.controlPassed, o.controlScore = control.Passed, control.Worth()
	}
	return o
}

// outcomes are a task's judged trials in trial order.
type outcomes []outcome

// observe reads attempts up to the first gap in their numbers. A trial that
// finished after an earlier one was cut off must not count, or fast failures
// would be counted ahead of slow passes. With strict set, excused attempts are failures.
func observe(attempts []schema.Sample, strict bool) outcomes {
	seen := make(outcomes, 0, len(attempts))
	for i := range attempts {
		s, control := &attempts[i], attempts[i].Control
		if s.Index != attempts[0].Index+i {
			break
		}
		if strict {
			s, control = unexcused(s), unexcused(control)
		}
		if !s.Error {
			seen = append(seen, newOutcome(s, control))
		}
	}
	return seen
}

// evidence is observe for a verdict, where a missing first trial is a gap too.
func evidence(attempts []schema.Sample, strict bool) outcomes {
	if len(attempts) == 0 || attempts[0].Index != 0 {
		return nil
	}
	return observe(attempts, strict)
}

// first tallies the first n outcomes, or all if there are fewer.
func (o outcomes) first(n int) Tally {
	t := Tally{Trials: min(n, len(o))}
	for _, trial := range o[:t.Trials] {
		if trial.passed {
			t.Passes++
		}
	}
	return t
}

// upTo returns the first n outcomes, or all if there are fewer.
func (o outcomes) upTo(n int) outcomes { return o[:min(n, len(o))] }

func (o outcomes) all() Tally { return o.first(len(o)) }

func (o outcomes) pairs() (p Pairs) {
	for _, trial := range o {
		if trial.paired {
			p = p.after(trial)
		}
	}
	return p
}

// logFactorials spares the usual counts a call to Lgamma, where a decision
// would otherwise spend most of its time.
var logFactorials = sync.OnceValue(func() (table *[2048]float64) {
	table = new([2048]float64)
	for n := range table {
		table[n], _ = math.Lgamma(float64(n + 1))
	}
	return table
})

func logChoose(n, k int) float64 {
	if table := logFactorials(); n < len(table) {
		return table[n] - table[k] - table[n-k]
	}
	return combin.LogGeneralizedBinomial(float64(n), float64(k))
}

// hypergeometric returns the chance that x of pooled's passes fall among n of its trials.
func hypergeometric(x, n int, pooled Tally) float64 {
	if x < 0 || x > n || x > pooled.Passes || n-x > pooled.failures() {
		return 0
	}
	return math.Exp(logChoose(pooled.Passes, x) + logChoose(pooled.failures(), n-x) - logChoose(pooled.Trials, n))
}

// fisher returns the one-sided p-value of Fisher's exact test that current's
// rate is below base's.
func fisher(base, current Tally) float64 {
	if current.below(base) {
		return lowerTail(base, current)
	}
	if base.Passes == 0 || current.failures() == 0 {
		return 1
	}
	// Summing from the far side keeps the first term from underflowing.
	return 1 - lowerTail(current.plus(1, -1), base.plus(-1, 1))
}

func lowerTail(base, current Tally) float64 {
	pooled := base.plus(current.Passes, current.failures())
	term := hypergeometric(current.Passes, current.Trials, pooled)
	sum := term
	for term > sum*1e-17 && current.Passes > 0 && base.failures() > 0 {
		term *= float64(current.Passes*base.failures()) / float64((current.failures()+1)*(base.Passes+1))
		sum += term
		base, current = base.plus(1, -1), current.plus(-1, 1)
	}
	return min(sum, 1)
}
