package gate

const (
	// A task is rerun up to rerunCap trials in all, or minReruns past its
	// planned ones if that is more.
	rerunCap  = 150
	minReruns = 20

	// A task is guarded if guardTrials straight failures would prove a fall.
	guardTrials = 50

	// The odds at which the search for a fall of detect_drop is given up.
	quietGiveUpOdds = 25
)

// A test says when a task's trials prove it worse than its baseline. Its cut-offs
// allow for a look after every trial, so it is safe to stop for any reason.
type test struct {
	base        Tally
	first, last int     // the first and the last number of trials at which it looks
	everyUntil  int     // up to here it looks after every trial
	cutoff      float64 // the p-value at which those looks block
	late        []look  // the looks after everyUntil
	drop        float64 // detect_drop; 0 for a large fall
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
	for _, trial := range seen {
		current = current.after(trial.passed)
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

// guards reports whether a collapse would be proven on a modest number of trials.
func (t *test) guards() bool {
	if t.drop > 0 {
		return t.provable(Tally{})
	}
	return t.blocks(Tally{0, max(guardTrials, t.first+minReruns)})
}
