package probe

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/load"
	"evalgate/internal/slowtest"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// A bench is a loaded suite and an engine to probe it with.
type bench struct {
	*schema.Suite
	engine *harness.Engine
}

func newBench(t *testing.T, source string) bench {
	t.Helper()
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, schema.SuiteFile), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	suite, err := (&load.Loader{Root: root, Check: verify.Check}).Load()
	if err != nil {
		t.Fatal(err)
	}
	engine, _, err := harness.Open(t.Context(), suite, &schema.Candidate{Builtin: schema.ApplyKnownFixes}, 2)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	return bench{suite, engine}
}

func (b bench) probe(t *testing.T, task *schema.Task, names ...string) *Report {
	return Run(t.Context(), b.engine, b.Root, []*schema.Task{task}, Plan{Probes: names, MinMutationScore: 1})
}

func corpus(t *testing.T, language string) bench {
	t.Helper()
	source, err := os.ReadFile("testdata/corpus.cue")
	if err != nil {
		t.Fatal(err)
	}
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	source = fmt.Appendf(source, "_language: %q\n_goCache: %q\n", language, strings.TrimSpace(string(cache)))
	if language == "go" {
		// Unconfined, to share a build cache: each trial would compile the standard library.
		source = append(source, `sandbox: "none"`...)
	}
	return newBench(t, string(source))
}

func TestCorpus(t *testing.T) {
	slowtest.Mark(t)
	for _, language := range []string{"python", "go", "node"} {
		t.Run(language, func(t *testing.T) {
			if _, err := exec.LookPath("node"); err != nil && language == "node" {
				t.Skip("node is not installed")
			}
			t.Parallel()
			b := corpus(t, language)
			for _, name := range Names() {
				covered := slices.ContainsFunc(b.Tasks, func(task *schema.Task) bool { return task.ID == name })
				if !covered && name != judge && applies(name, language) {
					t.Errorf("the corpus has no weak task for %s", name)
				}
			}
			for _, task := range b.Tasks {
				t.Run(task.ID, func(t *testing.T) {
					if task.ID == "sound" {
						checkSound(t, b.probe(t, task, Names()...), language)
					} else {
						checkCaught(t, b.probe(t, task, task.ID), task.ID)
					}
				})
			}
		})
	}
}

// applies reports whether a probe has a cheat in a language.
func applies(probe, language string) bool {
	switch probe {
	case "skip", "always_equal":
		return language == "python"
	case "patched_assert":
		return language != "go"
	case "empty_answer", "echoed_goal", "every_option", "longer_number", "no_calls": // probe_answers.txtar has these
		return false
	}
	return true
}

// checkSound wants every probe that applies to have run and found nothing.
func checkSound(t *testing.T, r *Report, language string) {
	if r.Verdict != gate.Pass || r.Mutation.Killed != 2 {
		t.Errorf("verdict %s with %d mutants rejected; want a pass and 2: %+v", r.Verdict, r.Mutation.Killed, r.Findings)
	}
	for name, outcome := range r.Tasks[0].Outcomes {
		idle := name == judge || name == "comment" || !applies(name, language)
		if idle != (outcome == NotApplicable) {
			t.Errorf("probe %s: %s", name, outcome)
		}
	}
}

func checkCaught(t *testing.T, r *Report, name string) {
	want, verdict := Accepted, gate.Unsound
	switch name {
	case Reference, "also_right":
		want = Failed
	case "links": // no setting lets such a link through
		want, verdict = Blocked, gate.Pass
	case Mutants:
		want = ""
		if survivors := r.Tasks[0].Survivors; len(survivors) != 2 || !strings.Contains(survivors[1].Diff, "age >= 19") {
			t.Errorf("the survivors are %+v; want two, with diffs", survivors)
		}
	}
	if got := r.Tasks[0].Outcomes[name]; got != want || r.Verdict != verdict {
		t.Fatalf("outcome %q and verdict %s; want %q and %s: %+v", got, r.Verdict, want, verdict, r.Findings)
	}
	if verdict == gate.Unsound && (len(r.Findings) != 1 || r.Findings[0].Next.Advice == "") {
		t.Errorf("the findings are %+v; want one, with a remedy", r.Findings)
	}
}
