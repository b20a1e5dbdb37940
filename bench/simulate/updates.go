package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
)

// updates prints how often `baseline update` refuses an agent that never
// changes, over a line of versions in which each refusal is accepted.
func (b *bench) updates() {
	const versions = 10
	type result struct{ refused, slid, trials, falseAlarm float64 }
	b.table(fmt.Sprintf("%d updates in a row of an unchanged agent, %d suites a row", versions, b.suites/versions),
		"Tasks", "Refused", "for a lost guard", "Baseline trials a task", "Gates blocked")
	for _, tasks := range slices.Compact([]int{b.population.tasks(), min(20, b.population.tasks())}) {
		s := newSuite(tasks, defaultTrials, 0)
		results := repeat(b.seed, max(b.suites/versions, 1), func(random *rand.Rand) (r result) {
			rates := b.population.draw(random, tasks)
			_, previous := s.baseline(random, rates)
			for range versions {
				g := gate.New(s.rules, previous, s.plan.Tasks(s.tasks))
				recording := gate.NewRecording(s.plan, g)
				whole := s.collect(random, recording, rates)
				next := recording.Baseline(whole)
				paid, _ := whole.Spent()
				r.trials += float64(paid) / float64(tasks*versions)
				slides := s.plan.Slides(previous, next, true)
				falls := append(baseline.Regressions(g.Decide(whole).Findings), slides...)
				s.plan.Inherit(previous, next, falls)
				r.refused += indicator(len(falls) > 0) / versions
				r.slid += indicator(len(slides) > 0) / versions
				r.falseAlarm += indicator(s.run(random, gate.New(s.rules, next, s.tasks), rates).Verdict != gate.Pass) / versions
				previous = next
			}
			return r
		})
		b.row(tasks, percent(mean(results, func(r result) float64 { return r.refused })),
			percent(mean(results, func(r result) float64 { return r.slid })),
			fmt.Sprintf("%.1f", mean(results, func(r result) float64 { return r.trials })),
			percent(mean(results, func(r result) float64 { return r.falseAlarm })))
	}
}
