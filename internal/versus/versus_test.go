package versus

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"evalgate/internal/trial"
	"evalgate/schema"
)

func TestTranscriptsPartWhereTheyActDifferently(t *testing.T) {
	failing := `[agent] Let me look.
[tool] Read {"file":"/tmp/evalgate-123/0/work1/a.py","description":"Read it"}
[result] one
two, in 0.12s
[agent] Easy.
[tool] Bash {"command":"rm a.py"}
[agent] Done.
`
	passing := `[tool] Read {"file":"/tmp/evalgate-98/1/work7/a.py","description":"Open the \"file\""}
[result] one
two, in 1.5s
[agent] I will test first.
[tool] Bash {"command":"pytest"}
[result] 1 failed
[agent] Done.
`
	steps, parting := Align(trial.Log{Output: failing}, trial.Log{Output: passing})
	want := Step{Failing: `[tool] Bash {"command":"rm a.py"}`, Passing: `[tool] Bash {"command":"pytest"}`}
	if parting != 4 || steps[parting] != want {
		t.Fatalf("they part at %d of %+v; want 4, %+v", parting, steps, want)
	}
	var same []bool
	for _, s := range steps {
		same = append(same, s.Same)
	}
	if want := []bool{false, true, true, false, false, false, true}; !slices.Equal(same, want) {
		t.Errorf("the steps that agree are %v; want %v", same, want)
	}
}

func TestAlignmentKeepsEveryStepInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	transcript := func() (steps []string) {
		for range random.IntN(300) {
			steps = append(steps, []string{"[tool] ", "[agent] "}[random.IntN(2)]+string(rune('a'+random.IntN(5))))
		}
		return steps
	}
	for range 100 {
		a, b := transcript(), transcript()
		steps, _ := Align(trial.Log{Output: strings.Join(a, "\n")}, trial.Log{Output: strings.Join(b, "\n")})
		var left, right []string
		for _, s := range steps {
			left, right = append(left, s.Failing), append(right, s.Passing)
			if s.Same != (s.Failing == s.Passing) {
				t.Fatalf("got %+v", s)
			}
		}
		empty := func(s string) bool { return s == "" }
		if !slices.Equal(slices.DeleteFunc(left, empty), a) || !slices.Equal(slices.DeleteFunc(right, empty), b) {
			t.Fatalf("%q and %q became %+v", a, b, steps)
		}
	}
}

func TestWhichPassIsTaken(t *testing.T) {
	pass, fail := schema.Sample{Passed: true}, schema.Sample{}
	scored := func(score float64) schema.Sample { return schema.Sample{Passed: true, Score: &score} }
	report := func(digest string, samples ...schema.Sample) *schema.Report {
		for i := range samples {
			samples[i].Index = i
		}
		return &schema.Report{Tasks: []schema.TaskResult{{TaskID: "t", Digest: digest, Samples: samples}}}
	}
	earlier := slices.Values([]Run{
		{ID: "edited", Report: report("other", pass)}, {ID: "bad", Report: report("d", fail)},
		{ID: "good", Report: report("d", fail, pass)},
	})
	for want, samples := range map[string][]schema.Sample{
		"trial 2, the control's trial 2": {pass, fail, {Control: &pass}},
		"trial 0, trial 1":               {{Control: &fail}, pass},
		"trial 0, trial 1 of run good":   {fail, fail},
		"trial 1, trial 0":               {scored(0.9), scored(0.4)},
		"":                               {pass, pass},
	} {
		pairs, err := Find([]Want{{TaskID: "t"}}, Run{Report: report("d", samples...)}, earlier)
		got := ""
		for _, p := range pairs {
			got += p.Failing.Name() + ", " + p.Passing.Name()
		}
		if err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
