package harness

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"evalgate/internal/fileset"
	"evalgate/internal/trial"
	"evalgate/schema"
)

func TestNoPartOfASecretSurvivesWritesOrTheCut(t *testing.T) {
	const long, inner = "QRSTUVWXYZ", "STUV"
	t.Setenv("key", long)
	t.Setenv("a_part_of_the_key", inner)
	r := newRedactor(&schema.Suite{Candidates: map[string]*schema.Candidate{"a": {Env: []string{"key", "a_part_of_the_key"}}}})
	pieces := []string{long, inner, "%51RSTUVWXY%5A", "UVJTVFVWV1hZWg==", "x", "xx\n", strings.Repeat("x", 3000)}
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "output"), "")
		limit := rapid.IntRange(2, 60).Draw(t, "limit")
		c := r.newCapture(limit)
		for chunk := range slices.Chunk([]byte(output), rapid.IntRange(1, 99).Draw(t, "write size")) {
			_, _ = c.Write(chunk)
		}
		got := c.String()
		if shown := r.redact(got); strings.ContainsAny(shown, long) {
			t.Fatalf("%q holds part of a secret", shown)
		}
		head, rest, cut := strings.Cut(got, "\n[... ")
		_, tail, _ := strings.Cut(rest, " ...]\n")
		ends := strings.HasPrefix(output, head) && strings.HasSuffix(output, tail)
		if !cut && got != output || !ends || len(head+tail) > limit {
			t.Fatalf("kept %q of %q", got, output)
		}
	})
}

func TestRedactHidesEachLineButNotShortValues(t *testing.T) {
	t.Setenv("PEM", "first\r\nsecond")
	t.Setenv("DEBUG", "1")
	r := newRedactor(&schema.Suite{Candidates: map[string]*schema.Candidate{"a": {Env: []string{"PEM", "DEBUG"}}}})
	if got, want := r.redact("+first\n+second 1"), "+[redacted PEM]\n+[redacted PEM] 1"; got != want {
		t.Errorf("redact gave %q; want %q", got, want)
	}
}

func TestATrialsRecordIsRedacted(t *testing.T) {
	t.Setenv("KEY", "hunter2")
	e := newEngine(t, &schema.Suite{Candidates: map[string]*schema.Candidate{"a": {Env: []string{"KEY"}}}}, 1)
	defer e.Close()
	verifier := schema.Verifier{Kind: "file_equals", Config: []byte(`{"path":"f","content":"ok"}`)}
	task := &schema.Task{Verifiers: []schema.Verifier{verifier}}
	leak := Patch{Write: fileset.Set{"f": {Data: fileset.Text("hunter2\n")}}}
	leaky := Scripted("leaky", func(*schema.Task) Patch { return leak })
	r, err := e.make(t.Context(), trial.Request{Job: &trial.Job{Task: task}}, Brief{Candidate: leaky})
	if err != nil {
		t.Fatal(err)
	}
	for _, kept := range []string{r.Diff, r.Message, r.Sample.Detail} {
		if strings.Contains(kept, "hunter2") || !strings.Contains(kept, "+[redacted KEY]") {
			t.Errorf("kept %q; want the key redacted", kept)
		}
	}
}

func TestAnInvariantShowsNoJudgesKey(t *testing.T) {
	t.Setenv("GRADER", "opensesame")
	e := newEngine(t, &schema.Suite{Root: t.TempDir()}, 1)
	defer e.Close()
	judge := schema.Verifier{Kind: "llm_judge", Config: []byte(`{"api_key_env": "GRADER"}`)}
	e.suite.Tasks = []*schema.Task{{Verifiers: []schema.Verifier{judge}}}
	invariant := schema.Invariant{Run: schema.Command{Shell: "echo $GRADER"}}
	invariant.Timeout.Duration = time.Minute
	if _, got, err := e.CheckInvariant(t.Context(), invariant); err != nil || got != "[redacted GRADER]\n" {
		t.Errorf("the invariant printed %q, %v; want the key redacted", got, err)
	}
}

// The properties are seeded, unless -rapid.seed gives another seed.
func init() { _ = flag.Set("rapid.seed", "1") }
