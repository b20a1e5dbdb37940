package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"evalgate/gate"
	"evalgate/internal/slowtest"
	"evalgate/internal/watch"
)

func TestWatchFollowsAHarness(t *testing.T) {
	slowtest.Mark(t)
	s := newWatchedSuite(t)
	s.dir = t.TempDir()
	s.check(txtar.Write(txtar.Parse([]byte(`-- evalgate.cue --
suite: "own"
harness: {run: "sh evals/run.sh", format: "csv", files: ["evals"]}
candidates: mine: files: ["agent"]
-- agent/knows --
alpha beta gamma
-- evals/run.sh --
all="alpha beta"
asked=$(cat "$EVALGATE_TASKS_FILE")
exec >"$EVALGATE_RESULTS"
echo task,passed
for task in ${asked:-$all}; do
	grep -q $task agent/knows && echo $task,true || echo $task,false
done
`)), s.dir))
	s.check(s.command("baseline", "update").Run())
	cmd, until := s.events()
	expect := func(verdict gate.Verdict, tasks string) {
		t.Helper()
		if e, ran := until(watch.Decided); e.Verdict != verdict || ran != tasks {
			t.Fatalf("got %q after running %q, want %q after %q", e.Verdict, ran, verdict, tasks)
		}
	}
	expect(gate.Pass, "alpha beta")

	s.save("agent/knows", "alpha gamma")
	until(watch.Changed)
	expect(gate.Regression, "alpha beta")

	s.save("evals/run.sh", strings.Replace(readDoc(t, filepath.Join(s.dir, "evals/run.sh")), "beta", "gamma", 1))
	until(watch.Changed)
	expect(gate.Drifted, "alpha gamma")

	s.check(cmd.Process.Signal(os.Interrupt))
	s.exits(cmd, 0)
}
