package gate

import "slices"

// pool returns the tasks to pair: the panel or, with none, any that passed.
// It leaves out those that are meant to be worse than their control.
func (s *survey) pool() []*member {
	if panel := slices.DeleteFunc(s.panel(), func(m *member) bool { return m.Accepted }); len(panel) > 0 {
		return panel
	}
	return s.pick(func(m *member) bool { return m.test.base.Passes > 0 && !m.Accepted })
}

func (s *survey) betOnPairs() (end ending, controlFell bool) {
	pool, w := s.pool(), wager{stakes: suiteStakes}
	if pool == nil {
		return letGo, false
	}
	change, control := newSide(pool), newSide(pool)
	goal, weighable := 1/(s.suiteShare*controlPart), s.weighable()
	best := 1.0
	for turn, lost := 0, false; !lost && turn < max(mostSuitePairs, 2*len(pool)); {
		n := max(fewestSuitePairs, turn/3)
		complete := s.deal(pool, turn, Batch{Trials: n, Paired: true}, func(m *member, trial outcome) {
			w = w.after(trial)
			best = max(best, w.wealth())
			change.add(m, trial.passed)
			control.add(m, trial.controlPassed)
			s.pairs = s.pairs.after(trial)
		})
		turn += n
		switch {
		case !complete:
			return unfinished, false
		case best >= goal:
			return fell, false
		}
		recovered := w.wealth() < levelWealth && change.log <= suiteFreshLetGo
		fellAlike := w.wealth() < alikeWealth && control.log >= suiteFlag
		lost = w.wealth() < suiteLostWealth || weighable && (recovered || fellAlike)
	}
	var pairs []pair
	for _, m := range pool {
		if control.tallies[m].Trials > 0 {
			pairs = append(pairs, pair{m.planned, control.tallies[m]})
		}
	}
	return letGo, pairedP(pairs, pair.weight) <= notable
}

// A side is how one agent of the pairs stands to the baseline.
type side struct {
	tallies map[*member]Tally
	odds    map[*member]odds
	log     float64 // of the odds that every rate fell
}

func newSide(pool []*member) *side {
	s := &side{tallies: map[*member]Tally{}, odds: map[*member]odds{}}
	for _, m := range pool {
		s.odds[m] = oddsOfFall(m.test.base, suiteFall)
	}
	return s
}

func (s *side) add(m *member, passed bool) {
	was := s.odds[m]
	s.odds[m] = was.after(passed)
	s.log += s.odds[m].log - was.log
	s.tallies[m] = s.tallies[m].after(passed)
}
