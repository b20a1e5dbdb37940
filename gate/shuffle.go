package gate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// tilts are the strengths with which low scores are bet on. The weakest suits
// scores that are all over the scale, and the strongest a steady fall of a few hundredths.
var tilts = floats.LogSpan(make([]float64, 17), 0.25, 64)

// mostScores is how many of a task's scores are weighed on each side, which bounds the work.
const mostScores = 200

// A stratum is scores that could be shuffled freely if nothing had changed: a
// task's in the baseline and now, or the two of a pair.
type stratum struct{ before, now []float64 }

// logOdds compares the scores as they fell with every other way of dealing them to the two sides,
// each way weighted by exp(-tilt times the sum that it gives to now). Over those
// ways the odds have a mean of exactly 1, whatever the scores' distribution.
func (s stratum) logOdds(tilt float64) float64 {
	before, now := s.before[:min(len(s.before), mostScores)], s.now[:min(len(s.now), mostScores)]
	// ways[k] is the log of the summed weights of all choices of k scores so far.
	ways := slices.Repeat([]float64{math.Inf(-1)}, len(now)+1)
	ways[0] = 0
	for i, score := range slices.Concat(before, now) {
		for k := min(i+1, len(now)); k > 0; k-- {
			ways[k] = logSum(ways[k], ways[k-1]-tilt*score)
		}
	}
	return -tilt*floats.Sum(now) - ways[len(now)] + logChoose(len(before)+len(now), len(now))
}

// logSum returns log(exp(a) + exp(b)), where at least one is finite.
func logSum(a, b float64) float64 { return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b))) }

// strata are independent of one another.
type strata []stratum

// logOdds returns the strata's joint odds at each tilt.
func (all strata) logOdds() []float64 {
	odds := make([]float64, len(tilts))
	for _, s := range all {
		for i, tilt := range tilts {
			odds[i] += s.logOdds(tilt)
		}
	}
	return odds
}

// pValue is Chernoff's bound on the p-value of the exact permutation test that scores are lower now.
func (all strata) pValue() float64 { return min(math.Exp(-floats.Max(all.logOdds())), 1) }

// wealth is that of a wager, spread evenly over the tilts, on strata that are pairs. As
// with passes, it ever reaches 1/x with a chance of at most x if the two agents are alike.
func (all strata) wealth() float64 {
	return math.Exp(floats.LogSumExp(all.logOdds())) / float64(len(tilts))
}
