package gate

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"evalgate/schema"
)

// TestMain fixes the properties' seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var defaults = schema.Gate{FalseAlarmRate: 0.05}

// A script is a task's trials in order, repeated without end: P passes, F
// fails, E errs, D errs by the candidate's word, R passes when remade, and - was cut off.
// A digit passes with so many tenths as its score, and * with all ten.
type script string

func (s script) sample(index int) schema.Sample {
	c := s[index%len(s)]
	if tenths := strings.IndexByte("0123456789*", c); tenths >= 0 {
		return schema.Sample{Index: index, Passed: true, Score: new(float64(tenths) / 10), LatencyMS: 100}
	}
	return schema.Sample{
		Index: index, Passed: c == 'P' || c == 'R', Remade: c == 'R',
		Error: c == 'E' || c == 'D', Declared: c == 'D', LatencyMS: 100,
	}
}

// once returns one pass through the script.
func (s script) once() (attempts []schema.Sample) {
	for i := range s {
		if s[i] != '-' {
			attempts = append(attempts, s.sample(i))
		}
	}
	return attempts
}

// drive plays the script for as long as more asks, or 1,000 attempts.
func (s script) drive(id string, more func(string, []schema.Sample) int) (attempts []schema.Sample) {
	for n := more(id, nil); n > 0 && len(attempts) < 1000; n = more(id, attempts) {
		for range n {
			attempts = append(attempts, s.sample(len(attempts)))
		}
	}
	return attempts
}

func taskID(i int) string { return fmt.Sprintf("t%05d", i) }

func newTasks(n, planned int) []Task {
	tasks := make([]Task, n)
	for i := range tasks {
		tasks[i] = Task{ID: taskID(i), Digest: "digest of " + taskID(i), Planned: planned}
	}
	return tasks
}

// scriptOf gives the last script to every task past the list's end.
func scriptOf(scripts []script, i int) script { return scripts[min(i, len(scripts)-1)] }

func newReport(tasks []Task, fill func(i int, result *schema.TaskResult)) *schema.Report {
	r := &schema.Report{Tasks: make([]schema.TaskResult, len(tasks))}
	for i, t := range tasks {
		r.Tasks[i] = schema.TaskResult{TaskID: t.ID, Digest: t.Digest, Tags: t.Tags, Planned: t.Planned}
		fill(i, &r.Tasks[i])
	}
	r.Summarize(0)
	return r
}

// record returns a baseline of 10 trials a task, made by its plan.
func record(rules schema.Gate, tasks []Task, scripts ...script) *schema.Report {
	plan := PlanBaseline(rules, tasks, 10)
	return newReport(tasks, func(i int, r *schema.TaskResult) { plan.Record(r, scriptOf(scripts, i).drive(r.TaskID, plan.More)) })
}

// A duel is a task's trials beside its control's.
type duel struct{ change, control script }

// play returns a run with every trial that a plan asks for. Its control always passes.
func play(plan Plan, tasks []Task, scripts ...script) *schema.Report {
	var duels []duel
	for _, s := range scripts {
		duels = append(duels, duel{s, "P"})
	}
	return playDuels(plan, tasks, duels...)
}

// playDuels gives the last duel to every task past the list's end. A task gets 1,000 attempts at most.
func playDuels(plan Plan, tasks []Task, duels ...duel) *schema.Report {
	attempts := make([][]schema.Sample, len(tasks))
	add := func(i int, batch Batch) (added bool) {
		d := duels[min(i, len(duels)-1)]
		for range min(batch.Trials, 1000-len(attempts[i])) {
			s := d.change.sample(len(attempts[i]))
			if batch.Paired {
				s.Control = new(d.control.sample(s.Index))
			}
			attempts[i], added = append(attempts[i], s), true
		}
		return added
	}
	for {
		report := newReport(tasks, func(i int, r *schema.TaskResult) {
			for more := true; more; {
				more = add(i, plan.More(r.TaskID, attempts[i]))
			}
			plan.File(r, attempts[i])
		})
		round, again := plan.Round(report), false
		for i, t := range tasks {
			again = add(i, round[t.ID]) || again
		}
		if !again {
			return report
		}
	}
}

// stored returns a report of exactly the scripts' trials.
func stored(tasks []Task, scripts ...script) *schema.Report {
	return newReport(tasks, func(i int, r *schema.TaskResult) { r.Record(scriptOf(scripts, i).once(), r.Planned) })
}

// Wording is set by an external test, since package wording imports this one.
var Wording struct {
	Message         func(Finding) string
	Noise           func(*Noise, Command)
	Outlook         func(Outlook) []string
	BaselineOutlook func(BaselineOutlook) []string
}

// expect checks the verdict, and that a finding or notice holds message.
func expect(t *testing.T, d *Decision, verdict Verdict, message string) {
	t.Helper()
	said := ""
	for _, f := range slices.Concat(d.Remarks, d.Findings) {
		said += "\n" + Wording.Message(f)
	}
	if d.Verdict != verdict || !strings.Contains(said, message) {
		t.Errorf("verdict %s, saying %q; want %s, saying %q", d.Verdict, said, verdict, message)
	}
}

// choose is C(n,k) by plain multiplication, sharing nothing with the product.
func choose(n, k int) float64 {
	if k < 0 || k > n {
		return 0
	}
	c := 1.0
	for i := range k {
		c = c * float64(n-i) / float64(i+1)
	}
	return c
}

func binomial(x, n int, rate float64) float64 {
	return choose(n, x) * math.Pow(rate, float64(x)) * math.Pow(1-rate, float64(n-x))
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-12+1e-8*math.Abs(b) }
