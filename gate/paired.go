package gate

import "math"

// A pair is one task's trials on two sides, each of a count fixed in advance.
type pair struct{ base, current Tally }

func (p pair) pooled() Tally { return p.base.plus(p.current.Passes, p.current.failures()) }

// variance is that of current's passes, were the pooled passes dealt at random.
func (p pair) variance() float64 {
	pooled := p.pooled()
	return float64(p.base.Trials*p.current.Trials) * pooled.rate() * (1 - pooled.rate()) / float64(pooled.Trials-1)
}

// varianceApart estimates the variance of the difference in rates without
// supposing that they are equal. One trial shows no spread, so then the squared
// difference stands in, which errs high.
func (p pair) varianceApart() float64 {
	before, now := p.base.rate(), p.current.rate()
	if min(p.base.Trials, p.current.Trials) == 1 {
		return (now - before) * (now - before)
	}
	return before*(1-before)/float64(p.base.Trials-1) + now*(1-now)/float64(p.current.Trials-1)
}

// weight is a pair's say in the paired test: the log odds ratio that a fall
// by a fifth causes at its rate, in units of the smallest such ratio. A failure
// on a task that nearly always passes tells more than one on a coin toss.
// It depends on the pooled tally alone, which keeps the test exact.
func (p pair) weight() int {
	const kept = 0.8
	pooled := p.pooled()
	rate := (float64(pooled.Passes) + 0.5) / float64(pooled.Trials+1)
	return min(int(math.Round(math.Log((1-kept*rate)/(kept*(1-rate)))/-math.Log(kept))), 8)
}

func evenWeight(pair) int { return 1 }

// pairedP returns the one-sided p-value of the exact stratified test that the
// current side passes less often. Given each task's pooled tally, an unchanged
// agent's current passes are hypergeometric, and their weighted sum has the
// convolution of those. Within one standard deviation of the mean, where no
// gate blocks, the normal approximation saves the work.
func pairedP(pairs []pair, weight func(pair) int) float64 {
	observed, mean, variance := 0, 0.0, 0.0
	for _, p := range pairs {
		w := weight(p)
		observed += w * p.current.Passes
		mean += float64(w*p.current.Trials) * p.pooled().rate()
		variance += float64(w*w) * p.variance()
	}
	if variance == 0 {
		return 1
	}
	if z := (float64(observed) - mean) / math.Sqrt(variance); z > -1 {
		return math.Erfc(-z/math.Sqrt2) / 2
	}
	sum := distribution{mass: []float64{1}}
	for _, p := range pairs {
		sum.add(p, weight(p))
	}
	tail := sum.dropped
	for i, mass := range sum.mass {
		if sum.lowest+i <= observed {
			tail += mass
		}
	}
	return min(tail, 1)
}

// A distribution over whole numbers. Negligible tails are cut off to keep it
// short; their mass is added to every p-value.
type distribution struct {
	lowest  int
	mass    []float64
	dropped float64
}

// add convolves d with the weighted passes of p's current side.
func (d *distribution) add(p pair, w int) {
	const negligible = 1e-16
	pooled, n := p.pooled(), p.current.Trials
	fewest, most := max(0, n-pooled.failures()), min(n, pooled.Passes)
	d.lowest += w * fewest
	if fewest == most {
		return
	}
	next := make([]float64, len(d.mass)+w*(most-fewest))
	for x := fewest; x <= most; x++ {
		chance, shifted := hypergeometric(x, n, pooled), next[w*(x-fewest):]
		if chance < negligible {
			d.dropped += chance
			continue
		}
		for i, mass := range d.mass {
			shifted[i] += chance * mass
		}
	}
	for next[0] < negligible {
		d.dropped, d.lowest, next = d.dropped+next[0], d.lowest+1, next[1:]
	}
	for last := len(next) - 1; next[last] < negligible; last-- {
		d.dropped, next = d.dropped+next[last], next[:last]
	}
	d.mass = next
}
