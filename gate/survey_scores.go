package gate

import (
	"maps"
	"slices"
)

// testsScores reports whether the task's scores have a test of their own.
func (g *guard) testsScores() bool { return g.scored() && !g.whole }

// settled reports whether a test's ending leaves no need of those after it.
func (s *survey) settled(end ending) bool {
	return end != letGo && (end != bothFell || !s.rules.AllowStale)
}

// testScores follows the tests of passes. It screens each task, and seeks the proof that will
// cost least: of the tasks if few are flagged, and otherwise first of the suite as a whole.
func (s *survey) testScores() {
	var flagged []*scoreCourse
	scored := s.pick(func(m *member) bool { return m.scored() })
	for _, m := range scored {
		if !m.testsScores() {
			continue
		}
		if c := s.screenScores(taskScores, []*member{m}, m.scoreShare); c.flagged {
			flagged = append(flagged, c)
		}
	}
	switch {
	case len(s.next) > 0:
		s.ending = unfinished
	case len(flagged) < spreadTasks:
		if !s.confirmEach(flagged) {
			s.testTogether(scored)
		}
	case !s.testTogether(scored):
		s.confirmEach(flagged)
	}
}

func (s *survey) screenScores(w scoreWatch, group []*member, share float64) *scoreCourse {
	c := &scoreCourse{scoreWatch: w, share: share, control: group[0].control, fresh: map[*member]outcomes{}}
	c.dealer = dealer{members: group, next: map[string]Batch{}, stock: s.stock}
	c.smallest, c.flagged = c.screen()
	maps.Copy(s.next, c.next)
	return c
}

// confirmEach gives tasks the endings of their own tests, and reports whether that leaves no need of another.
func (s *survey) confirmEach(flagged []*scoreCourse) (settled bool) {
	for _, c := range flagged {
		end, scores := c.end()
		maps.Copy(s.next, c.next)
		settled = settled || end == fell || end == unfinished
		if end == unfinished {
			s.ending = unfinished
			continue
		}
		c.members[0].course.ending = end
		c.members[0].course.scores = scores
	}
	return settled
}

// testTogether is confirmEach for the suite's test. Tasks whose falls were accepted
// have no control, so they are tested apart from the others.
func (s *survey) testTogether(scored []*member) (settled bool) {
	byControl := map[Control][]*member{}
	for _, m := range scored {
		if m.course.ending != bothFell {
			byControl[m.control] = append(byControl[m.control], m)
		}
	}
	for _, control := range slices.Sorted(maps.Keys(byControl)) {
		group := byControl[control]
		if len(group) == 1 && group[0].testsScores() {
			continue
		}
		c := s.screenScores(suiteScores, group, s.scoreShare/float64(len(byControl)))
		end, scores := c.end()
		maps.Copy(s.next, c.next)
		if end != letGo {
			s.ending, s.scores = end, scores
		}
		if s.settled(end) {
			return true
		}
	}
	return false
}
