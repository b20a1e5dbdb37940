package gate

import "math"

// The odds on a fall at which a task's screen ends, and its confirmation.
var (
	screenLetGo = -math.Log(5)
	screenFlag  = math.Log(200)
	freshLetGo  = -math.Log(200)
)

const (
	// A task that passed at least solidRate of its baseline is watched for a
	// fall to solidFall of its rate, and any other for a near collapse.
	solidRate = 0.75
	solidFall = 0.44
	weakFall  = 0.02

	// lostWealth is where a wager is given up, and levelWealth how far it may rise and still show nothing.
	lostWealth  = 0.1
	levelWealth = 2
)

// An ending is how a test ended.
type ending int

const (
	unfinished ending = iota
	letGo             // no fall was proven
	fell              // the change is proven worse than its control or, with none, than the baseline
	bothFell          // the change and its control are both proven worse than the baseline
)

// A course is how far a task's own test has got. The test screens the task for
// as long as a fall is in doubt, and confirms one that is likely on fresh trials.
type course struct {
	ending   ending
	next     Batch   // what it needs, if it is unfinished
	screened int     // the trials that the screen took
	used     int     // those, and the fresh ones
	scores   *Scores // of the fresh trials, if a fall in scores is what was proven
}

// follow takes the task's test of passes through its trials.
func (g *guard) follow(seen outcomes) course {
	c, flagged := g.screen(seen)
	switch {
	case !flagged:
		return c
	case g.control == Paired:
		return g.confirmByControl(c, seen)
	}
	c = g.confirmByBaseline(c, seen)
	if c.ending == fell && g.control == Identical {
		c.ending = bothFell
	}
	return c
}

// suspicion returns even odds on the fall that the task is watched for.
func (g *guard) suspicion() odds {
	base := g.test.base
	switch o := oddsOfFall(base, weakFall); {
	case g.test.drop > 0:
		o.fallen = max(o.fallen, o.unchanged()-g.test.drop)
		return o
	case base.Trials > 0 && base.rate() >= solidRate:
		return oddsOfFall(base, solidFall)
	default:
		return o
	}
}

// screen reports whether the trials make a fall likely enough to confirm.
func (g *guard) screen(seen outcomes) (c course, flagged bool) {
	if !g.guarded || g.quarantine != "" {
		if len(seen) < g.Planned {
			return course{next: Batch{Trials: g.Planned - len(seen)}}, false
		}
		return course{ending: letGo, screened: g.Planned, used: g.Planned}, false
	}
	ends := func(t Tally, o odds) bool { return t.Trials >= g.Planned && (g.flags(t, o) || g.clears(t, o)) }
	current, o := Tally{}, g.suspicion()
	for !ends(current, o) {
		if current.Trials == len(seen) {
			c.next.Trials = shortestWay(current, o, ends)
			return c, false
		}
		passed := seen[current.Trials].passed
		current, o = current.after(passed), o.after(passed)
	}
	c.screened, c.used = current.Trials, current.Trials
	if flagged = g.flags(current, o); !flagged {
		c.ending = letGo
	}
	return c, flagged
}

// flags reports whether the screen hands the task on. For a small fall, odds are too blunt.
func (g *guard) flags(current Tally, o odds) bool {
	return g.test.drop == 0 && o.log >= screenFlag || g.test.blocks(current)
}

// clears reports whether the screen lets the task go.
func (g *guard) clears(current Tally, o odds) bool {
	if g.test.drop > 0 {
		return o.log <= -math.Log(quietGiveUpOdds) || !g.test.provable(current)
	}
	return o.log <= screenLetGo || current.Trials >= g.test.last
}

// shortestWay returns the fewest further trials that could end a test, so that
// running them at once wastes none.
func shortestWay(current Tally, o odds, ends func(Tally, odds) bool) int {
	passing, failing := o, o
	for n := 1; ; n++ {
		passing, failing = passing.after(true), failing.after(false)
		if ends(current.plus(n, 0), passing) || ends(current.plus(0, n), failing) {
			return n
		}
	}
}

