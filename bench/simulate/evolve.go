package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"evalgate/gate"
	"evalgate/schema"
)

// An optimiser picks the tasks that it claims, from what it has seen of each.
type optimiser struct {
	name   string
	claims int  // the tasks that look worst; 0 for all
	peeks  bool // it sees the baseline's trials, which evolve never shows
}

var optimisers = []optimiser{
	{name: "Claims the worst in its digest", claims: 1},
	{name: "the worst 3", claims: 3},
	{name: "every task"},
	{name: "Control: the worst in the baseline", claims: 1, peeks: true},
}

// A fate is what became of a round's change.
type fate struct{ confirmed, kept bool }

// claim returns the manifest of an optimiser that has seen a digest of fresh trials.
func (s *suite) claim(random *rand.Rand, o optimiser, baseline *schema.Report, rates []float64) *schema.Manifest {
	looks, ids := map[string]float64{}, make([]string, len(s.tasks))
	shown := baseline
	if !o.peeks {
		shown = s.collect(random, gate.Fixed(func(string) int { return schema.UsualTrials }), rates)
	}
	for i, t := range s.tasks {
		seen := gate.Count(shown.Tasks[i].Samples)
		ids[i], looks[t.ID] = t.ID, float64(seen.Passes)/float64(seen.Trials)
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(looks[a], looks[b]) })
	return &schema.Manifest{Changes: []schema.Change{{Fixes: ids[:min(cmp.Or(o.claims, len(ids)), len(ids))]}}}
}

// round measures a change as `evalgate evolve` does: alone, then again as a new baseline.
func (s *suite) round(random *rand.Rand, baseline *schema.Report, m *schema.Manifest, rates []float64) (f fate) {
	g := gate.New(s.rules, baseline, s.tasks)
	g.Predict(m, falseAlarmRate)
	d := s.run(random, g, rates)
	if f.confirmed = d.Manifest.Fixes.Confirmed > 0; !f.confirmed || d.Verdict != gate.Pass {
		return f
	}
	g = gate.New(s.rules, baseline, s.plan.Tasks(s.tasks))
	g.Predict(m, falseAlarmRate)
	d = g.Decide(s.collect(random, gate.NewRecording(s.plan, g), rates))
	f.kept = d.Manifest.Fixes.Confirmed > 0 && d.Verdict == gate.Pass
	return f
}

// rounds returns the shares of rounds in which a claim was confirmed once, and
// the change kept. With fixed above 0, the claimed tasks really rise to that rate.
func (b *bench) rounds(tasks int, o optimiser, fixed float64, draw func(*rand.Rand) []float64) (confirmed, kept float64) {
	s := newSuite(tasks, defaultTrials, 0)
	fates := repeat(b.seed, b.suites, func(random *rand.Rand) fate {
		rates := draw(random)
		_, baseline := s.baseline(random, rates)
		m := s.claim(random, o, baseline, rates)
		for i, t := range s.tasks {
			if slices.Contains(m.Changes[0].Fixes, t.ID) {
				rates[i] = max(rates[i], fixed)
			}
		}
		return s.round(random, baseline, m, rates)
	})
	return mean(fates, func(f fate) float64 { return indicator(f.confirmed) }), mean(fates, func(f fate) float64 { return indicator(f.kept) })
}

func evenRates(tasks int, rate float64) func(*rand.Rand) []float64 {
	return func(*rand.Rand) []float64 { return slices.Repeat([]float64{rate}, tasks) }
}

// evolve prints how often a change that does nothing is kept, and a real fix.
func (b *bench) evolve() {
	tasks := min(20, b.population.tasks())
	b.table(fmt.Sprintf("evolve: rounds in which the change is kept (in which a claim is confirmed once), %d tasks, %d rounds a cell", tasks, b.suites),
		"Optimiser", "Fitted rates", "Every rate 0.2", "0.5", "0.8")
	fitted := func(random *rand.Rand) []float64 { return b.population.draw(random, tasks) }
	row := func(o optimiser, fixed float64) {
		cells := []any{o.name}
		for _, draw := range []func(*rand.Rand) []float64{fitted, evenRates(tasks, 0.2), evenRates(tasks, 0.5), evenRates(tasks, 0.8)} {
			confirmed, kept := b.rounds(tasks, o, fixed, draw)
			cells = append(cells, fmt.Sprintf("%s (%s)", percent(kept), percent(confirmed)))
		}
		b.row(cells...)
	}
	for _, o := range optimisers {
		row(o, 0)
	}
	row(optimiser{name: "A real fix: the worst in its digest rises to 0.9", claims: 1}, 0.9)
}
