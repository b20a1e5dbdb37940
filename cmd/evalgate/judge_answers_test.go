package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"evalgate/schema"
)

// The examples in this file are model-labelled.
const answerExamples = `examples: [
	{goal: "Offer a seat.", reference: "Do sit.", answer: "Specimen: sit, please.", passes: true},
	{goal: "Offer a seat.", reference: "Do sit.", answer: "Specimen: sit!", passes: false},
]`

// newAnswerSuite has three tasks that share a judge of answers. The agent's trial costs 2, and a call of the judge 1.
func newAnswerSuite(t *testing.T, settings, fields string) *judgeSuite {
	s := newJudgeSuite(t, "true", judgeFields)
	if err := os.RemoveAll("tasks"); err != nil {
		t.Fatal(err)
	}
	s.write("evalgate.cue", `suite: "judged", retry_delay: "1ms", trials: 1
prices: small: {input: 1000, output: 1000}
candidates: mine: run: #"echo Go, please.; echo '{"cost_units": 2}' >$EVALGATE_RESULT"#
for id in ["a", "b", "c"] {
	tasks: (id): {
		goal: "Send \(id) away."
		expected: answer: "Leave us, please, \(id)."
		verifiers: [{kind: "llm_judge", show_goal: true, show_reference: true, `+judgeFields+fields+`}]
	}
}
`+settings)
	return s
}

func (s *judgeSuite) report(want int, args ...string) (report schema.Report) {
	s.Helper()
	stdout, _ := s.exits(want, append(args, "--format", "json")...)
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		s.Fatalf("%v in %s", err, stdout)
	}
	return report
}

func (s *judgeSuite) asked(about string) (n int) {
	for _, request := range s.seen() {
		if strings.Contains(request, about) {
			n++
		}
	}
	return n
}

// inTurn gives these endings of a verdict line in turn.
func inTurn(endings ...string) judgeModel {
	var calls atomic.Int64
	return func(_, mark string) string {
		ending := endings[int(calls.Add(1)-1)%len(endings)]
		return fmt.Sprintf("I say %s.\nVERDICT %s %[1]s", ending, mark)
	}
}

func TestJudgeOfAnswersSeesTheGoalAndTheReference(t *testing.T) {
	s := newAnswerSuite(t, "", answerExamples)
	got := s.report(0, "run", "--task", "b")
	var request struct{ Messages []struct{ Content string } }
	if err := json.Unmarshal([]byte(s.seen()[0]), &request); err != nil {
		t.Fatal(err)
	}
	system, work := request.Messages[0].Content, request.Messages[1].Content
	if !strings.Contains(system, "Send b away.") || !strings.Contains(system, "Leave us, please, b.") ||
		!strings.Contains(work, "Go, please.") || got.Tasks[0].Passes != 1 {
		t.Errorf("the judge was told %q of %q, with the result %+v; want goal, reference, answer and a pass",
			system, work, got.Tasks[0])
	}
}

func TestJudgeScores(t *testing.T) {
	for _, tc := range []struct {
		fields, detail string
		says           []string
		score          float64
	}{
		{"", "", []string{"PASS"}, 1},
		{"votes: 4", "", []string{"PASS", "FAIL", "PASS", "PASS"}, 0.75},
		{"votes: 2", "llm_judge: I say FAIL.", []string{"PASS", "FAIL"}, 0.5},
		{"pass_at: 0.7, votes: 3", "", []string{"0.7"}, 0.7},
		{"pass_at: 0.7", "llm_judge: scored 0.4, under the pass_at of 0.7: I say 0.4.", []string{"0.4"}, 0.4},
	} {
		s := newJudgeSuite(t, "true", judgeFields+tc.fields)
		s.model = inTurn(tc.says...)
		got := s.run(0).Tasks[0].Samples[0]
		if got.Score == nil || *got.Score != tc.score || got.Passed != (tc.detail == "") || got.Detail != tc.detail {
			t.Errorf("with %q and %q, got %+v; want the score %v and %q", tc.fields, tc.says, got, tc.score, tc.detail)
		}
	}
}

