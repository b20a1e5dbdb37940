package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/combin"

	"evalgate/gate"
	"evalgate/internal/once"
	"evalgate/schema"
)

// maxFixedK is the most trials a task that the fixed-k test is tried with.
const maxFixedK = 100

// A fixedTest is the comparator: k trials of every task, then a one-sided
// Fisher test on each at a Bonferroni level.
type fixedTest struct {
	level  float64
	bounds once.Map[gate.Tally, *bounds] // by a baseline's tally
}

// bounds holds, by k, the fewest passes that do not block.
type bounds [maxFixedK + 1]int

func (f *fixedTest) boundsFor(base gate.Tally) *bounds {
	return f.bounds.Get(base, func() *bounds {
		var b bounds
		for k := range b {
			for b[k] < k && fisher(base, b[k], k) <= f.level {
				b[k]++
			}
		}
		return &b
	})
}

func fisher(base gate.Tally, passes, trials int) (p float64) {
	choose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	pooled := base.Passes + passes
	for x := max(pooled-base.Trials, 0); x <= passes; x++ {
		p += math.Exp(choose(trials, x) + choose(base.Trials, pooled-x) - choose(base.Trials+trials, pooled))
	}
	return p
}

// run reports, by k, whether the test blocks: against the first baselineTrials
// of each task's baseline, and against all of it.
func (f *fixedTest) run(random *rand.Rand, baseline *schema.Report, rates []float64) (plain, toppedUp [maxFixedK + 1]bool) {
	for i, t := range baseline.Tasks {
		short, whole := f.boundsFor(gate.Count(t.Samples[:baselineTrials])), f.boundsFor(gate.Count(t.Samples))
		passes := 0
		for k := 1; k <= maxFixedK; k++ {
			if random.Float64() < rates[i] {
				passes++
			}
			plain[k], toppedUp[k] = plain[k] || passes < short[k], toppedUp[k] || passes < whole[k]
		}
	}
	return plain, toppedUp
}

// compareFixed prints the smallest k at which the fixed-k test matches the gate's power.
func (b *bench) compareFixed(draws []draw) {
	power := mean(draws, func(d draw) float64 { return regression(d.fallen[comparedFall]) })
	trials := mean(draws, func(d draw) float64 { return d.unchanged.trials })
	baseline := fmt.Sprintf("%.1f", mean(draws, func(d draw) float64 { return d.baselineTrials }))
	b.table(fmt.Sprintf("Trials for the same power when one task falls to %v", falls[comparedFall]),
		"Rule", "Baseline trials a task", "Trials a task", "Caught", "Times the gate's trials")
	b.row("evalgate", baseline, fmt.Sprintf("%.2f", trials), percent(power), "1.0")
	row := func(name string, baseline any, caught func(d *draw, k int) bool) {
		k, got := 0, -1.0
		for k < maxFixedK && got < power {
			k++
			got = mean(draws, func(d draw) float64 { return indicator(caught(&d, k)) })
		}
		over := ""
		if got < power {
			over = "over "
		}
		b.row(name, baseline, fmt.Sprint(over, k), percent(got), fmt.Sprintf("%s%.1f", over, float64(k)/trials))
	}
	row("Fixed k, plain baseline", baselineTrials, func(d *draw, k int) bool { return d.plain[k] })
	row("Fixed k, evalgate's baseline", baseline, func(d *draw, k int) bool { return d.toppedUp[k] })
}
