package gate

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCollapseOfUnguardedTasksIsProvenTogether(t *testing.T) {
	for _, n := range []int{5, 30} {
		tasks := newTasks(n, 1)
		baseline := record(defaults, tasks, "PFFFFFFPFF")
		g := New(defaults, baseline, tasks)
		if d := g.Decide(play(g, tasks, "F")); d.Verdict != Regression || d.Count(Unguarded) != n {
			t.Errorf("%d tasks that never pass: %s with %d unguarded; want a regression", n, d.Verdict, d.Count(Unguarded))
		}
	}
	tasks := newTasks(5, 1)
	baseline := record(defaults, tasks, "PFFFFFFPFF")
	g := New(defaults, baseline, tasks)
	if d := g.Decide(play(g, tasks, "FFFP", "F")); d.Verdict != Pass || d.TrialsRun != 4*5 {
		t.Errorf("a pass in the fourth round: %s on %d trials; want a pass on 20", d.Verdict, d.TrialsRun)
	}
	expect(t, Compare(defaults, baseline, stored(tasks, "F")), Inconclusive, "no trial passed")
}

// Whatever the baseline, an agent that never passes does not get through.
func TestTotalCollapseNeverPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var scripts []script
		for _, s := range rapid.SliceOfN(rapid.StringMatching("P{0,4}F{3,9}"), 1, 8).Draw(t, "baseline") {
			scripts = append(scripts, script(s))
		}
		tasks := newTasks(len(scripts), rapid.IntRange(1, 3).Draw(t, "planned"))
		g := New(defaults, record(defaults, tasks, scripts...), tasks)
		want := Regression
		if g.Blind() {
			want = Inconclusive
		}
		if d := g.Decide(play(g, tasks, "F")); d.Verdict != want && (!g.Blind() || d.Verdict == Pass) {
			t.Fatalf("the verdict is %s; want %s", d.Verdict, want)
		}
	})
}

func TestCompareDoubtsWhatItCannotRerun(t *testing.T) {
	tasks := newTasks(3, 3)
	baseline := record(defaults, tasks, "PPPPF", "P")
	expect(t, Compare(defaults, baseline, stored(tasks, "FFF", "PPP")), Inconclusive, "proving a collapse takes")

	tasks = newTasks(2, 30)
	baseline = record(defaults, tasks, "PPPPF")
	d := Compare(defaults, baseline, stored(tasks, script(strings.Repeat("PPPFF", 6))))
	if expect(t, d, Inconclusive, "too few trials for proof"); d.Change.Interval.High >= 0 {
		t.Errorf("the change is %v; want an interval below zero", d.Change)
	}
}

func TestChangeStartsFromTheBaselinesOwnFigure(t *testing.T) {
	tasks := newTasks(2, 3)
	baseline := record(defaults, tasks, "PPPPPPPFFFPPPPPPPPPP", "P")
	d := Compare(defaults, baseline, baseline)
	if want := *baseline.PassAt1; !near(d.Change.Baseline, want) || !near(d.Change.Current, want) || !near(want, 0.925) {
		t.Errorf("the change is %v; want %v on both sides, top-ups included", d.Change, want)
	}
}
