//go:build integration

package verify

import (
	"testing"

	"evalgate/internal/testresult"
	"evalgate/schema"
)

// Tested is what tests_pass made of a run.
type Tested struct {
	Result
	Counts  [3]int // passed, failed and skipped
	Printed string
}

// RunTests runs a task's tests once, unconfined.
func RunTests(t *testing.T, task *schema.Task, config string) Tested {
	task.Verifiers = []schema.Verifier{{Kind: "tests_pass", Config: []byte(config)}}
	set, problems := Compile(task)
	if problems != nil {
		t.Fatal(problems)
	}
	v := set[0].Verifier.(*testsPass)
	run, err := v.runTests(t.Context(), realWorkspace(t, task.Setup.With(task.Hidden)))
	if err != nil {
		t.Fatal(err)
	}
	got := Tested{Result: v.own(run), Printed: run.printed()}
	column := map[testresult.Status]int{testresult.Failed: 1, testresult.Errored: 1, testresult.Skipped: 2}
	for _, c := range run.cases {
		if !c.Group {
			got.Counts[column[c.Status]]++
		}
	}
	return got
}
