package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"evalgate/gate"
	"evalgate/internal/slowtest"
)

// request returns what the example's agent sends after an edit.
func request(t *testing.T, edits ...edit) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples/qa-model")); err != nil {
		t.Fatal(err)
	}
	for _, e := range edits {
		if err := e.apply(dir); err != nil {
			t.Fatal(err)
		}
	}
	sent := make(chan []byte, 1)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- body
		_, _ = io.WriteString(w, `{"choices": [{"message": {"content": "Oslo"}}]}`)
	}))
	defer model.Close()
	agent := exec.Command("python3", filepath.Join(dir, agentFile))
	agent.Env = append(os.Environ(), "MODEL_SERVER="+model.Listener.Addr().String())
	agent.Stdin = strings.NewReader("What is the capital of Norway?")
	out, err := agent.CombinedOutput()
	if err != nil || string(out) != "Oslo\n" {
		t.Fatalf("after %v the agent printed %q, with error %v; want the model's reply", edits, out, err)
	}
	return string(<-sent)
}

func TestOnlyPromptEditsReachTheModel(t *testing.T) {
	slowtest.Mark(t)
	base := request(t)
	for _, e := range codeEdits {
		if got := request(t, e); got != base {
			t.Errorf("edit %q sends %s; want %s", e.name, got, base)
		}
	}
	seen := []string{base}
	for _, e := range slices.Concat(promptEdits, []edit{harmfulEdit}) {
		got := request(t, e)
		if slices.Contains(seen, got) {
			t.Errorf("edit %q sends nothing new: %s", e.name, got)
		}
		seen = append(seen, got)
	}
}

func TestABlockedGateIsCounted(t *testing.T) {
	passed := result{wall: time.Second}
	passed.decision = gate.Decision{TrialsRun: 4, Tasks: make([]gate.TaskVerdict, 2)}
	passed.decision.Verdict = gate.Pass
	blocked := result{edit: edit{name: "b"}, wall: 5 * time.Second}
	blocked.decision = gate.Decision{TrialsRun: 10, Tasks: make([]gate.TaskVerdict, 2)}
	blocked.decision.Add(gate.Finding{Verdict: gate.Regression, Code: gate.TaskBelowControl})

	var out strings.Builder
	printGate(&out, "Code", blocked)
	printMeans(&out, "Code", []result{passed, blocked})
	want := "| Code | b | regression: `task_below_control` | 10 | 5.0 | 5 s |\n" +
		"| Code | **Mean** | 1 of 2 pass | 7 | 3.5 | 3 s |\n"
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
}

func TestAServerThatExitsIsReported(t *testing.T) {
	address, err := freeAddress()
	if err != nil {
		t.Fatal(err)
	}
	err = server{"false", "m.gguf", address}.during(t.Context(), usual, func() error { return nil })
	if err == nil || !strings.Contains(err.Error(), "did not serve m.gguf (exit status 1)") {
		t.Errorf("got %v; want an error that names the model and the exit status", err)
	}
}
