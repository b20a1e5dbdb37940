package gate

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// A scoreWatch says how the scores of a task, or of the suite, are tested. Like
// the test of passes, which it follows, it screens and then confirms on fresh trials.
type scoreWatch struct {
	least  float64 // a smaller fall is not pursued
	sized  float64 // the screen is sized for a fall of this many standard deviations, or of smallScoreFall
	flagAt float64 // the screen flags a fall of this many standard errors
	letGo  float64 // and ends at these log odds on the fall that it is sized for
	extras int     // the most trials that it adds
	looks  []int   // the fresh trials, of all tasks together, after which a proof is sought
}

var (
	taskScores = scoreWatch{
		least: 0.05, sized: 2.5, flagAt: 3, letGo: screenLetGo, extras: 9,
		looks: []int{3, 8, 12, 18, 24, 32, 48, 64},
	}
	suiteScores = scoreWatch{
		least: 0.02, flagAt: 2.5, letGo: -math.Log(30), extras: mostExtras,
		looks: []int{24, 48, 72, 100, 150, 250, 500, 1000},
	}
)

const (
	smallScoreFall = 0.1
	// leastSpread is the smallest standard deviation that steering supposes, however steady a baseline was.
	leastSpread = 0.025
)

// A drop is a fall in a mean score as the normal approximation has it. It only
// steers where trials are spent: no verdict rests on it.
type drop struct {
	fall, variance float64
	spread         float64 // the standard deviation of one trial's score
	from           float64 // the baseline's mean
}

func newDrop(all strata) drop {
	d, n := drop{fall: all.fall(), from: all.means().Baseline}, float64(len(all))
	for _, s := range all {
		variance := max(s.variance(), leastSpread*leastSpread)
		d.spread += math.Sqrt(variance) / n
		d.variance += variance * (1/float64(len(s.before)) + 1/float64(len(s.now))) / (n * n)
	}
	return d
}

// variance estimates that of one trial's score, from the spread within each side.
// One trial a side shows no spread, so then their difference stands in, which errs high.
func (s stratum) variance() float64 {
	freedom := len(s.before) + len(s.now) - 2
	if freedom == 0 {
		return (s.before[0] - s.now[0]) * (s.before[0] - s.now[0]) / 2
	}
	squares := func(scores []float64) float64 { return stat.PopVariance(scores, nil) * float64(len(scores)) }
	return (squares(s.before) + squares(s.now)) / float64(freedom)
}

// size is the fall to look for, given the smallest that is of interest.
func (w scoreWatch) size(d drop, smallest float64) float64 {
	return min(max(smallest, w.sized*d.spread), d.from)
}

// logOdds weighs a fall of this size against none.
func (d drop) logOdds(size float64) float64 { return size * (d.fall - size/2) / d.variance }

// A scoreCourse is one test of scores, of members that all have the same control.
type scoreCourse struct {
	scoreWatch
	dealer
	share   float64 // its allowed chance of a false alarm
	control Control

	flagged  bool    // by the screen
	smallest float64 // the smallest fall to look for after that
	fresh    map[*member]outcomes
}

// end confirms a fall that was flagged. If it proves one, it returns the means of the fresh trials.
func (c *scoreCourse) end() (ending, *Scores) {
	switch {
	case len(c.next) > 0:
		return unfinished, nil
	case !c.flagged:
		return letGo, nil
	}
	end := c.confirm()
	if end == unfinished || end == letGo {
		return end, nil
	}
	means := c.changes().means()
	switch c.control {
	case Identical:
		end = bothFell
	case Paired:
		means.Control = &c.controls().means().Current
	}
	return end, means
}

// screen reports whether a fall is likely enough to confirm, and the smallest to look for.
// While that is in doubt, it reads one more trial of every task.
func (c *scoreCourse) screen() (smallest float64, flagged bool) {
	for round := 0; ; round++ {
		trials := func(m *member) outcomes { return m.seen.upTo(m.Planned + round) }
		graded := false
		for _, m := range c.members {
			m.read = max(m.read, m.Planned+round)
			graded = graded || m.scores.graded() || trials(m).graded()
		}
		d := newDrop(beside(c.members, trials))
		size := c.size(d, smallScoreFall)
		odds := d.logOdds(size)
		switch {
		case !graded || size < c.least:
			return 0, false
		case d.fall >= c.least-tolerance && d.fall >= c.flagAt*math.Sqrt(d.variance):
			return min(smallScoreFall, d.fall), true
		case odds <= c.letGo:
			return 0, false
		case round*len(c.members) >= c.extras:
			return smallScoreFall, odds > 0
		case !c.reach(func(m *member) int { return m.Planned + round + 1 }):
			return smallScoreFall, c.outOfStock() && odds >= -c.letGo/2
		}
	}
}

// confirm seeks a proof on fresh trials, for as long as they leave a fall likely.
func (c *scoreCourse) confirm() ending {
	paired := c.control == Paired
	level := c.share / float64(len(c.looks))
	if paired {
		level *= 1 - controlPart
	}
	dealt, proven := 0, false
	for i, total := range c.looks {
		keep := func(m *member, trial outcome) { c.fresh[m] = append(c.fresh[m], trial) }
		if !c.deal(c.members, dealt, Batch{Trials: total - dealt, Paired: paired}, keep) {
			return unfinished
		}
		dealt = total
		proven = proven || c.changes().lower(c.least, level)
		pairs, d := c.pairs(), newDrop(c.changes())
		wealth := pairs.wealth() // 1 with no control
		switch apart := wealth >= levelWealth && pairs.fall() >= c.least-tolerance; {
		case proven && !paired, apart && wealth >= 1/(c.share*controlPart):
			return fell
		case apart && i < len(c.looks)-1:
		case proven && c.controls().lower(c.least, notable):
			return bothFell
		case d.logOdds(c.size(d, c.smallest)) <= suiteFreshLetGo:
			return letGo
		}
	}
	return letGo
}

// changes sets the change's fresh trials beside the baseline.
func (c *scoreCourse) changes() strata {
	return beside(c.members, func(m *member) outcomes { return c.fresh[m] })
}

// controls sets the control's beside the baseline.
func (c *scoreCourse) controls() strata {
	return beside(c.members, func(m *member) outcomes { return c.fresh[m].controls() })
}

// pairs sets each fresh trial of the change beside the control's.
func (c *scoreCourse) pairs() (pairs strata) {
	for _, m := range c.members {
		for _, trial := range c.fresh[m] {
			if c.control == Paired {
				pairs = append(pairs, stratum{[]float64{trial.controlScore}, []float64{trial.score}})
			}
		}
	}
	return pairs
}
