// Package blame finds which of some changes made a noisy task fail, in as few trials as it can.
// It weighs theories by Bayes' rule, and leaves making the trials to its callers.
package blame

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Sure is the confidence at which a search ends.
	Sure = 0.975
	// MostTrials is where it gives up.
	MostTrials = 150
	// leastGain is what a trial must be expected to tell, in nats, to be worth making.
	leastGain = 1e-4
)

// A Version is the agent with some of the changes: those whose places are true.
type Version []bool

// ErrUntestable is what a Try returns for a version of which it can make no trial.
var ErrUntestable = errors.New("the version cannot be tested")

// A Try makes one trial of a version. Any error but ErrUntestable ends the search.
type Try func(Version) (passed bool, err error)

// A Theory says which changes are at fault.
type Theory struct {
	Changes    []int   // nil if none is
	Either     bool    // any one of them is enough; otherwise it takes them all
	Confidence float64 // the chance that it is right
	Evidence

	logPrior float64
}

func (t *Theory) breaks(v Version) bool {
	if t.Either {
		return slices.ContainsFunc(t.Changes, func(i int) bool { return v[i] })
	}
	return t.Changes != nil && !slices.ContainsFunc(t.Changes, func(i int) bool { return !v[i] })
}

// A search is some theories, and the trials so far.
type search struct {
	rates
	theories []*Theory // the likeliest first
	versions func(likeliest []*Theory) []Version
	skipped  []Version

	good, bad map[*Theory]float64 // the chance that the next trial passes
}

// run tries versions until one theory is sure. It returns the theories, the likeliest first, even with an error.
func (s *search) run(try Try) ([]*Theory, error) {
	for trials := 0; ; {
		s.weigh()
		next := s.mostTelling()
		if s.theories[0].Confidence >= Sure || trials == MostTrials || next == nil {
			return s.theories, nil
		}
		passed, err := try(next)
		if errors.Is(err, ErrUntestable) {
			s.skipped = append(s.skipped, next)
			continue
		}
		if err != nil {
			return s.theories, err
		}
		trials++
		for _, t := range s.theories {
			t.Evidence = t.after(t.breaks(next), passed)
		}
	}
}

// weigh works out each theory's confidence, and what it expects of a trial.
func (s *search) weigh() {
	s.good, s.bad = map[*Theory]float64{}, map[*Theory]float64{}
	logs := make([]float64, len(s.theories))
	for i, t := range s.theories {
		fit := s.fit(t.Evidence, t.Changes == nil)
		logs[i] = t.logPrior + math.Log(fit.chance)
		s.good[t], s.bad[t] = fit.good, fit.bad
	}
	total := floats.LogSumExp(logs)
	for i, t := range s.theories {
		t.Confidence = math.Exp(logs[i] - total)
	}
	slices.SortStableFunc(s.theories, func(a, b *Theory) int { return cmp.Compare(b.Confidence, a.Confidence) })
}

// mostTelling returns the version whose trial is expected to say most about the theories,
// or nil if none would say anything.
func (s *search) mostTelling() (best Version) {
	most := leastGain
	for _, v := range s.versions(s.theories) {
		if slices.ContainsFunc(s.skipped, func(skipped Version) bool { return slices.Equal(v, skipped) }) {
			continue
		}
		passes, noise := 0.0, 0.0
		for _, t := range s.theories {
			rate := s.good[t]
			if t.breaks(v) {
				rate = s.bad[t]
			}
			passes += t.Confidence * rate
			noise += t.Confidence * entropy(rate)
		}
		if gain := entropy(passes) - noise; gain > most {
			best, most = v, gain
		}
	}
	return best
}

func entropy(p float64) float64 { return distuv.Bernoulli{P: p}.Entropy() }
