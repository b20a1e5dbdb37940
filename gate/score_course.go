package gate

import (
	"maps"
	"math"
	"slices"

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
		variance := math.Pow(strata{s}.fall(), 2) / 2 // with one trial in the baseline, this errs high
		if len(s.before) > 1 {
			variance = stat.Variance(s.before, nil)
		}
		variance = max(variance, leastSpread*leastSpread)
		d.spread += math.Sqrt(variance) / n
		d.variance += variance * (1/float64(len(s.before)) + 1/float64(len(s.now))) / (n * n)
	}
	return d
}

// logOdds weighs a fall of this size against none.
func (d drop) logOdds(size float64) float64 { return size * (d.fall - size/2) / d.variance }

// A scoreCourse is how far a test of scores has got.
type scoreCourse struct {
	scoreWatch
	*dealer
	share  float64 // its allowed chance of a false alarm
	paired bool
	fresh  map[*member]outcomes
}

// test tests the scores of the dealer's members, which all have the same control.
func (w scoreWatch) test(d *dealer, share float64) (ending, *Scores) {
	control := d.members[0].control
	c := scoreCourse{scoreWatch: w, dealer: d, share: share, paired: control == Paired, fresh: map[*member]outcomes{}}
	size, flagged := c.screen()
	switch {
	case len(d.next) > 0:
		return unfinished, nil
	case !flagged:
		return letGo, nil
	}
	end := c.confirm(size)
	if end == unfinished || end == letGo {
		return end, nil
	}
	if control == Identical {
		end = bothFell
	}
	means := c.changes().means()
	if c.paired {
		means.Control = &c.controls().means().Current
	}
	return end, means
}

// screen reports whether a fall is likely enough to confirm, and of what size.
// While that is in doubt, it reads one more trial of every task.
func (c scoreCourse) screen() (size float64, flagged bool) {
	for round := 0; ; round++ {
		trials := func(m *member) outcomes { return m.seen.upTo(m.Planned + round) }
		graded := false
		for _, m := range c.members {
			m.read = max(m.read, m.Planned+round)
			graded = graded || m.scores.graded() || trials(m).graded()
		}
		d := newDrop(beside(c.members, trials))
		size = min(max(smallScoreFall, c.sized*d.spread), d.from)
		odds := d.logOdds(size)
		switch {
		case !graded || size < c.least:
			return 0, false
		case d.fall >= c.least-tolerance && d.fall >= c.flagAt*math.Sqrt(d.variance):
			return min(size, d.fall), true
		case odds <= c.letGo:
			return 0, false
		case round*len(c.members) >= c.extras:
			return size, odds > 0
		case !c.reach(func(m *member) int { return m.Planned + round + 1 }):
			return size, c.outOfStock() && odds >= -c.letGo/2
		}
	}
}

// confirm seeks a proof on fresh trials, for as long as they leave a fall of this size likely.
func (c scoreCourse) confirm(size float64) ending {
	level := c.share / float64(len(c.looks))
	if c.paired {
		level *= 1 - controlPart
	}
	dealt, proven := 0, false
	for i, total := range c.looks {
		keep := func(m *member, trial outcome) { c.fresh[m] = append(c.fresh[m], trial) }
		if !c.deal(c.members, dealt, Batch{Trials: total - dealt, Paired: c.paired}, keep) {
			return unfinished
		}
		dealt = total
		proven = proven || c.changes().lower(c.least, level)
		pairs := c.pairs()
		wealth := pairs.wealth() // 1 with no control
		switch apart := wealth >= levelWealth && pairs.fall() >= c.least-tolerance; {
		case proven && !c.paired, apart && wealth >= 1/(c.share*controlPart):
			return fell
		case apart && i < len(c.looks)-1:
		case proven && c.controls().lower(c.least, notable):
			return bothFell
		case newDrop(c.changes()).logOdds(size) <= suiteFreshLetGo:
			return letGo
		}
	}
	return letGo
}

// changes sets the change's fresh trials beside the baseline.
func (c scoreCourse) changes() strata {
	return beside(c.members, func(m *member) outcomes { return c.fresh[m] })
}

// controls sets the control's beside the baseline.
func (c scoreCourse) controls() strata {
	return beside(c.members, func(m *member) outcomes { return c.fresh[m].controls() })
}

// pairs sets each fresh trial of the change beside the control's.
func (c scoreCourse) pairs() (pairs strata) {
	for _, m := range c.members {
		for _, trial := range c.fresh[m] {
			if c.paired {
				pairs = append(pairs, stratum{[]float64{trial.controlScore}, []float64{trial.score}})
			}
		}
	}
	return pairs
}

// testsScores reports whether the task's scores have a test of their own.
func (g *guard) testsScores() bool { return g.scored() && !g.whole }

// followScores takes the task's test of scores through its trials, once that of its passes has ended as c.
func (g *guard) followScores(c course, seen outcomes) course {
	m := &member{judged: &judged{guard: g, seen: seen}, read: c.used}
	d := &dealer{members: []*member{m}, next: map[string]Batch{}}
	c.ending, c.scores = taskScores.test(d, g.scoreShare)
	c.used, c.next = m.read, d.next[g.ID]
	return c
}

// testScores is the suite's test of scores. Tasks whose falls were accepted have
// no control, so they are tested apart from the others.
func (s *survey) testScores() ending {
	byControl := map[Control][]*member{}
	for _, m := range s.pick(func(m *member) bool { return m.scored() }) {
		byControl[m.control] = append(byControl[m.control], m)
	}
	worst := letGo
	for _, control := range slices.Sorted(maps.Keys(byControl)) {
		members := byControl[control]
		if len(members) == 1 && members[0].testsScores() {
			continue
		}
		d := &dealer{members: members, next: s.next, stock: s.stock}
		switch end, scores := suiteScores.test(d, s.scoreShare/float64(len(byControl))); end {
		case unfinished, fell:
			s.scores = scores
			return end
		case bothFell:
			s.scores, worst = scores, end
		}
	}
	return worst
}
