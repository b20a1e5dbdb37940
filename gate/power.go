package gate

import (
	"maps"
	"slices"
)

// OutlookRate is the rate that an outlook supposes a task to fall to.
const OutlookRate = 0.2

// operate returns, for a task whose true rate is rate, the chance that the test
// blocks and the trials that it runs on average.
func (t *test) operate(rate float64) (blocked, trials float64) {
	open := []float64{1} // by passes: the chance of still running
	for n := 1; n <= t.last; n++ {
		open = append(open, 0)
		for x := n; x >= 0; x-- {
			if open[x] *= 1 - rate; x > 0 {
				open[x] += open[x-1] * rate
			}
			if open[x] < 1e-12 {
				open[x] = 0
				continue
			}
			trials += open[x]
			if current := (Tally{x, n}); t.blocks(current) {
				blocked, open[x] = blocked+open[x], 0
			} else if n >= t.first && t.settled(current) {
				open[x] = 0
			}
		}
	}
	return blocked, trials
}

// A prospect is what a test can do for its task.
type prospect struct {
	collapse int     // trials that prove a collapse; 0 if none do
	caught   float64 // the chance of catching a fall to OutlookRate
	trials   float64 // on average, while the task is unchanged
}

func (t *test) prospect() prospect {
	p := prospect{collapse: t.collapseTrials()}
	p.caught, _ = t.operate(OutlookRate)
	_, p.trials = t.operate((float64(t.base.Passes) + 0.5) / float64(t.base.Trials+1))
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

	Collapse Span    // the trials that prove that a guarded task collapsed
	Reliable int     // guarded tasks at 0.9 or more
	Caught   float64 // the mean chance, over those, of catching a fall to OutlookRate
	Planned  int     // trials
	Reruns   float64 // on average if nothing changed, leaving out the quiet tasks
	Quiet    []QuietTask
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
	var p prospect
	switch t, kind := g.test, (testKind{g.test.base, g.design, g.Planned}); {
	case g.quarantine != "":
		o.Quarantined++
		return
	case t.drop > 0:
		p.collapse = t.collapseTrials()
		o.Quiet = append(o.Quiet, QuietTask{g.ID, t.drop, Span{t.base.Trials, t.base.Trials}, t.last})
	default:
		if _, known := prospects[kind]; !known {
			prospects[kind] = t.prospect()
		}
		p = prospects[kind]
		o.Reruns += max(p.trials-float64(g.Planned), 0)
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
		if t.drop > 0 || t.quarantined {
			continue
		}
		o.Ordinary++
		if seen[t] {
			continue
		}
		seen[t] = true
		best := newTest(Tally{t.first, t.first}, t.design, t.planned, p.share).prospect()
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
