package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"evalgate/gate"
)

// reliable is the lowest true rate of a task that is made to fall.
const reliable = 0.9

// falls are the rates that one reliable task falls to.
var falls = [...]float64{0, 0.2, 0.4}

// comparedFall is the entry of falls at which the fixed-k test is compared.
const comparedFall = 1

// A result is what came of one gate.
type result struct {
	verdict       gate.Verdict
	trials, depth float64 // a task, the control's included; and one after another
}

// A draw is what happened to one suite, with one baseline, in every scenario.
type draw struct {
	baselineTrials                    float64 // a task
	unchanged, fifth, provider, burst result
	fallen                            [len(falls)]result
	middling                          *result             // a task at 0.5 to 0.8 falls to 0; nil if there is none
	plain, toppedUp                   [maxFixedK + 1]bool // by k: whether the fixed-k test caught comparedFall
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

// judge gates one world.
func (s *suite) judge(random *rand.Rand, g *gate.Gate, w world) result {
	report, depth := s.play(random, g, w)
	d := g.Decide(report)
	return result{d.Verdict, float64(d.TrialsRun) / float64(len(s.tasks)), float64(depth)}
}

func withRate(rates []float64, task int, rate float64) []float64 {
	rates = slices.Clone(rates)
	rates[task] = rate
	return rates
}

// draws simulates suites of a size. fixed is nil unless it is to be compared.
func (b *bench) draws(tasks int, control gate.Control, fixed *fixedTest) []draw {
	s := newSuite(tasks, defaultTrials, 0)
	return repeat(b.seed, b.suites, func(random *rand.Rand) (d draw) {
		rates, victim := b.population.withReliable(random, tasks)
		g, baseline := s.baseline(random, rates)
		g.SetControl(control)
		paid, _ := baseline.Spent()
		d.baselineTrials = float64(paid) / float64(tasks)
		changeTo := func(changed []float64) result { return s.judge(random, g, world{change: changed, control: rates}) }

		d.unchanged = changeTo(rates)
		for i, to := range falls {
			d.fallen[i] = changeTo(withRate(rates, victim, to))
		}
		if task := slices.IndexFunc(rates, func(r float64) bool { return 0.5 <= r && r <= 0.8 }); task >= 0 {
			d.middling = new(changeTo(withRate(rates, task, 0)))
		}
		lower := slices.Clone(rates)
		floats.Scale(0.8, lower)
		d.fifth = changeTo(lower)
		d.provider = s.judge(random, g, world{change: lower, control: lower})

		// An outage fails as many trials in a row as there are tasks.
		stormy := world{change: rates, control: rates}
		stormy.outage.from = random.IntN(tasks)
		stormy.outage.to = stormy.outage.from + tasks
		d.burst = s.judge(random, g, stormy)

		if fixed != nil {
			d.plain, d.toppedUp = fixed.run(random, baseline, withRate(rates, victim, falls[comparedFall]))
		}
		return d
	})
}

func regression(r result) float64 { return indicator(r.verdict == gate.Regression) }
func blocked(r result) float64    { return indicator(r.verdict != gate.Pass) }

// A figure is one row of the table of power and cost.
type figure struct {
	name string
	of   func([]draw) string
}

// rateOf returns the share of draws in which a scenario ended so. A draw may lack the scenario.
func rateOf(scenario func(*draw) *result, ended func(result) float64) func([]draw) string {
	return func(draws []draw) string {
		draws = slices.DeleteFunc(slices.Clone(draws), func(d draw) bool { return scenario(&d) == nil })
		return percent(mean(draws, func(d draw) float64 { return ended(*scenario(&d)) }))
	}
}

// costOf returns a scenario's mean trials a task and, in brackets, how many came one after another.
func costOf(scenario func(*draw) *result) func([]draw) string {
	return func(draws []draw) string {
		return fmt.Sprintf("%.2f (%.0f)", mean(draws, func(d draw) float64 { return scenario(&d).trials }),
			mean(draws, func(d draw) float64 { return scenario(&d).depth }))
	}
}

func figures() []figure {
	unchanged := func(d *draw) *result { return &d.unchanged }
	fifth := func(d *draw) *result { return &d.fifth }
	provider := func(d *draw) *result { return &d.provider }
	burst := func(d *draw) *result { return &d.burst }
	rows := []figure{
		{"Unchanged: called a regression", rateOf(unchanged, regression)},
		{"Unchanged: does not pass", rateOf(unchanged, blocked)},
	}
	for i, to := range falls {
		fallen := func(d *draw) *result { return &d.fallen[i] }
		label := fmt.Sprintf("One task at 0.9 or more falls to %v: caught", to)
		rows = append(rows, figure{label, rateOf(fallen, regression)})
	}
	return append(rows, []figure{
		{"One task at 0.5 to 0.8 falls to 0: caught", rateOf(func(d *draw) *result { return d.middling }, regression)},
		{"Every rate falls by a fifth: caught", rateOf(fifth, regression)},
		{"The provider falls by a fifth: called a regression", rateOf(provider, regression)},
		{"The provider falls by a fifth: does not pass", rateOf(provider, blocked)},
		{"A burst of failures: called a regression", rateOf(burst, regression)},
		{"A burst of failures: does not pass", rateOf(burst, blocked)},
		{"Trials a task (in sequence): unchanged", costOf(unchanged)},
		{"One task falls to 0", costOf(func(d *draw) *result { return &d.fallen[0] })},
		{"One task falls to 0.4", costOf(func(d *draw) *result { return &d.fallen[len(falls)-1] })},
		{"Every rate falls by a fifth", costOf(fifth)},
		{"The provider falls by a fifth", costOf(provider)},
	}...)
}

func (b *bench) power() {
	all := b.population.tasks()
	header := []string{""}
	var columns [][]draw
	for _, control := range []gate.Control{gate.Paired, ""} {
		for _, tasks := range slices.Compact([]int{all, min(20, all), min(10, all)}) {
			var fixed *fixedTest
			if columns == nil {
				fixed = &fixedTest{level: falseAlarmRate / float64(all)}
			}
			header = append(header, fmt.Sprintf("%s, %d", controlName(control), tasks))
			columns = append(columns, b.draws(tasks, control, fixed))
		}
	}
	b.table(fmt.Sprintf("Power and cost by tasks: %d systems, %d suites a cell", len(b.population), b.suites), header...)
	for _, f := range figures() {
		cells := []any{f.name}
		for _, draws := range columns {
			cells = append(cells, f.of(draws))
		}
		b.row(cells...)
	}
	b.compareFixed(columns[0])
}

func controlName(control gate.Control) string {
	if control == gate.Paired {
		return "Control"
	}
	return "None"
}