func TestJudgeCostIsApartFromTheAgentsAndInTheTotal(t *testing.T) {
	s := newAnswerSuite(t, "", answerExamples)
	s.model = inTurn("UNSURE", "PASS")
	got := s.report(0, "run", "--task", "a")
	twice := schema.JudgeUsage{InputTokens: 1800, OutputTokens: 200, Cost: 2}
	if *got.MeanCost != 2 || *got.TotalCost != 4 || got.JudgeUsage != twice || got.Tasks[0].Errors != 0 {
		t.Errorf("after an unreadable reply, got %+v; want one trial of cost 2, and the judge's %+v", got, twice)
	}
	if _, all := s.exits(0, "run", "--task", "a"); !strings.Contains(all, "total 4 (2 for the judge)") {
		t.Errorf("run printed:\n%s\nwant the judge's share", all)
	}
}

func TestSharedExamplesAreAskedOnceAndPaidFor(t *testing.T) {
	s := newAnswerSuite(t, `gate: probes: ["reference", "judge"]`, answerExamples)
	s.exits(0, "baseline", "update")
	if n := s.asked("Specimen"); n != 2 {
		t.Errorf("the two examples were asked about %d times; want once each", n)
	}
	before, recorded := len(s.seen()), s.asked("Go, please.")
	_, all := s.exits(0, "gate")
	calls, trials := len(s.seen())-before, s.asked("Go, please.")-recorded
	want := fmt.Sprintf("total %d (%d for the judge)", 2*trials+calls, calls)
	if calls != 2+3+trials || !strings.Contains(all, want) {
		t.Errorf("after %d calls, gate printed:\n%s\nwant 2 for examples, 3 for probes, 1 a trial, and %q", calls, all, want)
	}
}

func TestJudgeSpendsTheBudget(t *testing.T) {
	for _, tc := range []struct {
		name, settings string
		args           []string
		calls          int
	}{
		{"on trials", "budget: cost: 3", []string{"run"}, 1},
		{"on probes", "budget: cost: 2", []string{"baseline", "update"}, 2},
		{"on examples", `budget: cost: 2, gate: probes: ["judge"]`, []string{"baseline", "update"}, 2},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newAnswerSuite(t, tc.settings, answerExamples)
			_, all := s.exits(5, append(tc.args, "--jobs", "1")...)
			if len(s.seen()) != tc.calls || !strings.Contains(all, "budget.cost of") {
				t.Errorf("after %d calls it printed:\n%s\nwant the budget to run out after %d", len(s.seen()), all, tc.calls)
			}
		})
	}
}

func TestJudgingAgainSpendsTheBudget(t *testing.T) {
	s := newAnswerSuite(t, "", answerExamples)
	s.exits(0, "run")
	s.write("evalgate.cue", strings.Replace(readDoc(t, "evalgate.cue"), "is polite", "is kind", 1)+"budget: cost: 2")
	got := s.report(5, "run", "--reuse", "--jobs", "1")
	if paid, reused := got.Spent(); paid != 0 || reused != 2 || s.asked("is kind") != 2 {
		t.Errorf("%d trials were paid for and %d reused, in %d calls; want 0, 2 and 2", paid, reused, s.asked("is kind"))
	}
}

func TestAnUnreadableReplyAboutAnExampleIsAskedForAgain(t *testing.T) {
	s := newAnswerSuite(t, `gate: probes: ["judge"]`, answerExamples)
	s.faults = append(s.faults, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Hm."}}]}`)
	})
	s.exits(0, "baseline", "update")
	if n := s.asked("Specimen"); n != 3 {
		t.Errorf("the examples were asked about %d times; want 3", n)
	}
}

func TestVetFindsAJudgeWithoutExamples(t *testing.T) {
	s := newAnswerSuite(t, "", "")
	if _, all := s.exits(4, "vet"); !strings.Contains(all, "lacks labelled examples") || len(s.seen()) > 0 {
		t.Errorf("after %d calls, vet printed:\n%s\nwant the lack named, and no call", len(s.seen()), all)
	}
	newAnswerSuite(t, "", answerExamples).exits(0, "vet")
	newAnswerSuite(t, `gate: probes: ["reference"]`, "").exits(0, "vet")
}