// confirmByBaseline wants a proof against the baseline, and fresh trials that
// speak for a fall by themselves, so that one burst of failures is not enough.
func (g *guard) confirmByBaseline(c course, seen outcomes) course {
	screened := seen.first(c.screened)
	current, fresh := screened, g.suspicion()
	proven := g.test.blocks(current)
	if proven && c.screened > g.Planned+minReruns {
		c.ending = fell // these trials came in many batches
		return c
	}
	end := func(current Tally, fresh odds) ending {
		switch {
		case (proven || g.test.blocks(current)) && proves(g.test.base, current.minus(screened), notable):
			return fell
		case fresh.log <= freshLetGo, !proven && !g.test.provable(current), current.Trials >= g.test.last:
			return letGo
		}
		return unfinished
	}
	for _, trial := range seen[c.screened:] {
		current, fresh = current.after(trial.passed), fresh.after(trial.passed)
		proven = proven || g.test.blocks(current)
		c.used++
		c.ending = end(current, fresh)
		if c.ending != unfinished {
			return c
		}
	}
	c.next.Trials = shortestWay(current, fresh, func(t Tally, o odds) bool { return end(t, o) != unfinished })
	return c
}

// A contest is the fresh pairs of one task, change beside control.
type contest struct {
	wager
	change   odds  // on its fall from the baseline
	controls Tally // the control's trials
	proven   bool  // the change is worse than the baseline
}

// confirmByControl bets on fresh pairs. It goes on while the change may be worse
// than its control, or both may be worse than the baseline.
func (g *guard) confirmByControl(c course, seen outcomes) course {
	s := contest{wager: wager{stakes: taskStakes}, change: g.suspicion()}
	if g.test.drop > 0 {
		s.stakes = quietStakes
	}
	current := seen.first(c.screened)
	s.proven = g.staleness.proven(seen[:c.screened])
	for _, trial := range seen[c.screened:] {
		current = current.after(trial.passed)
		s.proven = s.proven || g.staleness.blocks(current)
		c.used++
		if !trial.paired {
			continue
		}
		s.wager, s.controls = s.after(trial), s.controls.after(trial.controlPassed)
		s.change = s.change.after(trial.passed)
		c.ending = g.endContest(s, current)
		if c.ending != unfinished {
			return c
		}
	}
	// Half the shortest way to a proof keeps the batches few, and wastes little on a task that is let go.
	c.next = Batch{Trials: max((s.winsTo(g.goal())+1)/2, minPairs, s.controls.Trials/8), Paired: true}
	return c
}

var (
	taskStakes  = []float64{0.5, 0.7, 0.9}
	quietStakes = []float64{0.15, 0.3, 0.6, 0.9}
)

// minPairs is the smallest batch of a task's pairs.
const minPairs = 2

// goal is the wealth that proves the task worse than its control.
func (g *guard) goal() float64 { return 1 / (g.share * controlPart) }

func (g *guard) endContest(s contest, current Tally) ending {
	wealth, spent := s.wealth(), s.controls.Trials >= g.mostPairs()
	level, lost := wealth < levelWealth, wealth < lostWealth
	mayBeStale := g.headsForProof(s.controls) && (s.proven || g.staleness.provable(current))
	switch {
	case wealth >= g.goal():
		return fell
	case s.proven && proves(g.test.base, s.controls, g.staleness.cutoff) && (level || spent):
		return bothFell
	case spent, level && s.change.log <= freshLetGo, lost && !mayBeStale:
		return letGo
	}
	return unfinished
}

// headsForProof reports whether a control that went on as it has would soon be proven worse than the baseline.
func (g *guard) headsForProof(control Tally) bool {
	horizon := guardTrials
	if g.test.drop > 0 {
		horizon = g.test.last
	}
	then := Tally{control.Passes * horizon / control.Trials, horizon}
	return control.Trials < horizon && proves(g.test.base, then, g.staleness.cutoff)
}

// mostPairs is the cap on a task's pairs. A sequential bet on a small fall needs more than the baseline has.
func (g *guard) mostPairs() int {
	if g.test.drop > 0 {
		return 3 * g.test.last
	}
	return rerunCap
}
