package gate

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

const (
	// A task is rerun up to rerunCap trials in all, or minReruns past its
	// planned ones if that is more.
	rerunCap  = 40
	minReruns = 20

	// A large fall leaves this share of the baseline's rate. Reruns stop once
	// the trials are giveUpOdds times likelier under no fall than under that one.
	largeFall  = 0.2
	giveUpOdds = 10

	// The odds at which the search for a fall of detect_drop is given up.
	quietGiveUpOdds = 25
)

// A test is the sequential test of one task against its baseline.
type test struct {
	base        Tally
	first, last int     // the first and the last number of trials at which it looks
	everyUntil  int     // up to here it looks after every trial
	cutoff      float64 // the p-value at which those looks block
	late        []look  // the looks after everyUntil
	drop        float64 // detect_drop; 0 for a large fall
	thorough    bool    // it goes on even while the trials look no worse
}

type look struct {
	trials int
	cutoff float64
}

func newTest(base Tally, d design, planned int, share float64) *test {
	last := max(rerunCap, planned+minReruns)
	return &test{
		base: base, first: planned, last: last, everyUntil: last,
		cutoff: schedule{d, planned, last, share}.cutoff(),
	}
}

// The parts of a quiet task's share. They add up to 1.
const (
	quietEarlyPart = 0.10 // the usual looks, which catch a collapse
	quietHalfPart  = 0.05 // each of the looks at an eighth, a quarter and a half
	quietLastPart  = 0.75
)

// newQuietTest returns a test for a small fall, which runs as many trials as
// the baseline has. base must be a count that was fixed before it was drawn.
func newQuietTest(base Tally, planned int, share, drop float64) *test {
	t := newTest(base, design{first: base.Trials}, planned, share*quietEarlyPart)
	t.drop, t.last = drop, max(base.Trials, t.last)
	for _, divisor := range []int{8, 4, 2} {
		t.late = append(t.late, look{t.last / divisor, share * quietHalfPart})
	}
	t.late = append(t.late, look{t.last, share * quietLastPart})
	return t
}

// blocks reports whether the test blocks on reaching this tally.
func (t *test) blocks(current Tally) bool {
	if current.Trials < t.first {
		return false
	}
	for _, l := range t.late {
		if l.trials == current.Trials && proves(t.base, current, l.cutoff) {
			return true
		}
	}
	return current.Trials <= t.everyUntil && proves(t.base, current, t.cutoff)
}

// proven reports whether the test blocks at any look along seen.
func (t *test) proven(seen outcomes) bool {
	var current Tally
	for _, passed := range seen {
		if current.Trials++; passed {
			current.Passes++
		}
		if t.blocks(current) {
			return true
		}
	}
	return false
}

// provable reports whether a proof is still possible, were every further trial to fail.
func (t *test) provable(current Tally) bool {
	return current.Trials < t.last && t.blocks(Tally{current.Passes, t.last})
}

// collapseTrials returns how many straight failures prove a fall; 0 if none do.
func (t *test) collapseTrials() int {
	for n := t.first; n <= t.last; n++ {
		if t.blocks(Tally{0, n}) {
			return n
		}
	}
	return 0
}

// settled reports whether further trials are not worth their price.
func (t *test) settled(current Tally) bool {
	return t.drop == 0 && !t.thorough && !current.below(t.base) || t.unlikely(current) || !t.provable(current)
}

// unlikely reports whether the trials speak against the fall that the test looks for.
func (t *test) unlikely(current Tally) bool {
	// Under no fall the rate follows the Jeffreys posterior of the baseline.
	a, b := float64(t.base.Passes)+0.5, float64(t.base.failures())+0.5
	passes, failures := float64(current.Passes), float64(current.failures())
	fallen, odds := largeFall*a/(a+b), float64(giveUpOdds)
	if t.drop > 0 {
		fallen, odds = max(fallen, a/(a+b)-t.drop), quietGiveUpOdds
	}
	logUnchanged := mathext.Lbeta(a+passes, b+failures) - mathext.Lbeta(a, b)
	logFallen := passes*math.Log(fallen) + failures*math.Log1p(-fallen)
	return logUnchanged-logFallen >= math.Log(odds)
}

// more returns how many further trials to run: the most that cannot overshoot
// a decision, so that running them at once wastes none.
func (t *test) more(seen outcomes) int {
	if len(seen) < t.first {
		return t.first - len(seen)
	}
	current := seen.all()
	if t.settled(current) || t.proven(seen) {
		return 0
	}
	n := 1
	for !t.settled(current.plus(n, 0)) && !t.settled(current.plus(0, n)) && !t.blocks(current.plus(0, n)) {
		n++
	}
	return n
}
