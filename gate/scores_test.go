package gate

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"evalgate/internal/slowtest"
	"evalgate/schema"
)

// everyDeal returns each way of dealing a stratum's scores to its two sides.
func everyDeal(s stratum) (all []stratum) {
	pooled := slices.Concat(s.before, s.now)
	for mask := range uint(1) << len(pooled) {
		if bits.OnesCount(mask) != len(s.now) {
			continue
		}
		var deal stratum
		for i, score := range pooled {
			if mask>>i&1 == 1 {
				deal.now = append(deal.now, score)
			} else {
				deal.before = append(deal.before, score)
			}
		}
		all = append(all, deal)
	}
	return all
}

func TestOddsOfScoresAreFairAndBoundTheExactTest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		score := rapid.OneOf(rapid.Float64Range(0, 1), rapid.SampledFrom([]float64{0, 0.5, 1}))
		s := stratum{rapid.SliceOfN(score, 1, 5).Draw(t, "before"), rapid.SliceOfN(score, 1, 4).Draw(t, "now")}
		tilt, deals := rapid.SampledFrom(tilts).Draw(t, "tilt"), everyDeal(s)
		mean, exact := 0.0, 0.0
		for _, deal := range deals {
			mean += math.Exp(deal.logOdds(tilt)) / float64(len(deals))
			if floats.Sum(deal.now) <= floats.Sum(s.now) {
				exact += 1 / float64(len(deals))
			}
		}
		if p := (strata{s}).pValue(); !near(mean, 1) || p < exact-1e-9 {
			t.Errorf("mean odds %v and p = %v; want 1, and no less than %v", mean, p, exact)
		}
	})
}

func TestAFallInScoresIsJudgedAsOneInPasses(t *testing.T) {
	steady := duel{"9*9", "*99"}
	for _, c := range []struct {
		name        string
		control     Control
		first, rest duel
		verdict     Verdict
		status      Status
		message     string
	}{
		{"nothing fell", Paired, steady, steady, Pass, Held, ""},
		{"one rose", Paired, duel{"*", "9"}, steady, Pass, Held, ""},
		{"one outlier", Paired, duel{"0" + script(strings.Repeat("9*9", 99)), "9*9"}, steady, Pass, Held, ""},
		{"one fell", Paired, duel{"7", "9"}, steady, Regression, Regressed, "0.700, against 0.930 in the baseline and 0.900"},
		{"one fell, with no control", "", duel{"7", "9"}, steady, Regression, Regressed, "regressed: the mean score is 0.7"},
		{"one fell on both sides", Paired, duel{"7", "7"}, steady, Inconclusive, Stale, "its agent scored 0.700"},
		{"the agent is the base's", Identical, duel{"7", "9"}, steady, Inconclusive, Stale, "identical"},
		{"all fell", Paired, duel{"7", "9"}, duel{"7", "9"}, Regression, Suspect, "the suite regressed: the mean score"},
		{"all fell, with no control", "", duel{"7", "9"}, duel{"7", "9"}, Regression, Suspect, "the suite regressed"},
		{"all fell on both sides", Paired, duel{"7", "7"}, duel{"7", "7"}, Inconclusive, Suspect, "the baseline is stale"},
		{"low scores are called errors", "", duel{"DDD9", "9"}, steady, Inconclusive, Undecided, "declared"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tasks := newTasks(10, 1)
			g := controlled(defaults, tasks, c.control, steady.change)
			d := g.Decide(playDuels(g, tasks, c.first, c.rest))
			if expect(t, d, c.verdict, c.message); d.Tasks[0].Status != c.status {
				t.Errorf("the task is %s; want %s", d.Tasks[0].Status, c.status)
			}
			if d.TrialsRun > 100 {
				t.Errorf("it took %d trials; want at most 100", d.TrialsRun)
			}
		})
	}
}

func TestScoresThatWereAllPerfectAreGuarded(t *testing.T) {
	tasks := newTasks(5, 1)
	g := controlled(defaults, tasks, "", "*")
	expect(t, g.Decide(play(g, tasks, "8", "*")), Regression, "the mean score is 0.800, against 1.000")
}

