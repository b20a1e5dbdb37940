package gate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"evalgate/schema"
)

func controlled(rules schema.Gate, tasks []Task, control Control, baseline ...script) *Gate {
	g := New(rules, record(rules, tasks, baseline...), tasks)
	g.SetControl(control)
	return g
}

func TestControlSaysWhoIsToBlame(t *testing.T) {
	steady := duel{"P", "P"}
	for _, c := range []struct {
		name    string
		control Control
		first   duel
		verdict Verdict
		status  Status
		paired  bool
	}{
		{"nothing fell", Paired, steady, Pass, Held, false},
		{"the change collapsed", Paired, duel{"F", "P"}, Regression, Regressed, true},
		{"the change fell by half", Paired, duel{"FFFPFP", "P"}, Regression, Regressed, true},
		{"both collapsed", Paired, duel{"F", "F"}, Inconclusive, Stale, true},
		{"both fell, the change further", Paired, duel{"F", "PPF"}, Regression, Regressed, true},
		{"both fell alike", Paired, duel{"FFFFP", "FFPFF"}, Inconclusive, Stale, true},
		{"a burst", Paired, duel{"FFFFF" + script(strings.Repeat("P", 200)), "P"}, Pass, Held, true},
		{"the control errs", Paired, duel{"F", "E"}, Inconclusive, Undecided, false},
		{"failures are called errors", Paired, duel{"DDDDP", "P"}, Inconclusive, Undecided, true},
		{"the agent is the base's", Identical, duel{"F", "P"}, Inconclusive, Stale, false},
		{"there is no control", "", duel{"F", "F"}, Regression, Regressed, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			tasks := newTasks(10, 1)
			g := controlled(defaults, tasks, c.control, "P")
			report := playDuels(g, tasks, c.first, steady)
			d := g.Decide(report)
			got := d.Tasks[0]
			if d.Verdict != c.verdict || got.Status != c.status || (got.Control != nil) != c.paired {
				t.Errorf("%s, with the task %+v; want %s and %s, paired %t", d.Verdict, got, c.verdict, c.status, c.paired)
			}
			if d.Tasks[1].Control != nil && c.verdict == Regression {
				t.Errorf("a task that held was paired: %+v", d.Tasks[1])
			}
		})
	}
}

func TestStaleMayBeAllowed(t *testing.T) {
	rules, tasks := defaults, newTasks(10, 1)
	rules.AllowStale = true
	g := controlled(rules, tasks, Paired, "P")
	expect(t, g.Decide(playDuels(g, tasks, duel{"F", "F"}, duel{"P", "P"})), Pass, "the base fails too")
	expect(t, g.Decide(playDuels(g, tasks, duel{"F", "F"}, duel{"F", "P"}, duel{"P", "P"})), Regression, "the control")
}

// slips returns duels in which each side passes at a rate.
func slips(tasks int, change, control float64) (duels []duel) {
	random := rand.New(rand.NewPCG(7, 7))
	for range tasks {
		duels = append(duels, duel{randomScript(random, change, 'F'), randomScript(random, control, 'F')})
	}
	return duels
}

func TestControlOfTheSuiteAsAWhole(t *testing.T) {
	tasks := newTasks(40, 1)
	g := controlled(defaults, tasks, Paired, "P")
	d := g.Decide(playDuels(g, tasks, slips(40, 0.85, 1)...))
	if expect(t, d, Regression, "the suite regressed"); d.Count(Regressed) > 0 {
		t.Errorf("%d tasks regressed on their own; want none", d.Count(Regressed))
	}
	expect(t, g.Decide(playDuels(g, tasks, slips(40, 0.85, 0.85)...)), Inconclusive, "the baseline is stale")
}

func TestOneBurstIsNoRegression(t *testing.T) {
	for _, planned := range []int{1, 3, 10} {
		for _, control := range []Control{"", Paired} {
			tasks := newTasks(20, planned)
			g := controlled(defaults, tasks, control, "P")
			burst := script(strings.Repeat("F", planned) + strings.Repeat("P", 900))
			if d := g.Decide(play(g, tasks, burst)); d.Verdict != Pass {
				t.Errorf("%d planned trials of each task fail, control %q: %s, %+v", planned, control, d.Verdict, d.Findings)
			}
		}
	}
}

