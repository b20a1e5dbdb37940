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

// Outlook returns a few lines on what the gate can detect and what a run takes.
// They hold task ids, which are untrusted text.
func (g *Gate) Outlook() []string {
	type kind struct {
		base    Tally
		design  design
		planned int
		drop    float64
	}
	var (
		prospects                                = map[kind]prospect{}
		collapse                                 span
		quiet                                    []string
		guarded, unguarded, quarantined, planned int
		reliable                                 int
		caught, trials                           float64
	)
	for _, guard := range g.guards {
		planned += guard.Planned
		if guard.quarantine != "" {
			quarantined, trials = quarantined+1, trials+float64(guard.Planned)
			continue
		}
		t := guard.test
		k := kind{t.base, guard.design, guard.Planned, t.drop}
		p, known := prospects[k]
		if !known {
			p = t.prospect()
			prospects[k] = p
		}
		trials += p.trials
		if t.drop > 0 {
			quiet = append(quiet, fmt.Sprintf("%q: detect_drop %v takes up to %s a run, against %d in the baseline",
				guard.ID, t.drop, text.Count(t.last, "trial"), t.base.Trials))
		}
		if p.collapse == 0 {
			unguarded++
			continue
		}
		guarded++
		collapse.add(p.collapse)
		if t.base.rate() >= 0.9 {
			reliable, caught = reliable+1, caught+p.caught
		}
	}
	lines := []string{guardedLine(guarded, unguarded, quarantined)}
	if guarded > 0 {
		lines = append(lines, fmt.Sprintf("proving that a guarded task collapsed takes %s", collapse.trials()))
	}
	if reliable > 0 {
		lines = append(lines, fmt.Sprintf("on the %s at 0.9 or more, a fall to %v is caught %s of the time",
			text.Count(reliable, "task"), outlookRate, percent(caught/float64(reliable))))
	}
	return slices.Concat(lines, firstQuiet(quiet), []string{fmt.Sprintf(
		"a gate run takes %s, and about %.0f with reruns if nothing changed", text.Count(planned, "planned trial"), trials)})
}

func guardedLine(guarded, unguarded, quarantined int) string {
	line := fmt.Sprintf("%s guarded, %d unguarded", text.Count(guarded, "task"), unguarded)
	if unguarded > 0 {
		line += " (baseline rate too low to prove a fall)"
	}
	if quarantined > 0 {
		line += fmt.Sprintf(", %d quarantined", quarantined)
	}
	return line
}

// Outlook returns a few lines on what the baseline takes and what a gate will
// be able to detect with it. They hold task ids, which are untrusted text.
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
			quiet = append(quiet, fmt.Sprintf("%q: detect_drop %v takes %s in the baseline, by its rate, and nearly as many in a run", id, t.drop, size.trials()))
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
