package gate

import "math"

// odds weighs trials for "the task's rate has fallen to so much" against "it is
// as in the baseline". It only steers where trials are spent: no verdict rests on it.
type odds struct {
	fallen float64 // the rate after the fall
	a, b   float64 // the Jeffreys posterior of an unchanged rate
	log    float64 // of the Bayes factor so far
}

// nearestFall is the smallest fall that is weighed, as a part of the unchanged rate.
const nearestFall = 0.95

// oddsOfFall returns even odds on a fall to this part of the baseline's rate.
func oddsOfFall(base Tally, part float64) odds {
	o := odds{a: float64(base.Passes) + 0.5, b: float64(base.failures()) + 0.5}
	o.fallen = part * o.unchanged()
	return o
}

// unchanged returns the chance that the next trial passes if nothing changed.
func (o odds) unchanged() float64 { return o.a / (o.a + o.b) }

// after returns the odds once one more trial is seen.
func (o odds) after(passed bool) odds {
	// Many failures wear the unchanged rate down, but must never speak against a fall.
	fallen := min(o.fallen, nearestFall*o.unchanged())
	if passed {
		o.log += math.Log(fallen / o.unchanged())
		o.a++
	} else {
		o.log += math.Log((1 - fallen) / (1 - o.unchanged()))
		o.b++
	}
	return o
}

// over returns the odds once these trials are seen.
func (o odds) over(seen outcomes) odds {
	for _, trial := range seen {
		o = o.after(trial.passed)
	}
	return o
}

// A wager bets, on each pair in which only one side passed, that it was the
// control. If the two agents are alike that is a fair coin, however hard the task
// is at that moment. So by Ville's inequality the wealth ever reaches 1/x with a
// chance of at most x, whatever the baseline was and whenever the betting stops.
type wager struct {
	stakes    []float64 // the parts of its wealth that each of some equal purses bets
	won, lost int
}

// after returns the wager once a pair is seen.
func (w wager) after(pair outcome) wager {
	switch {
	case pair.controlPassed && !pair.passed:
		w.won++
	case pair.passed && !pair.controlPassed:
		w.lost++
	}
	return w
}

// wealth starts at 1.
func (w wager) wealth() (sum float64) {
	for _, stake := range w.stakes {
		sum += math.Exp(float64(w.won)*math.Log1p(stake) + float64(w.lost)*math.Log1p(-stake))
	}
	return sum / float64(len(w.stakes))
}

// winsTo returns how many straight wins take the wealth to goal.
func (w wager) winsTo(goal float64) int {
	start := w.won
	for w.wealth() < goal {
		w.won++
	}
	return w.won - start
}