// The baseline is as lucky as can be, and the rate of both sides swings from trial to trial.
func TestNoBaselineAndNoDriftMakeAnUnchangedAgentARegression(t *testing.T) {
	const runs = 300
	rules, tasks, blamed := defaults, newTasks(3, 1), 0
	rules.FalseAlarmRate = 0.2
	g, random := controlled(rules, tasks, Paired, "P"), rand.New(rand.NewPCG(6, 6))
	for range runs {
		var duels []duel
		for range tasks {
			var sides [2][]byte
			for trial := range 400 {
				rate := 0.5 + 0.4*math.Sin(float64(trial)/7)
				for side := range sides {
					sides[side] = append(sides[side], "FP"[int(random.Float64()+rate)])
				}
			}
			duels = append(duels, duel{script(sides[0]), script(sides[1])})
		}
		if g.Decide(playDuels(g, tasks, duels...)).Verdict == Regression {
			blamed++
		}
	}
	if t.Log(blamed); float64(blamed) > rules.FalseAlarmRate*controlPart*runs {
		t.Errorf("%d of %d runs were called a regression", blamed, runs)
	}
}

// A fair wager is worth what it was, which is all that Ville's inequality asks.
func TestWagerIsAMartingale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := wager{rapid.SampledFrom([][]float64{taskStakes, quietStakes, suiteStakes}).Draw(t, "stakes"),
			rapid.IntRange(0, 30).Draw(t, "won"), rapid.IntRange(0, 30).Draw(t, "lost")}
		won, lost := w.after(outcome{controlPassed: true}), w.after(outcome{passed: true})
		tied := w.after(outcome{passed: true, controlPassed: true}).after(outcome{})
		if !near((won.wealth()+lost.wealth())/2, w.wealth()) || tied.wealth() != w.wealth() {
			t.Fatalf("%+v is worth %v, then %v or %v, and %v on a tie",
				w, w.wealth(), won.wealth(), lost.wealth(), tied.wealth())
		}
	})
}

func TestSuiteScopeTakesOneTrialARow(t *testing.T) {
	rules, tasks := defaults, newTasks(1000, 1)
	rules.Scope = schema.SuiteScope
	rows := func(failing int) []script { return append(slices.Repeat([]script{"F"}, failing), "P") }
	baseline := play(NewRecording(PlanBaseline(rules, tasks, 1), nil), tasks, rows(200)...)
	if paid, _ := baseline.Spent(); paid != 1000 {
		t.Fatalf("the baseline took %d trials; want 1000", paid)
	}
	g := New(rules, baseline, tasks)
	if d := g.Decide(play(g, tasks, rows(202)...)); d.Verdict != Pass || d.TrialsRun != 1000 {
		t.Errorf("two more rows fail: %s on %d trials; want a pass on 1000", d.Verdict, d.TrialsRun)
	}
	expect(t, g.Decide(play(g, tasks, rows(240)...)), Regression, "the suite regressed")
	expect(t, Compare(rules, baseline, stored(tasks, rows(202)...)), Pass, "")
	expect(t, Compare(rules, baseline, stored(tasks, rows(240)...)), Regression, "the suite regressed")
	g.SetControl(Paired)
	expect(t, g.Decide(play(g, tasks, rows(240)...)), Regression, "for the control")
}

func TestErrorsAsCommonAsTheBaselinesShowNothing(t *testing.T) {
	rules, tasks := defaults, newTasks(20, 3)
	rules.MinPassRate = 0.95
	g := New(rules, record(rules, tasks, "DPPP"), tasks)
	expect(t, g.Decide(play(g, tasks, "DPPP")), Pass, "")
	expect(t, g.Decide(play(g, tasks, "DDDDDDDDP", "DPPP")), Inconclusive, "if declared errors")
	expect(t, g.Decide(play(g, tasks, "DDP")), Inconclusive, "if declared errors")
}

func TestShardsOfAHealthySuiteSpendWhatTheWholeDoes(t *testing.T) {
	tasks := newTasks(12, 1)
	g := controlled(defaults, tasks, Paired, "P")
	whole, _ := play(g, tasks, "P").Spent()
	shared := 0
	for shard := range slices.Chunk(tasks, 3) {
		paid, _ := play(g, shard, "P").Spent()
		shared += paid
	}
	if shared != whole {
		t.Errorf("four shards made %d trials, and one machine %d", shared, whole)
	}
}

func TestABadDayOfTheProviderDoesNotRunToTheCaps(t *testing.T) {
	tasks := newTasks(10, 1)
	g := controlled(defaults, tasks, Paired, "P")
	d := g.Decide(playDuels(g, tasks, slips(10, 0.6, 0.6)...))
	if d.Verdict != Inconclusive || d.TrialsRun > 70*len(tasks) {
		t.Errorf("%s in %d trials", d.Verdict, d.TrialsRun)
	}
}
