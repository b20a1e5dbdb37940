package gate

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestGateOnOneTaskOfMany(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after script
		verdict       Verdict
		status        Status
		reruns        bool
	}{
		{"unchanged", "P", "P", Pass, Held, false},
		{"collapsed", "P", "F", Regression, Regressed, true},
		{"fell to a fifth", "P", "PFFFF", Regression, Regressed, true},
		{"one unlucky trial", "P", "F" + script(strings.Repeat("P", 50)), Pass, Held, true},
		{"recovers late", "P", "FFF" + script(strings.Repeat("P", 50)), Pass, Held, true},
		{"fell by too little to prove", "P", "FFPPP", Pass, Suspect, true},
		{"mixed and no worse", "PF", "PFP", Pass, Held, false},
		{"mixed and collapsed", "PPPF", "F", Regression, Regressed, true},
		{"never passed", "F", "F", Pass, Unguarded, false},
		{"seldom passed", "PFFFFFFFFF", "F", Pass, Unguarded, false},
		{"improved", "F", "P", Pass, Improved, false},
		{"errors are retried", "P", "EP", Pass, Held, false},
		{"nothing but errors", "P", "E", Inconclusive, Undecided, false},
		{"every failure declared an error", "P", "D", Inconclusive, Undecided, false},
		{"failures hidden among passes", "P", "DDDDP", Inconclusive, Undecided, false},
		{"one declared error", "P", "D" + script(strings.Repeat("P", 50)), Pass, Held, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			tasks := newTasks(50, 3)
			g := New(defaults, record(defaults, tasks, c.before, "P"), tasks)
			report := play(g, tasks, c.after, "P")
			d := g.Decide(report)
			expect(t, d, c.verdict, "")
			got, attempts := d.Tasks[0], report.Tasks[0].Attempts()
			if got.Status != c.status || c.verdict != Inconclusive && (got.Current.Trials > 3) != c.reruns {
				t.Errorf("task is %+v; want %s, with reruns %v", got, c.status, c.reruns)
			}
			if proven := g.Proven(taskID(0), attempts); proven != (c.status == Regressed) {
				t.Errorf("Proven = %v for a task that is %s", proven, got.Status)
			}
			if d.Count(Held) < 49 || d.TrialsRun != 49*3+len(attempts) {
				t.Errorf("%d held on %d trials; want the other 49 held on 3 each", d.Count(Held), d.TrialsRun)
			}
		})
	}
}

func TestOneTrialScreensAndConfirms(t *testing.T) {
	tasks := newTasks(20, 1)
	g := New(defaults, record(defaults, tasks, "P"), tasks)
	if d := g.Decide(play(g, tasks, "P")); d.Verdict != Pass || d.TrialsRun != 40 {
		t.Errorf("an unchanged agent: %s on %d trials; want a pass on 40, two a task", d.Verdict, d.TrialsRun)
	}
	expect(t, g.Decide(play(g, tasks, "F", "P")), Regression, "regressed: passed 0/")
}

func TestTrialsAfterAGapDoNotCount(t *testing.T) {
	tasks := newTasks(50, 3)
	g := New(defaults, record(defaults, tasks, "P"), tasks)
	for _, s := range []script{"F-FFFFFFFFFF", "-FFFFFFFFFF", "P-PPP", "FFF-FFFFFFF"} {
		if d := g.Decide(stored(tasks, s, "PPP")); d.Verdict != Inconclusive || d.Tasks[0].Status != Undecided {
			t.Errorf("%s: %s, with the task %s; want both inconclusive", s, d.Verdict, d.Tasks[0].Status)
		}
	}
	for _, s := range []script{"F-FFFFFFFFFF", "-FFFFFFFFFF"} {
		if g.Proven(taskID(0), s.once()) {
			t.Errorf("%s: fast failures proved a regression ahead of a slow trial", s)
		}
	}
}

