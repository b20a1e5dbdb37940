package gate

import (
	"math"
	"slices"

	"evalgate/schema"
)

// spreadTasks is how many tasks must have fallen for the paired test to block.
// Fewer are the business of their own tests, which can rerun them.
const spreadTasks = 3

// collapsePart is the part of the suite's share that goes to the test for a total collapse.
const collapsePart = 0.1

// collapseLooks are the trials a task at which that test looks.
var collapseLooks = []int{10, 20, rerunCap}

// testSuite looks for a small fall spread over many tasks, and for a total collapse.
func (r *reading) testSuite(rerunnable bool) {
	tasks := established(r.blocking())
	r.change = changeOf(tasks)
	if r.change == nil {
		return
	}
	pairs, fallen := make([]pair, len(tasks)), 0
	for i, j := range tasks {
		pairs[i] = pair{j.planned, j.seen.first(j.Planned)}
		if pairs[i].current.below(pairs[i].base) {
			fallen++
		}
	}
	p := pairedP(pairs, pair.weight)
	r.change.PValue = &p
	share, _ := r.shares()
	switch silent, fewest := silence(tasks); {
	case p <= share*(1-collapsePart) && fallen >= spreadTasks && r.change.Delta < 0:
		r.add(Regression, SuiteRegressed, Facts{Tasks: fallen, Change: r.change, PValue: p})
	case silent && r.collapseAt > 0 && fewest >= r.collapseAt:
		r.add(Regression, SuiteCollapsed, Facts{Trials: fewest, Change: r.change})
	case silent && r.collapseAt > 0:
		r.add(Inconclusive, SuiteSilent, Facts{Needed: r.collapseAt})
	case !rerunnable && r.change.Interval.High < 0 && r.findings == nil:
		r.add(Inconclusive, SuiteSuspect, Facts{Change: r.change})
	}
}

// silence reports whether no trial of the tasks passed, and the fewest that any of them had.
func silence(tasks []*judged) (silent bool, fewest int) {
	fewest = math.MaxInt
	for _, j := range tasks {
		if j.seen.all().Passes > 0 {
			return false, 0
		}
		fewest = min(fewest, len(j.seen))
	}
	return true, fewest
}

// watchCollapse works out how a total collapse would be proven: by a guarded
// task's own test or, where there is none, by the suite's.
func (g *Gate) watchCollapse() {
	tasks := established(g.read(&schema.Report{}, true, false).blocking())
	if len(tasks) == 0 || slices.ContainsFunc(tasks, func(j *judged) bool { return j.guarded() }) {
		return
	}
	share, _ := g.shares()
	for _, n := range collapseLooks {
		// With no pass on the current side, the exact paired test's tail has one term.
		p := 1.0
		for _, j := range tasks {
			p *= hypergeometric(0, n, j.planned.plus(0, n))
		}
		if p <= share*collapsePart/float64(len(collapseLooks)) {
			g.collapseAt = n
			return
		}
	}
	g.blind = true
}

// Round implements Plan. It asks for a trial of every task for as long as none
// has passed and only the suite's test could prove that a collapse.
func (g *Gate) Round(run *schema.Report) map[string]int {
	if g.collapseAt == 0 {
		return nil
	}
	tasks := slices.DeleteFunc(established(g.read(run, true, false).blocking()), func(j *judged) bool {
		return run.Task(j.ID) == nil
	})
	round := map[string]int{}
	if silent, fewest := silence(tasks); silent && fewest < g.collapseAt {
		for _, j := range tasks {
			round[j.ID] = fewest + 1 - len(j.seen)
		}
	}
	return round
}
