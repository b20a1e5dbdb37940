package gate

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
)

const (
	// The suite is watched for a fall of every rate to suiteFall of what it was.
	suiteFall = 0.8
	// mostExtras is how many trials its screen may add.
	mostExtras = 120
	// screenLevel is the p-value of the planned trials at which its screen hands it on.
	screenLevel = 0.002
	// Where nothing else steers, largeLevel takes its place.
	largeLevel = 0.05
	// Past largeSuite tasks, or under fewTrials a task in the baseline, small errors
	// in each task's odds would add up, and only p-values steer.
	largeSuite = 200
	fewTrials  = 5

	// spreadTasks is how many tasks must have fallen for a proof against the baseline.
	// Fewer are the business of their own tests.
	spreadTasks = 3

	// Its further trials go to tasks that passed at least this much of their baselines.
	panelRate = 0.85

	// The wager is given up at suiteLostWealth or, once the control has likely fallen too, at alikeWealth.
	suiteLostWealth = 0.05
	alikeWealth     = 0.5
	// A look against the baseline is the last if its p-value is over hopeless, divided by its trials a task.
	hopeless = 0.5

	fewestSuitePairs = 12  // in a batch
	mostSuitePairs   = 500 // in all, or two for each task that is paired if that is more
)

var (
	suiteFlag       = math.Log(20)
	suiteFreshLetGo = -math.Log(100)

	suiteStakes = []float64{0.2, 0.4, 0.65}
	// suiteLooks are the fresh trials a task at which the suite is tested against the baseline.
	suiteLooks = []int{1, 2, 4, 8, 16}
)

// A survey is how far the test of the suite as a whole has got. Like a task's,
// it screens and then confirms on fresh trials. It begins once their tests have ended.
type survey struct {
	*Gate
	dealer

	ending    ending
	collapsed bool    // no trial passed, which is what it proved
	outdone   bool    // its control did better, which is what it proved
	pValue    float64 // of its last look against the baseline
	fallen    int     // tasks that were lower there
	pairs     Pairs   // that it bet on
	scores    *Scores // of its fresh trials, if a fall in scores is what it proved
}

func (g *Gate) survey(tasks []*judged) *survey {
	s := &survey{Gate: g, dealer: dealer{next: map[string]Batch{}, stock: g.inStock}}
	for _, j := range tasks {
		m := &member{judged: j, read: j.course.used}
		m.odds = oddsOfFall(j.test.base, suiteFall).over(j.seen[:j.course.screened])
		s.members = append(s.members, m)
	}
	s.ending = s.run()
	if s.ending == fell && g.control == Identical {
		s.ending = bothFell
	}
	if !s.settled(s.ending) {
		s.testScores()
	}
	return s
}

func (s *survey) run() ending {
	flagged := s.size >= spreadTasks && s.screen()
	if len(s.next) > 0 {
		return unfinished
	}
	for _, m := range s.members {
		m.fresh = m.read
	}
	if flagged {
		if end := s.confirm(s.lookAtBaseline); end != letGo {
			return end
		}
	}
	s.collapsed = s.watchSilence()
	switch {
	case len(s.next) > 0:
		return unfinished
	case s.collapsed:
		return s.confirm(func() ending { return fell })
	}
	return letGo
}

// confirm blames a likely fall. againstBaseline tests the change alone.
func (s *survey) confirm(againstBaseline func() ending) ending {
	if s.control != Paired {
		return againstBaseline()
	}
	end, controlFell := s.betOnPairs()
	// With a stale task, the verdict and the remedy would be the same.
	known := slices.ContainsFunc(s.members, func(m *member) bool { return m.course.ending == bothFell })
	stale := controlFell || s.collapsed && s.pool() != nil
	// Tasks whose falls were accepted are never paired, so only their baseline can show a further one.
	unpaired := slices.ContainsFunc(s.members, func(m *member) bool { return m.Accepted })
	s.outdone = end == fell
	if end != letGo || known || !stale && !unpaired {
		return end
	}
	if end = againstBaseline(); end == fell && stale {
		return bothFell
	}
	return end
}

// weighable reports whether the tasks' odds can be added up.
func (s *survey) weighable() bool {
	return s.size <= largeSuite &&
		!slices.ContainsFunc(s.members, func(m *member) bool { return m.test.base.Trials < fewTrials })
}

