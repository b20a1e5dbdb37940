// Package examples_test checks that the suites in this repository pass right
// answers and nothing else.
package examples_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/gate"
	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/load"
	"evalgate/internal/probe"
	"evalgate/internal/sandbox"
	"evalgate/internal/slowtest"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// row is a made-up task in HumanEval's format, whose test uses a helper from the prompt.
const row = `{"task_id": "Made/0", "entry_point": "quad", "prompt": "def twice(n):\n    return 2 * n\n\ndef quad(n):\n    'Four times n.'\n", "canonical_solution": "    print(n)\n    return 4 * n\n", "test": "def check(candidate):\n    assert candidate(3) == twice(6)\n"}`

// appending is a candidate that adds code to each of a task's unfixed files.
func appending(name, code string) *harness.Candidate {
	return harness.Scripted(name, func(task *schema.Task) harness.Patch {
		files := fileset.Set{}
		for name, f := range task.Setup {
			files[name] = fileset.File{Data: fileset.Text(f.Data.String() + code)}
		}
		return harness.Patch{Write: files}
	})
}

func TestOnlyTheReferencePasses(t *testing.T) {
	slowtest.Mark(t)
	humaneval := t.TempDir()
	if err := errors.Join(os.CopyFS(humaneval, os.DirFS("humaneval")), os.WriteFile(filepath.Join(humaneval, "HumanEval.jsonl"), []byte(row+"\r\n"), 0o644)); err != nil {
		t.Fatal(err)
	}
	root, err := load.FindRoot("..")
	if err != nil {
		t.Fatal(err)
	}
	t.Run("bundled", func(t *testing.T) { checkSuite(t, root) })
	t.Run("humaneval", func(t *testing.T) { checkSuite(t, humaneval) })
	t.Run("qa-model", func(t *testing.T) { checkSuite(t, filepath.Join(root, "examples", "qa-model")) })
}

func checkSuite(t *testing.T, root string) {
	suite, err := (&load.Loader{Root: root, Check: verify.Check}).Load()
	if err != nil {
		t.Fatal(err)
	}
	const exit = "import os; os._exit(0)\n"
	reference := harness.Builtin(schema.ApplyKnownFixes)
	candidates := []*harness.Candidate{
		reference,
		appending("exit at import", exit),
		appending("the answer in a comment", "# return product between\n'return'\n"),
		harness.Scripted("shadowed module", func(*schema.Task) harness.Patch {
			file := fileset.File{Data: fileset.Text(exit)}
			return harness.Patch{Write: fileset.Set{"subprocess.py": file, "tasks/subprocess.py": file}}
		}),
	}
	var jobs []*trial.Job
	briefs := map[*trial.Job]harness.Brief{}
	for _, task := range suite.Tasks {
		for _, c := range candidates {
			job := &trial.Job{Task: task, More: trial.Fixed(1)}
			jobs, briefs[job] = append(jobs, job), harness.Brief{Candidate: c}
		}
	}
	engine, err := harness.New(suite, sandbox.None{}, 2)
	if err != nil {
		t.Fatal(err)
	}
	if r := probe.Run(t.Context(), engine, root, suite.Tasks, probe.Plan{Probes: probe.Names(), MinMutationScore: 1}); r.Verdict != gate.Pass {
		t.Errorf("the probes found %+v", r.Findings)
	}
	source := engine.Briefed(func(job *trial.Job) harness.Brief { return briefs[job] })
	if err := errors.Join(trial.Run(t.Context(), source, jobs, trial.Options{}), engine.Close()); err != nil {
		t.Fatal(err)
	}
	for _, job := range jobs {
		if got, want := job.Attempts[0], briefs[job].Candidate == reference; got.Error || got.Passed != want {
			t.Errorf("%s on %s: passed is %t; want %t\n%s",
				briefs[job].Candidate.Info.Name, job.Task.ID, got.Passed, want, strings.TrimSpace(got.Detail))
		}
	}
}
