package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// output is what the last command printed.
func (b *bench) output() []byte {
	content, err := os.ReadFile(b.lastOutput())
	b.check(err)
	return content
}

// require fails unless the last command did what is described, so that work that was
// skipped or went wrong never counts as fast.
func (b *bench) require(done bool, format string, args ...any) {
	if !done {
		b.check(fmt.Errorf("want %s in the output, which ends:\n%s", fmt.Sprintf(format, args...), tail(b.output())))
	}
}

func (b *bench) expect(wants ...string) {
	for _, want := range wants {
		b.require(bytes.Contains(b.output(), []byte(want)), "%q", want)
	}
}

func (b *bench) expectPassed(n int) { b.expect(fmt.Sprintf(" %d/%d trials passed", n, n)) }
func (b *bench) expectTasks(n int) {
	b.require(printed[report](b).TotalTasks == n, "%d tasks", n)
}

// printed decodes the JSON that the last command printed.
func printed[T any](b *bench) (value T) {
	b.check(json.Unmarshal(b.output(), &value))
	return value
}

// A report has what the cases check of one.
type report struct {
	TotalTasks int `json:"total_tasks"`
	Metadata   struct {
		Backend string `json:"sandbox_backend"`
	}
	Tasks []struct {
		Samples []struct{ Passed, Reused bool }
	}
}

// reusedPasses counts the trials that passed and that an earlier run paid for.
func (r report) reusedPasses() (n int) {
	for _, task := range r.Tasks {
		for _, sample := range task.Samples {
			if sample.Passed && sample.Reused {
				n++
			}
		}
	}
	return n
}

// A decision has each task's trials, reruns included.
type decision struct {
	Tasks []struct {
		ID      string `json:"task_id"`
		Current struct{ Trials int }
	}
}
