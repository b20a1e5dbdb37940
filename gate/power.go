package gate

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"evalgate/internal/text"
)

const (
	// outlookRate is the rate that the outlook supposes a task to fall to.
	outlookRate = 0.2

	// outlookQuiet is how many detect_drop tasks get a line of their own.
	outlookQuiet = 10
)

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
	caught   float64 // the chance of catching a fall to outlookRate
	trials   float64 // on average, while the task is unchanged
}

func (t *test) prospect() prospect {
	p := prospect{collapse: t.collapseTrials()}
	p.caught, _ = t.operate(outlookRate)
	_, p.trials = t.operate((float64(t.base.Passes) + 0.5) / float64(t.base.Trials+1))
	return p
}

// A span is the range of some counts.
type span struct{ low, high int }

func (s *span) add(n int) {
	if s.high == 0 || n < s.low {
		s.low = n
	}
	s.high = max(s.high, n)
}

func (s span) trials() string {
	if s.low == s.high {
		return text.Count(s.low, "trial")
	}
	return fmt.Sprintf("%d to %d trials", s.low, s.high)
}

// An outlook sums up the prospects of a gate's tasks.
type outlook struct {
	prospects                       map[testKind]prospect
	guarded, unguarded, quarantined int
	collapse                        span
	reliable                        int     // guarded tasks at 0.9 or more
	caught                          float64 // summed over those
	planned                         int
	reruns                          float64 // on average, leaving out quiet tasks
	quiet                           []string
}

// Within one gate, tests of the same kind are alike.
type testKind struct {
	base    Tally
	design  design
	planned int
}

func (o *outlook) add(g *guard) {
	o.planned += g.Planned
	var p prospect
	switch t, kind := g.test, (testKind{g.test.base, g.design, g.Planned}); {
	case g.quarantine != "":
		o.quarantined++
		return
	case t.drop > 0:
		p.collapse = t.collapseTrials()
		o.quiet = append(o.quiet, fmt.Sprintf("%q: detect_drop %v takes up to %s a run, against %d in the baseline",
			g.ID, t.drop, text.Count(t.last, "trial"), t.base.Trials))
	default:
		if _, known := o.prospects[kind]; !known {
			o.prospects[kind] = t.prospect()
		}
		p = o.prospects[kind]
		o.reruns += max(p.trials-float64(g.Planned), 0)
		if p.collapse > 0 && t.base.rate() >= 0.9 {
			o.reliable, o.caught = o.reliable+1, o.caught+p.caught
		}
	}
	if p.collapse == 0 {
		o.unguarded++
		return
	}
	o.guarded++
	o.collapse.add(p.collapse)
}

// Outlook returns a few lines on what the gate can detect and what a run takes.
// Task ids in them are quoted.
func (g *Gate) Outlook() []string {
	o := outlook{prospects: map[testKind]prospect{}}
	for _, guard := range g.guards {
		o.add(guard)
	}
	lines := []string{fmt.Sprintf("%s guarded, %d unguarded", text.Count(o.guarded, "task"), o.unguarded)}
	if o.unguarded > 0 {
		lines[0] += " (baseline rate too low to prove a fall)"
	}
	if o.quarantined > 0 {
		lines[0] += fmt.Sprintf(", %d quarantined", o.quarantined)
	}
	if o.guarded > 0 {
		lines = append(lines, "proving that a guarded task collapsed takes "+o.collapse.trials())
	}
	if o.reliable > 0 {
		lines = append(lines, fmt.Sprintf("on the %s at 0.9 or more, a fall to %v is caught %s of the time",
			text.Count(o.reliable, "task"), outlookRate, percent(o.caught/float64(o.reliable))))
	}
	cost := fmt.Sprintf("a gate run takes %s, and about %.0f more if nothing changed", text.Count(o.planned, "planned trial"), o.reruns)
	if len(o.quiet) > 0 {
		cost += ", besides the reruns for detect_drop"
	}
	return slices.Concat(lines, []string{cost}, firstQuiet(o.quiet))
}

// Outlook returns a few lines on what the baseline takes and what a gate will
// be able to detect with it. Task ids in them are quoted.
func (p *BaselinePlan) Outlook() []string {
	var (
		prospects       = map[plannedTask]prospect{}
		total, collapse span
		quiet           []string
		planned         int
		caught          = 1.0
	)
	for _, id := range slices.Sorted(maps.Keys(p.tasks)) {
		t := p.tasks[id]
		planned += t.planned
		size := p.size(t)
		total.low, total.high = total.low+size.low, total.high+size.high
		if t.drop > 0 {
			quiet = append(quiet, fmt.Sprintf("%q: detect_drop %v takes %s in the baseline, by its rate, and up to about as many in a run", id, t.drop, size.trials()))
		}
		if _, known := prospects[t]; known || t.drop > 0 || t.quarantined {
			continue
		}
		prospects[t] = newTest(Tally{t.first, t.first}, t.design, t.planned, p.share).prospect()
		collapse.add(prospects[t].collapse)
		caught = min(caught, prospects[t].caught)
	}
	lines := []string{fmt.Sprintf("a baseline takes %s, and a gate run %d before reruns", total.trials(), planned)}
	if len(prospects) > 0 {
		lines = append(lines, fmt.Sprintf("on a task that passes every baseline trial, proving a collapse takes %s, and a fall to %v is caught %s of the time",
			collapse.trials(), outlookRate, percent(caught)))
	}
	return append(lines, firstQuiet(quiet)...)
}

// size returns the fewest and the most trials that a task's baseline can take.
func (p *BaselinePlan) size(t plannedTask) (s span) {
	for passes := range t.first + 1 {
		s.add(p.total(t, Tally{passes, t.first}))
	}
	return s
}

func firstQuiet(lines []string) []string {
	if len(lines) <= outlookQuiet {
		return lines
	}
	return append(lines[:outlookQuiet], fmt.Sprintf("and %d more with detect_drop", len(lines)-outlookQuiet))
}

// percent rounds down, so that a chance is never overstated as certain.
func percent(chance float64) string { return fmt.Sprintf("%.0f%%", min(math.Floor(100*chance), 99)) }
