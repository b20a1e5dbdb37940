package gate

import (
	"math"
	"slices"

	"evalgate/schema"
)

// collapsePart is the part of the suite's share that goes to the test for a total collapse.
const collapsePart = 0.1

// collapseLooks are the trials a task at which that test looks.
var collapseLooks = []int{10, 20, 40}

// baselineShare is the suite's allowed chance of a false alarm against the baseline.
func (g *Gate) baselineShare() float64 {
	if g.control == Paired {
		return g.suiteShare * (1 - controlPart)
	}
	return g.suiteShare
}

// watchCollapse works out how a total collapse would be proven: by a guarded
// task's own test or, where there is none, by the suite's.
func (g *Gate) watchCollapse() {
	tasks := established(g.read(&schema.Report{}, live, false).blocking())
	g.size = len(tasks)
	if len(tasks) == 0 || slices.ContainsFunc(tasks, func(j *judged) bool { return j.guarded }) {
		return
	}
	for _, n := range collapseLooks {
		// With no pass on the current side, the exact paired test's tail has one term.
		p := 1.0
		for _, j := range tasks {
			p *= hypergeometric(0, n, j.planned.plus(0, n))
		}
		if p <= g.suiteShare*collapsePart/float64(len(collapseLooks)) {
			g.collapseAt = n
			return
		}
	}
	g.blind = !suiteScores.seesCollapse(tasks, g.scoreShare)
}

// Round implements Plan. A run that has only some of the tasks is taken for the whole.
func (g *Gate) Round(run *schema.Report) map[string]Batch {
	r := g.read(run, live, false)
	s := r.surveyed()
	if s != nil && s.ending == letGo && r.anyExcused() {
		s = g.strict().read(run, live, true).surveyed()
	}
	if s == nil {
		return nil
	}
	return s.next
}

// surveyed returns the test of the suite as a whole, and gives tasks the endings of their tests of scores.
// It is nil while a task's own
// is unfinished, and once one has settled the verdict.
func (r *reading) surveyed() *survey {
	present := slices.DeleteFunc(r.blocking(), func(j *judged) bool { return r.current.Task(j.ID) == nil })
	ended := func(j *judged) bool { return j.course.ending == letGo || j.course.ending == bothFell }
	if len(present) == 0 || slices.ContainsFunc(present, func(j *judged) bool { return !ended(j) }) {
		return nil
	}
	return r.survey(established(present))
}

// testSuite looks for a small fall spread over many tasks, and for a total collapse.
// s is nil if the suite has had no test on fresh trials.
func (r *reading) testSuite(s *survey) {
	tasks := established(r.blocking())
	r.change = changeOf(tasks)
	if r.change == nil {
		return
	}
	pairs := make([]pair, len(tasks))
	for i, j := range tasks {
		pairs[i] = pair{j.planned, j.seen.first(j.Planned)}
	}
	r.change.PValue = new(pairedP(pairs, pair.weight))
	r.scores = plannedScores(tasks).means()
	if r.mode != live {
		r.testPlanned(tasks, fallenAmong(pairs))
	} else if s != nil {
		r.explainSurvey(s)
	}
}

func (r *reading) explainSurvey(s *survey) {
	facts := Facts{Tasks: s.fallen, Change: r.change, PValue: s.pValue, Pairs: s.pairs}
	if s.scores != nil {
		facts = Facts{Scores: s.scores}
	}
	switch {
	case s.ending == unfinished && r.current.Incomplete == "":
		r.add(Inconclusive, SuiteUnfinished, facts)
	case s.ending == bothFell:
		r.addStale(Finding{Code: SuiteStale, Facts: facts})
	case s.ending != fell:
	case s.outdone, s.scores != nil && s.scores.Control != nil:
		r.add(Regression, SuiteBelowControl, facts)
	case s.collapsed:
		r.add(Regression, SuiteCollapsed, Facts{Trials: r.collapseAt, Change: r.change})
	default:
		r.add(Regression, SuiteRegressed, facts)
	}
}

// testPlanned is the suite's test where no fresh trial can be had.
func (r *reading) testPlanned(tasks []*judged, fallen int) {
	silent, fewest := r.collapseAt > 0, math.MaxInt
	for _, j := range tasks {
		silent = silent && j.seen.all().Passes == 0
		fewest = min(fewest, len(j.seen))
	}
	switch p := *r.change.PValue; {
	case p <= r.suiteShare*(1-collapsePart) && fallen >= spreadTasks && r.change.Delta < 0:
		r.add(Regression, SuiteRegressed, Facts{Tasks: fallen, Change: r.change, PValue: p})
	case suiteScores.plannedFall(tasks, r.scoreShare):
		r.add(Regression, SuiteRegressed, Facts{Scores: r.scores})
	case silent && fewest >= r.collapseAt:
		r.add(Regression, SuiteCollapsed, Facts{Trials: fewest, Change: r.change})
	case silent:
		r.add(Inconclusive, SuiteSilent, Facts{Needed: r.collapseAt})
	case r.mode == compared && r.change.Interval.High < 0 && r.findings == nil:
		r.add(Inconclusive, SuiteSuspect, Facts{Change: r.change})
	case r.mode == compared && r.findings == nil && suiteScores.plannedFall(tasks, notable/2):
		r.add(Inconclusive, SuiteSuspect, Facts{Scores: r.scores})
	}
}
