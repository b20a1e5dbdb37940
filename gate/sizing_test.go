package gate

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"evalgate/internal/slowtest"
	"evalgate/schema"
)

func onFirstTask(limits schema.TaskLimits) schema.Gate {
	rules := defaults
	rules.Tasks = map[string]schema.TaskLimits{taskID(0): limits}
	return rules
}

func TestBaselineTopsUpMixedTasks(t *testing.T) {
	for s, want := range map[script]int{"P": 10, "F": 10, "PFFF": 10, "PF": 20, "PPPPPPPPPF": 20, "EP": 10} {
		if got := len(record(defaults, newTasks(1, 3), s).Tasks[0].Samples); got != want {
			t.Errorf("%s: the baseline has %d trials; want %d", s, got, want)
		}
	}
}

func TestThinBaselineIsInconclusive(t *testing.T) {
	tasks := newTasks(100, 3)
	expect(t, New(defaults, stored(newTasks(100, 1), "P"), tasks).Preflight(), Inconclusive, "too thin: with 1 trial,")
	expect(t, Compare(defaults, stored(tasks, "EEE"), stored(tasks, "PPP")), Inconclusive, "too thin: with 0 trials")
}

func TestPlannedBaselineIsNeverThin(t *testing.T) {
	slowtest.Mark(t)
	rapid.Check(t, func(t *rapid.T) {
		rules := onFirstTask(schema.TaskLimits{DetectDrop: rapid.SampledFrom([]float64{0, 0.3, 0.9}).Draw(t, "drop")})
		rules.FalseAlarmRate = rapid.SampledFrom([]float64{0.0001, 0.05, 0.5}).Draw(t, "rate")
		tasks := newTasks(rapid.SampledFrom([]int{1, 50}).Draw(t, "tasks"), rapid.SampledFrom([]int{1, 3}).Draw(t, "planned"))
		plan := PlanBaseline(rules, tasks, rapid.SampledFrom([]int{1, 10}).Draw(t, "baseline trials"))
		s := script(rapid.StringMatching("[PF]{1,6}").Draw(t, "script"))
		baseline := newReport(tasks, func(_ int, r *schema.TaskResult) { plan.Record(r, s.drive(r.TaskID, plan.More)) })
		if d := New(rules, baseline, tasks).Preflight(); d.Blocked() && d.Findings[0].Code != Blind {
			t.Fatalf("a planned baseline was refused: %+v", d.Findings[0])
		}
	})
}

func TestDetectDrop(t *testing.T) {
	rules, tasks := onFirstTask(schema.TaskLimits{DetectDrop: 0.14}), newTasks(5, 3)
	const before, after script = "PPPPFPPPPP", "PFPP"
	baseline, plain := record(rules, tasks, before, "P"), record(defaults, tasks, before, "P")
	g := New(rules, baseline, tasks)
	expect(t, g.Decide(play(g, tasks, before, "P")), Pass, "")
	d := g.Decide(play(g, tasks, after, "P"))
	if expect(t, d, Regression, "regressed"); d.Tasks[0].Current.Trials <= rerunCap {
		t.Errorf("the fall was proven on %v; want more trials than the usual cap", d.Tasks[0].Current)
	}
	expect(t, Compare(rules, baseline, stored(tasks, "PPP")), Inconclusive, "too few trials")
	expect(t, New(rules, plain, tasks).Preflight(), Inconclusive, "too thin for detect_drop 0.14")
	expect(t, New(onFirstTask(schema.TaskLimits{DetectDrop: 0.1}), baseline, tasks).Preflight(), Inconclusive, "too thin for detect_drop 0.1")
	rules.FalseAlarmRate = 0.001
	expect(t, New(rules, baseline, tasks).Preflight(), Inconclusive, "too thin for detect_drop")

	g = New(defaults, plain, tasks)
	expect(t, g.Decide(play(g, tasks, after, "P")), Pass, "")
}

func TestOutlook(t *testing.T) {
	rules, tasks := onFirstTask(schema.TaskLimits{DetectDrop: 0.14}), newTasks(20, 3)
	rules.Tasks[taskID(1)] = schema.TaskLimits{Quarantine: "flaky"}
	check := func(lines []string, wants ...string) {
		t.Helper()
		got := strings.Join(lines, "\n")
		t.Log(got)
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("the outlook lacks %q:\n%s", want, got)
			}
		}
	}
	check(Wording.Outlook(New(rules, record(rules, tasks, "PF", "P", "F", "P"), tasks).Outlook()),
		"18 tasks guarded, 1 unguarded", "1 quarantined", "on the 17 tasks at 0.9 or more", "60 planned trials", `"t00000": detect_drop 0.14`)
	check(Wording.BaselineOutlook(PlanBaseline(defaults, tasks, 10).Outlook()),
		"a baseline takes 200 to 400 trials, and a gate run 60", "a fall to 0.2 is caught 9")
	check(Wording.BaselineOutlook(PlanBaseline(rules, tasks, 10).Outlook()), `"t00000": detect_drop 0.14`)

	for i := range tasks {
		tasks[i].Tags = []string{"quiet"}
	}
	rules.Tags = map[string]schema.TaskLimits{"quiet": {DetectDrop: 0.2}}
	check(Wording.BaselineOutlook(PlanBaseline(rules, tasks, 10).Outlook()), "and 9 more with detect_drop")
}

func BenchmarkOutlook(b *testing.B) {
	tasks := newTasks(10000, 3)
	baseline := record(defaults, tasks, "PF", "PPF", "PPPF", "F", "P")
	for b.Loop() {
		New(defaults, baseline, tasks).Outlook()
		PlanBaseline(defaults, tasks, 10).Outlook()
	}
}
