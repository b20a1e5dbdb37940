package gate

import (
	"testing"

	"pgregory.net/rapid"

	"evalgate/schema"
)

// update records a baseline after previous, and returns it with the falls that would refuse it.
func update(previous *schema.Report, tasks []Task, scripts ...script) (*schema.Report, []Finding) {
	plan := PlanBaseline(defaults, tasks, 10)
	g := New(defaults, previous, plan.Tasks(tasks))
	recording := NewRecording(plan, g)
	whole := play(recording, tasks, scripts...)
	next := recording.Baseline(whole)
	plan.Inherit(previous, next, nil)
	return next, append(g.Decide(whole).Findings, plan.Slides(previous, next, true)...)
}

// inTen passes so many of every ten trials, spread out.
func inTen(passes int) script {
	var s []byte
	for i := range 10 {
		s = append(s, "PF"[min(i*7%10/max(passes, 1)+1-min(passes, 1), 1)])
	}
	return script(s)
}

func TestATaskCannotSlideOutOfItsGuard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tasks := newTasks(rapid.SampledFrom([]int{3, 20, 88}).Draw(t, "tasks"), 3)
		passes := rapid.IntRange(7, 10).Draw(t, "first")
		baseline := record(defaults, tasks, inTen(passes), "P")
		for passes > 0 {
			passes = max(passes-rapid.IntRange(1, 3).Draw(t, "step"), 0)
			next, falls := update(baseline, tasks, inTen(passes), "P")
			if len(falls) > 0 {
				return
			}
			g := New(defaults, next, tasks)
			if d := g.Decide(play(g, tasks, "F", "P")); d.Verdict != Regression {
				t.Fatalf("at %d in 10 the update went through, and a collapse is then %s", passes, d.Tasks[0].Status)
			}
			baseline = next
		}
	})
}

func TestASteadyTaskIsRecordedAgainAsItWas(t *testing.T) {
	tasks := newTasks(20, 3)
	for passes := range 11 {
		baseline := record(defaults, tasks, inTen(passes), "P")
		next, falls := update(baseline, tasks, inTen(passes), "P")
		was, now := Count(baseline.Tasks[0].Samples), Count(next.Tasks[0].Samples)
		if len(falls) > 0 || was != now || now.Passes*10 != passes*now.Trials || next.Tasks[0].Best != nil {
			t.Errorf("%v became %v, with best %v and %+v; want the same and no fall", was, now, next.Tasks[0].Best, falls)
		}
	}
}
