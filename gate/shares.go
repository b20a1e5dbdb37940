package gate

import (
	"slices"

	"evalgate/schema"
)

// shares are the allowed chances of a false alarm that the tasks' tests of passes leave to the others.
type shares struct {
	suiteShare float64 // for the suite's test of passes
	scoreShare float64 // for its test of scores
	ratioShare float64 // for each limit on a ratio
}

// shareOut gives equal parts to the suite's passes, the limits on ratios and scores, as far as there are any.
// Half of the part for scores goes to the tasks that have them.
func (g *Gate) shareOut() {
	scored := slices.DeleteFunc(slices.Clone(g.guards), func(t *guard) bool { return !t.scored() || t.quarantine != "" })
	ratios := g.ratioLimits()
	part := g.rules.FalseAlarmRate / float64(1+min(ratios, 1)+min(len(scored), 1))
	g.shares = shares{suiteShare: part, scoreShare: part}
	if g.rules.Scope != schema.SuiteScope {
		g.suiteShare = part * (1 - taskPart)
		g.scoreShare = g.suiteShare / 2
	}
	g.ratioShare = g.suiteShare / float64(max(ratios, 1))
	// Added tasks take nothing from the others' shares.
	sharers := map[bool]int{true: len(scored)}
	for _, t := range scored {
		if !t.Added {
			sharers[false]++
		}
	}
	for _, t := range g.guards {
		t.scoreShare = g.scoreShare / float64(max(sharers[t.Added], 1))
	}
}

func (g *Gate) ratioLimits() (n int) {
	for _, limits := range g.rules.AllLimits() {
		for _, m := range (scope{Limits: limits}).measures() {
			if m.maxRatio > 0 {
				n++
			}
		}
	}
	return n
}
