package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"evalgate/gate"
	"evalgate/schema"
)

// alarms prints how often an unchanged agent does not pass with every task at
// one rate: on average, and for the unluckiest of the baselines.
func (b *bench) alarms() {
	const baselines = 50
	runs := max(b.suites/30, 1)
	b.table(fmt.Sprintf("False alarms: mean (worst baseline), %d baselines x %d runs a cell", baselines, runs),
		"Tasks", "Verdict", "Every rate 0.5", "0.8", "0.95")
	for _, tasks := range b.alarmSizes {
		s := newSuite(tasks, defaultTrials, 0)
		rows := [][]any{
			{tasks, "Regression, with a control"},
			{tasks, "No pass, with a control"},
			{tasks, "No pass, with none"},
		}
		for _, rate := range []float64{0.5, 0.8, 0.95} {
			w := world{change: slices.Repeat([]float64{rate}, tasks)}
			w.control = w.change
			shares := repeat(b.seed, baselines, func(random *rand.Rand) (share [3]float64) {
				alone, baseline := s.baseline(random, w.change)
				paired := gate.New(s.rules, baseline, s.tasks)
				paired.SetControl(gate.Paired)
				for range runs {
					r := s.judge(random, paired, w)
					alarms := []float64{regression(r), blocked(r), blocked(s.judge(random, alone, w))}
					floats.AddScaled(share[:], 1/float64(runs), alarms)
				}
				return share
			})
			for i := range rows {
				worst := slices.MaxFunc(shares, func(a, b [3]float64) int { return cmp.Compare(a[i], b[i]) })[i]
				average := mean(shares, func(share [3]float64) float64 { return share[i] })
				rows[i] = append(rows[i], fmt.Sprintf("%s (%.0f%%)", percent(average), 100*worst))
			}
		}
		for _, row := range rows {
			b.row(row...)
		}
	}
}

// quiet prints the power of detect_drop on one task. The suite's other tasks
// only set its share of the false-alarm rate, so they are planned and not run.
func (b *bench) quiet() {
	const drop = 0.14
	type result struct{ caught, baseline, unchanged, fallen float64 }
	b.table(fmt.Sprintf("detect_drop: %v on one task, %d suites a cell", drop, b.suites),
		"Tasks", "True rate", "Caught", "Baseline trials", "Trials if unchanged", "Trials if fallen")
	for _, tasks := range slices.Compact([]int{min(5, b.population.tasks()), b.population.tasks()}) {
		s := newSuite(tasks, defaultTrials, drop)
		id := s.tasks[0].ID
		for _, rate := range []float64{0.99, 0.9, 0.8, 0.57, 0.3} {
			results := repeat(b.seed, b.suites, func(random *rand.Rand) result {
				g, recorded := s.baseline(random, []float64{rate})
				play := func(rate float64) []schema.Sample {
					return s.collect(random, gate.TaskByTask{Plan: g}, []float64{rate}).Tasks[0].Attempts()
				}
				unchanged, fallen := play(rate), play(rate-drop)
				return result{
					indicator(g.Proven(id, fallen)), float64(len(recorded.Tasks[0].Samples)),
					float64(len(unchanged)), float64(len(fallen)),
				}
			})
			whole := func(value func(result) float64) string { return fmt.Sprintf("%.0f", mean(results, value)) }
			b.row(tasks, rate, percent(mean(results, func(r result) float64 { return r.caught })),
				whole(func(r result) float64 { return r.baseline }),
				whole(func(r result) float64 { return r.unchanged }),
				whole(func(r result) float64 { return r.fallen }))
		}
	}
}

// passAll prints pass^k as the product's reports compute it.
func (b *bench) passAll() {
	b.table("pass^k of the recorded trials", "System", "pass^1", "pass^2", "pass^3", "pass^4")
	for _, s := range b.systems {
		var report schema.Report
		for i, t := range s.tallies {
			samples := make([]schema.Sample, t.Trials)
			for j := range samples {
				samples[j] = schema.Sample{Index: j, Passed: j < t.Passes}
			}
			report.Tasks = append(report.Tasks, schema.TaskResult{TaskID: fmt.Sprint(i), Samples: samples})
		}
		cells := []any{s.name}
		for k := 1; k <= 4; k++ {
			report.Summarize(k)
			if slices.ContainsFunc(report.Tasks, func(t schema.TaskResult) bool { return t.K < k }) {
				cells = append(cells, "too few trials")
			} else {
				cells = append(cells, fmt.Sprintf("%.3f", *report.PassAllK))
			}
		}
		b.row(cells...)
	}
}