func TestCollapseWithoutRerunsIsInconclusive(t *testing.T) {
	tasks := newTasks(100, 3)
	baseline := record(defaults, tasks, "P")
	g, report := New(defaults, baseline, tasks), stored(tasks, "FFF", "PPP")
	needed := g.Decide(play(g, tasks, "F", "P")).Tasks[0].Current.Trials
	compared := Compare(defaults, baseline, report)
	report.Incomplete = "the budget ran out"
	for _, d := range []*Decision{compared, g.Decide(report)} {
		expect(t, d, Inconclusive, "proving a collapse takes")
		if got := d.Tasks[0].TrialsNeeded; got != needed || got <= 3 {
			t.Errorf("TrialsNeeded = %d; want the %d that reruns took", got, needed)
		}
	}
}

func TestCompareProvesWhatTheGateDid(t *testing.T) {
	tasks := newTasks(10, 3)
	baseline := record(defaults, tasks, "P", "PF", "F", "PPPF")
	g := New(defaults, baseline, tasks)
	rapid.Check(t, func(t *rapid.T) {
		var scripts []script
		for _, s := range rapid.SliceOfN(rapid.StringMatching("[PF]{1,12}"), 1, 10).Draw(t, "scripts") {
			scripts = append(scripts, script(s))
		}
		report := play(g, tasks, scripts...)
		live := g.Decide(report)
		later := Compare(defaults, baseline, report)
		for i, v := range live.Tasks {
			if v.Status == Regressed && later.Tasks[i].Status != Regressed || live.Verdict == Inconclusive {
				t.Fatalf("the gate decided %+v, and compare %+v; want the gate conclusive, and its falls proven", live, later)
			}
		}
		if _, err := json.Marshal(live); err != nil {
			t.Fatal(err)
		}
	})
	expect(t, Compare(defaults, baseline, baseline), Pass, "")
}

func TestMissingEvidenceNeverPasses(t *testing.T) {
	tasks := newTasks(3, 3)
	g := New(defaults, record(defaults, tasks, "P"), tasks)
	expect(t, g.Decide(stored(tasks[:2], "PPP")), Inconclusive, "too few trials")
	expect(t, g.Decide(stored(tasks, "PP", "PPP")), Inconclusive, "too few trials")
	expect(t, g.Decide(stored(tasks, "PEEE", "PPP")), Inconclusive, "3 errors left too little evidence")
	expect(t, g.Decide(stored(tasks, "PFF", "PPP")), Inconclusive, "too few trials")
	cut := stored(tasks, "PPP")
	cut.Incomplete = "out of time"
	expect(t, g.Decide(cut), Inconclusive, "out of time")
}

func TestUnguardedIsNeverHeld(t *testing.T) {
	tasks := newTasks(100, 3)
	rapid.Check(t, func(t *rapid.T) {
		trials := rapid.StringMatching("[PF]{1,10}")
		g := New(defaults, record(defaults, tasks[:1], script(trials.Draw(t, "before"))), tasks)
		status := func(s script) Status { return g.Decide(play(g, tasks[:1], s)).Tasks[0].Status }
		if status(script(trials.Draw(t, "after"))) == Held && status("F") != Regressed {
			t.Fatalf("a task is held although its collapse is only %s", status("F"))
		}
	})
}

func TestSmallFallOverManyTasks(t *testing.T) {
	tasks := newTasks(30, 3)
	for i := range 10 {
		tasks[i].Tags = []string{"slow"}
	}
	g := New(defaults, record(defaults, tasks, "P"), tasks)
	const slip script = "FPP"
	d := g.Decide(play(g, tasks, append(slices.Repeat([]script{slip}, 10), "P")...))
	expect(t, d, Regression, "the suite regressed: 10 tasks fell")
	if d.Count(Regressed) != 0 || !near(d.Change.Delta, -1.0/9) || d.Change.Interval.High >= 0 {
		t.Errorf("%d tasks regressed, and the change is %v; want none, and a clear fall of 1/9", d.Count(Regressed), d.Change)
	}
	if len(d.TagChanges) != 1 || d.TagChanges[0].Tasks != 10 || !near(d.TagChanges[0].Delta, -1.0/3) {
		t.Errorf("changes by tag = %+v; want a fall of 1/3 on 10 tasks", d.TagChanges)
	}
	var hidden []script
	for _, d := range slips(len(tasks), 0.8, 1) {
		hidden = append(hidden, script(strings.ReplaceAll(string(d.change), "F", "D")))
	}
	expect(t, g.Decide(play(g, tasks, hidden...)), Inconclusive,
		"if declared errors and remade trials are failures: the suite regressed")
}

