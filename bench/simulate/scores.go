package main

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"evalgate/gate"
)

// A scoring draws a trial's score, given the task's true mean.
type scoring struct {
	name   string
	draw   func(random *rand.Rand, mean float64) float64
	passAt float64
}

// beta returns a draw from a beta distribution with this standard deviation.
func beta(deviation float64) func(*rand.Rand, float64) float64 {
	return func(random *rand.Rand, mean float64) float64 {
		size := mean*(1-mean)/(deviation*deviation) - 1
		return distuv.Beta{Alpha: mean * size, Beta: (1 - mean) * size, Src: random}.Rand()
	}
}

var (
	bell   = scoring{name: "Bell, deviation 0.15", draw: beta(0.15)}
	steady = scoring{name: "Steady, deviation 0.02", draw: beta(0.02)}
	skewed = scoring{name: "Skewed", draw: func(random *rand.Rand, mean float64) float64 {
		const rare = 0.08 // of scores are 0, and the others close together
		if random.Float64() < rare {
			return 0
		}
		return beta(0.03)(random, mean/(1-rare))
	}}
	twoValued = scoring{name: "0.1 or 0.9", draw: func(random *rand.Rand, mean float64) float64 {
		if random.Float64() < (mean-0.1)/0.8 {
			return 0.9
		}
		return 0.1
	}}
)

// A scoreDraw is what happened to one suite with scores, in every scenario.
type scoreDraw struct{ unchanged, all, one, provider result }

// scoreDraws simulates suites whose tasks have true means from 0.55 to 0.85.
func (b *bench) scoreDraws(tasks int, control gate.Control, scores scoring) []scoreDraw {
	s := newSuite(tasks, defaultTrials, 0)
	return repeat(b.seed, b.suites, func(random *rand.Rand) scoreDraw {
		means, lower := make([]float64, tasks), make([]float64, tasks)
		for i := range means {
			means[i] = 0.55 + 0.3*random.Float64()
			lower[i] = means[i] - 0.1
		}
		baseline, _ := s.play(random, gate.NewRecording(s.plan, nil), world{change: means, scores: &scores})
		g := gate.New(s.rules, baseline, s.tasks)
		g.SetControl(control)
		judge := func(change, control []float64) result {
			return s.judge(random, g, world{change: change, control: control, scores: &scores})
		}
		return scoreDraw{
			unchanged: judge(means, means), all: judge(lower, means),
			one: judge(withRate(means, 0, means[0]-0.4), means), provider: judge(lower, lower),
		}
	})
}

// scores prints how the gate does on tasks with scores. Unless a row says
// otherwise every trial passes, so that only the tests of scores can block.
func (b *bench) scores() {
	b.table(fmt.Sprintf("Scores: share of runs (trials a task), %d suites a row", b.suites),
		"Scores", "Tasks", "Control", "Unchanged: no pass", "All fall by 0.1: caught", "One falls by 0.4: caught",
		"The provider falls by 0.1: a regression")
	passing := bell
	passing.name, passing.passAt = "Bell, and under 0.5 fails", 0.5
	for _, row := range []struct {
		scoring
		tasks int
	}{{bell, 50}, {bell, 10}, {passing, 50}, {steady, 50}, {skewed, 50}, {twoValued, 50}} {
		for _, control := range []gate.Control{gate.Paired, ""} {
			draws := b.scoreDraws(row.tasks, control, row.scoring)
			cell := func(value func(result) float64, of func(scoreDraw) result) string {
				share := mean(draws, func(d scoreDraw) float64 { return value(of(d)) })
				return fmt.Sprintf("%s (%.1f)", percent(share), mean(draws, func(d scoreDraw) float64 { return of(d).trials }))
			}
			b.row(row.name, row.tasks, map[bool]string{true: "With", false: "None"}[control == gate.Paired],
				cell(blocked, func(d scoreDraw) result { return d.unchanged }),
				cell(regression, func(d scoreDraw) result { return d.all }),
				cell(regression, func(d scoreDraw) result { return d.one }),
				cell(regression, func(d scoreDraw) result { return d.provider }))
		}
	}
}
