package harness

import (
	"errors"
	"os"
	"testing"

	"evalgate/internal/sandbox"
	"evalgate/internal/trial"
	"evalgate/schema"
)

func newEngine(t *testing.T, suite *schema.Suite, slots int) *Engine {
	e, err := New(suite, sandbox.None{}, slots)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestCloseRemovesTemporaryFiles(t *testing.T) {
	e := newEngine(t, &schema.Suite{}, 2)
	jobs := []*trial.Job{{Task: &schema.Task{}, More: trial.Fixed(4)}}
	err := trial.Run(t.Context(), e.Source(Builtin(schema.FakeSuccess)), jobs, trial.Options{})
	if err := errors.Join(err, e.Close()); err != nil || len(jobs[0].Attempts) != 4 {
		t.Fatalf("%d trials, %v; want 4", len(jobs[0].Attempts), err)
	}
	if _, err := os.Stat(e.dir); err == nil {
		t.Errorf("%s is still there", e.dir)
	}
}