func TestAnAllowedStaleSuiteHidesNoFallOfATask(t *testing.T) {
	rules, tasks := defaults, newTasks(10, 1)
	rules.AllowStale = true
	g := controlled(rules, tasks, Paired, "9")
	expect(t, g.Decide(playDuels(g, tasks, duel{"7", "7"})), Pass, "the baseline is stale")
	expect(t, g.Decide(playDuels(g, tasks, duel{"4", "7"}, duel{"7", "7"}, duel{"7", "7"})), Regression, "the control")
}

func TestScoresGuardASuiteThatPassesNothing(t *testing.T) {
	tasks := newTasks(10, 1)
	baseline := record(defaults, tasks, "343")
	for _, result := range baseline.Tasks {
		for i := range result.Samples {
			result.Samples[i].Passed = false
		}
	}
	g := New(defaults, baseline, tasks)
	expect(t, g.Decide(play(g, tasks, "F")), Regression, "the mean score is 0.000")
	if !New(defaults, record(defaults, tasks, "F"), tasks).Blind() {
		t.Error("with no scores, the same baseline is not blind")
	}
}

func TestStoredScoresAreCompared(t *testing.T) {
	tasks := newTasks(10, 12)
	old := stored(tasks, "9*99*99*99*9")
	expect(t, Compare(defaults, old, old), Pass, "")
	expect(t, Compare(defaults, old, stored(tasks, "787787787787")), Regression, "the suite regressed: the mean score")
	d := Compare(defaults, old, stored(tasks, "555555555555", "9*99*99*99*9"))
	if expect(t, d, Regression, "regressed: the mean score is 0.500"); d.Count(Regressed) != 1 {
		t.Errorf("%d tasks regressed; want 1", d.Count(Regressed))
	}
}

func TestMinScore(t *testing.T) {
	eachScope(t, schema.Limits{MinScore: 0.8}, func(t *testing.T, rules schema.Gate, tasks []Task) {
		for scores, want := range map[script]Verdict{"8": Pass, "7": Regression, "P": Inconclusive} {
			g := New(rules, record(rules, tasks, scores), tasks)
			if d := g.Decide(play(g, tasks, scores)); d.Verdict != want {
				t.Errorf("scores of %s: %s; want %s", scores, d.Verdict, want)
			}
		}
	})
}

func TestScoresLowered(t *testing.T) {
	tasks := newTasks(1, 4)
	for next, want := range map[script]bool{"8888": false, "9899": false, "8878": true, "**66": true, "PPPP": true} {
		if got := ScoresLowered(&stored(tasks, "8888").Tasks[0], &stored(tasks, next).Tasks[0]); got != want {
			t.Errorf("from 8888 to %s: lowered is %t; want %t", next, got, want)
		}
	}
}

// The rate is set high, so that a test which overspent it would show.
func TestUnchangedScoresSeldomBlock(t *testing.T) {
	slowtest.Mark(t)
	const runs = 150
	rules, tasks := defaults, newTasks(4, 1)
	rules.FalseAlarmRate = 0.2
	random := rand.New(rand.NewPCG(8, 8))
	for _, values := range []string{"9999999990", "19", "456789"} {
		draw := func() script {
			trials := make([]byte, 300)
			for i := range trials {
				trials[i] = values[random.IntN(len(values))]
			}
			return script(trials)
		}
		blocked := 0
		for run := range runs {
			g := controlled(rules, tasks, []Control{"", Paired}[run%2], draw(), draw(), draw(), draw())
			duels := []duel{{draw(), draw()}, {draw(), draw()}, {draw(), draw()}, {draw(), draw()}}
			if g.Decide(playDuels(g, tasks, duels...)).Verdict != Pass {
				blocked++
			}
		}
		if limit := runs * rules.FalseAlarmRate * (1 - taskPart); float64(blocked) > limit {
			t.Errorf("scores among %s: %d of %d runs did not pass; want at most %v", values, blocked, runs, limit)
		}
	}
}
