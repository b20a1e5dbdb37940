package gate

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// OutlookRate is the rate that an outlook supposes a task to fall to.
const OutlookRate = 0.2

// rehearsals is how often a task's test is tried on drawn trials for an outlook.
const rehearsals = 500

// rehearse takes the task's test through trials at a true rate, with no control.
func (g *guard) rehearse(random *rand.Rand, rate float64) (course, outcomes) {
	var seen outcomes
	for {
		c := g.follow(seen)
		if c.ending != unfinished {
			return c, seen
		}
		for range c.next.Trials {
			seen = append(seen, outcome{passed: random.Float64() < rate})
		}
	}
}

// A prospect is what a test can do for its task.
type prospect struct {
	collapse int     // trials that prove a collapse; 0 if none do
	caught   float64 // the chance of catching a fall to OutlookRate
	// On average while the task is unchanged: its trials, and what they add to the odds on a fall of the suite.
	trials, suiteOdds float64
}

func (g *guard) prospect() (p prospect) {
	// The seed is fixed so that a suite always has the same outlook.
	random := rand.New(rand.NewPCG(1, 2))
	if c, _ := g.rehearse(random, 0); c.ending == fell {
		p.collapse = c.used
	}
	suite := oddsOfFall(g.test.base, suiteFall)
	for i := 0; i < rehearsals && g.test.drop == 0; i++ {
		if c, _ := g.rehearse(random, OutlookRate); c.ending == fell {
			p.caught += 1.0 / rehearsals
		}
		c, seen := g.rehearse(random, suite.unchanged())
		p.trials += float64(c.used) / rehearsals
		p.suiteOdds += suite.over(seen[:c.screened]).log / rehearsals
	}
	return p
}

// A Span is the range of some counts.
type Span struct{ Low, High int }

func (s *Span) add(n int) {
	if s.High == 0 || n < s.Low {
		s.Low = n
	}
	s.High = max(s.High, n)
}

// An Outlook is what a gate can detect, and what a run takes.
type Outlook struct {
	Guarded, Unguarded, Quarantined int

	Whole bool // the gate's scope is the suite, so no task is meant to be guarded

	Collapse Span    // the trials that prove that a guarded task collapsed
	Reliable int     // guarded tasks at 0.9 or more
	Caught   float64 // the mean chance, over those, of catching a fall to OutlookRate
	Planned  int     // trials
	Reruns   float64 // on average if nothing changed, leaving out the quiet tasks
	Quiet    []QuietTask

	suiteOdds float64
}

// A QuietTask is what detect_drop costs on one task.
type QuietTask struct {
	TaskID   string
	Drop     float64
	Baseline Span // trials
	Run      int  // the most trials in a run; 0 before there is a baseline
}

// Within one gate, tests of the same kind are alike.
type testKind struct {
	base    Tally
	design  design
	planned int
}

func (o *Outlook) add(g *guard, prospects map[testKind]prospect) {
	o.Planned += g.Planned
	o.Whole = g.whole
	var p prospect
	switch t, kind := g.test, (testKind{g.test.base, g.design, g.Planned}); {
	case g.quarantine != "":
		o.Quarantined++
		return
	case t.drop > 0:
		p = g.prospect()
		o.Quiet = append(o.Quiet, QuietTask{g.ID, t.drop, Span{t.base.Trials, t.base.Trials}, t.last})
	default:
		if _, known := prospects[kind]; !known {
			prospects[kind] = g.prospect()
		}
		p = prospects[kind]
		o.Reruns += max(p.trials-float64(g.Planned), 0)
		o.suiteOdds += p.suiteOdds
		if p.collapse > 0 && t.base.rate() >= 0.9 {
			o.Reliable++
			o.Caught += p.caught
		}
	}
	if p.collapse == 0 {
		o.Unguarded++
		return
	}
	o.Guarded++
	o.Collapse.add(p.collapse)
}

// Outlook sums up the prospects of the gate's tasks.
func (g *Gate) Outlook() Outlook {
	var o Outlook
	prospects := map[testKind]prospect{}
	for _, guard := range g.guards {
		o.add(guard, prospects)
	}
	if n := g.size; o.Reliable > 0 && n >= spreadTasks && n <= largeSuite {
		o.Reruns += max((suiteLetGo(n)-o.suiteOdds)/math.Log(suiteFall), 0)
	}
	o.Caught /= float64(max(o.Reliable, 1))
	return o
}

// A BaselineOutlook is what a baseline takes, and what a gate will be able to detect with it.
type BaselineOutlook struct {
	Trials   Span    // of the baseline
	Planned  int     // trials of a gate run
	Ordinary int     // tasks that are neither quiet nor in quarantine
	Collapse Span    // the trials that prove the collapse of one of those, if it passes every baseline trial
	Caught   float64 // the least chance of catching its fall to OutlookRate
	Quiet    []QuietTask
}

// Outlook sums up the prospects of the plan's tasks.
func (p *BaselinePlan) Outlook() BaselineOutlook {
	o := BaselineOutlook{Caught: 1}
	seen := map[plannedTask]bool{}
	for _, id := range slices.Sorted(maps.Keys(p.tasks)) {
		t := p.tasks[id]
		o.Planned += t.planned
		size := p.size(t)
		o.Trials.Low += size.Low
		o.Trials.High += size.High
		if t.drop > 0 {
			o.Quiet = append(o.Quiet, QuietTask{TaskID: id, Drop: t.drop, Baseline: size})
		}
		if t.drop > 0 || t.quarantined || p.whole {
			continue
		}
		o.Ordinary++
		if seen[t] {
			continue
		}
		seen[t] = true
		flawless := newTest(Tally{t.first, t.first}, t.design, t.planned, p.share)
		best := (&guard{Task: Task{Planned: t.planned}, test: flawless, guarded: true}).prospect()
		o.Collapse.add(best.collapse)
		o.Caught = min(o.Caught, best.caught)
	}
	return o
}

// size returns the fewest and the most trials that a task's baseline can take.
func (p *BaselinePlan) size(t plannedTask) (s Span) {
	for passes := range t.first + 1 {
		s.add(p.total(t, Tally{passes, t.first}))
	}
	return s
}