func TestASecondChanceHidesNoFall(t *testing.T) {
	tasks := newTasks(8, 1)
	g := New(defaults, record(defaults, tasks, "P"), tasks)
	expect(t, g.Decide(play(g, tasks, "RRP", "P")), Inconclusive, "if declared errors and remade trials are failures")
	crowded := script("RR" + strings.Repeat("P", 200))
	expect(t, g.Decide(play(g, tasks, crowded)), Pass, "")
}

func randomScript(random *rand.Rand, rate float64, failure byte) script {
	s := make([]byte, 100)
	for i := range s {
		if s[i] = failure; random.Float64() < rate {
			s[i] = 'P'
		}
	}
	return script(s)
}

func TestDeclaringFailuresAsErrorsNeverTurnsABlockIntoAPass(t *testing.T) {
	random, tasks, blocked := rand.New(rand.NewPCG(3, 3)), newTasks(8, 3), 0
	g := New(defaults, record(defaults, tasks, "P", "PPPF", "P"), tasks)
	for range 200 {
		var honest, hiding []script
		for range tasks {
			s := randomScript(random, 1-math.Pow(random.Float64(), 3), 'F')
			honest, hiding = append(honest, s), append(hiding, script(strings.ReplaceAll(string(s), "F", "D")))
		}
		if g.Decide(play(g, tasks, honest...)).Verdict == Regression {
			blocked++
			expect(t, g.Decide(play(g, tasks, hiding...)), Inconclusive, "")
		}
	}
	if blocked < 50 {
		t.Errorf("only %d honest runs were blocked, which tests too little", blocked)
	}
}

func TestUnchangedAgentIsSeldomBlocked(t *testing.T) {
	const runs = 1000
	random, tasks, blocked := rand.New(rand.NewPCG(4, 4)), newTasks(6, 3), 0
	agent := func() (scripts []script) {
		for i := range tasks {
			scripts = append(scripts, randomScript(random, 0.5+0.08*float64(i), 'F'))
		}
		return scripts
	}
	for range runs {
		g := New(defaults, record(defaults, tasks, agent()...), tasks)
		if g.Decide(play(g, tasks, agent()...)).Verdict != Pass {
			blocked++
		}
	}
	if float64(blocked) > defaults.FalseAlarmRate*runs {
		t.Errorf("%d of %d runs were blocked", blocked, runs)
	}
}

func TestMetadataDifferencesAreShownAndDoNotBlock(t *testing.T) {
	tasks := newTasks(1, 3)
	old, current := record(defaults, tasks, "P"), stored(tasks, "PPP")
	old.Metadata.Candidate.Meta = map[string]json.RawMessage{"model": []byte(`"small"`), "seeds": []byte("[1,\n 2]")}
	current.Metadata.Candidate.Meta = map[string]json.RawMessage{"model": []byte(`"large"`), "seeds": []byte("[1,2]")}
	current.Metadata.Sandbox = "none"
	d := Compare(defaults, old, current)
	if want := []Difference{{"meta.model", "small", "large"}, {"sandbox", "", "none"}}; d.Verdict != Pass || !slices.Equal(d.Differences, want) {
		t.Errorf("%s with %v; want a pass with %v", d.Verdict, d.Differences, want)
	}
}

func TestAPassIsConcluded(t *testing.T) {
	d := NewDecision()
	d.Add()
	if d.Verdict != "" {
		t.Errorf("a new decision has the verdict %q; want none", d.Verdict)
	}
	d.Conclude()
	if d.Verdict != Pass {
		t.Errorf("concluded with no finding, the verdict is %q; want a pass", d.Verdict)
	}
	d.Add(Finding{Verdict: Inconclusive})
	d.Conclude()
	if d.Verdict != Inconclusive {
		t.Errorf("concluded with a finding, the verdict is %q; want the finding's", d.Verdict)
	}
}

func TestWeightiestVerdictWins(t *testing.T) {
	d := NewDecision()
	for _, v := range []Verdict{Inconclusive, Regression, Unsound, Drifted} {
		if d.Add(Finding{Verdict: v}, Finding{Verdict: Inconclusive}); d.Verdict != v {
			t.Errorf("after adding %s the verdict is %s", v, d.Verdict)
		}
	}
}