// screen reports whether a fall is likely enough to confirm. While that is in
// doubt it adds trials of solid tasks, where a failure says the most.
func (s *survey) screen() bool {
	p := pairedP(s.against(func(m *member) Tally { return m.seen.first(m.Planned) }), pair.weight)
	if !s.weighable() {
		return p <= largeLevel
	}
	if p <= screenLevel {
		return true
	}
	// A shard gathers only its part of the evidence that lets the whole go.
	solid, letGo := s.panel(), suiteLetGo(s.size)*float64(len(s.members))/float64(s.size)
	for added := 0; ; {
		sum := s.sumOfOdds()
		switch {
		case sum >= suiteFlag, sum <= letGo, solid == nil:
			return sum >= suiteFlag
		case added >= mostExtras:
			return sum > 0
		}
		// So many passes would end the screen.
		n := min(int(math.Ceil((letGo-sum)/math.Log(suiteFall))), mostExtras-added)
		if !s.deal(solid, added, Batch{Trials: n}, func(m *member, trial outcome) { m.odds = m.odds.after(trial.passed) }) {
			return s.outOfStock() && s.sumOfOdds() >= suiteFlag/2
		}
		added += n
	}
}

func (s *survey) sumOfOdds() (sum float64) {
	for _, m := range s.members {
		sum += m.odds.log
	}
	return sum
}

// suiteLetGo returns the odds at which the screen lets a suite go. The more tasks
// share the price of its trials, the surer it can afford to be.
func suiteLetGo(tasks int) float64 { return -math.Log(min(max(0.5*float64(tasks), 5), 60)) }

// panel returns the tasks whose failures say the most; nil if none is solid.
func (s *survey) panel() []*member {
	if best := s.pick(func(m *member) bool { return m.test.base.rate() >= panelRate }); best != nil {
		return best
	}
	return s.pick(func(m *member) bool { return m.test.base.rate() >= solidRate })
}

// pick returns the members that keep accepts, in an order that has nothing to do with their names.
func (s *survey) pick(keep func(*member) bool) (picked []*member) {
	for _, m := range s.members {
		if keep(m) && m.course.ending != bothFell {
			picked = append(picked, m)
		}
	}
	rank := func(m *member) uint32 { return crc32.ChecksumIEEE([]byte(m.ID)) }
	slices.SortStableFunc(picked, func(a, b *member) int { return cmp.Compare(rank(a), rank(b)) })
	return picked
}

// against pairs each member's planned baseline trials with some of its own.
func (s *survey) against(current func(*member) Tally) []pair {
	pairs := make([]pair, len(s.members))
	for i, m := range s.members {
		pairs[i] = pair{m.planned, current(m)}
	}
	return pairs
}

// lookAtBaseline applies the exact paired test to fresh trials. Every task gets
// the same number, since picking tasks by their baselines would bias it.
func (s *survey) lookAtBaseline() ending {
	level := s.baselineShare() * (1 - collapsePart) / float64(len(suiteLooks))
	for _, n := range suiteLooks {
		if !s.reach(func(m *member) int { return m.fresh + n }) {
			return unfinished
		}
		pairs := s.against(func(m *member) Tally { return m.seen[m.fresh:].first(n) })
		s.pValue, s.fallen = pairedP(pairs, pair.weight), fallenAmong(pairs)
		if s.pValue <= level && s.fallen >= spreadTasks && newChange(pairs).Delta < 0 {
			return fell
		}
		if s.pValue > hopeless/float64(n) {
			break
		}
	}
	return letGo
}

func fallenAmong(pairs []pair) (n int) {
	for _, p := range pairs {
		if p.current.below(p.base) {
			n++
		}
	}
	return n
}

// watchSilence reports whether no trial passed in so many that the suite is
// proven to have collapsed. Until one does, it asks for a trial of every task.
func (s *survey) watchSilence() bool {
	for n := 1; n <= s.collapseAt; n++ {
		passed := func(m *member) bool { return m.seen.first(max(n, m.read)).Passes > 0 }
		if !s.reach(func(*member) int { return n }) || slices.ContainsFunc(s.members, passed) {
			return false
		}
	}
	return s.collapseAt > 0
}
