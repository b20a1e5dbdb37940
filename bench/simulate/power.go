package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"evalgate/gate"
)

// reliable is the lowest true rate of a task that is made to fall.
const reliable = 0.9

// falls are the rates that one reliable task falls to.
var falls = [...]float64{0, 0.1, 0.2, 0.4}

// comparedFall is the entry of falls at which the fixed-k test is compared.
const comparedFall = 2

// A draw is what happened to one suite, with one baseline, in every scenario.
type draw struct {
	baselineTrials, trials float64 // a task; the gate's are for an unchanged agent
	falseAlarm, fifth      bool
	caught                 [len(falls)]bool
	plain, toppedUp        [maxFixedK + 1]bool // by k: whether the fixed-k test caught comparedFall
}

// withReliable draws rates until some task is reliable, and returns one that is.
// After many tries it makes one so, for data in which hardly any are.
func (p population) withReliable(random *rand.Rand, tasks int) (rates []float64, task int) {
	for range 100 {
		rates = p.draw(random, tasks)
		// The tasks are in random order, so the first is a random choice.
		if task = slices.IndexFunc(rates, func(r float64) bool { return r >= reliable }); task >= 0 {
			return rates, task
		}
	}
	rates[0] = reliable
	return rates, 0
}

// draws simulates suites of a size. fixed is nil unless it is to be compared.
func (b *bench) draws(tasks, trials int, fixed *fixedTest) []draw {
	s := newSuite(tasks, trials, 0)
	return repeat(b.seed, b.suites, func(random *rand.Rand) (d draw) {
		rates, victim := b.population.withReliable(random, tasks)
		g, baseline := s.baseline(random, rates)
		for _, t := range baseline.Tasks {
			d.baselineTrials += float64(len(t.Samples)) / float64(tasks)
		}
		unchanged := s.run(random, g, rates)
		d.falseAlarm, d.trials = unchanged.Verdict != gate.Pass, float64(unchanged.TrialsRun)/float64(tasks)
		fallen := slices.Clone(rates)
		for i, to := range falls {
			fallen[victim] = to
			d.caught[i] = s.run(random, g, fallen).Verdict == gate.Regression
		}
		if fixed != nil {
			fallen[victim] = falls[comparedFall]
			d.plain, d.toppedUp = fixed.run(random, baseline, fallen)
		}
		for i, rate := range rates {
			fallen[i] = 0.8 * rate
		}
		d.fifth = s.run(random, g, fallen).Verdict == gate.Regression
		return d
	})
}

func (b *bench) power() {
	all := b.population.tasks()
	b.table(fmt.Sprintf("Share of runs blocked: %d systems, %d suites a cell", len(b.population), b.suites),
		"Tasks", "`trials`", "Unchanged", "One falls to 0", "to 0.1", "to 0.2", "to 0.4", "All fall by a fifth", "Trials a task", "Baseline trials a task")
	row := func(tasks, trials int, fixed *fixedTest) []draw {
		draws := b.draws(tasks, trials, fixed)
		cells := []any{tasks, trials, percent(mean(draws, func(d draw) float64 { return indicator(d.falseAlarm) }))}
		for i := range falls {
			cells = append(cells, percent(mean(draws, func(d draw) float64 { return indicator(d.caught[i]) })))
		}
		b.row(append(cells, percent(mean(draws, func(d draw) float64 { return indicator(d.fifth) })),
			fmt.Sprintf("%.2f", mean(draws, func(d draw) float64 { return d.trials })),
			fmt.Sprintf("%.1f", mean(draws, func(d draw) float64 { return d.baselineTrials })))...)
		return draws
	}
	defaults := row(all, defaultTrials, &fixedTest{level: falseAlarmRate / float64(all)})
	row(all, 1, nil)
	for _, tasks := range []int{40, 20, 10, 5} {
		if tasks < all {
			row(tasks, defaultTrials, nil)
		}
	}
	b.compareFixed(defaults)
}
