package main

import (
	"os"
	"testing"

	"evalgate/internal/runaway"
)

// The test binary is also the evalgate that tests run.
func init() {
	if os.Getenv("TEST_SMALL_HEAP") != "" {
		runaway.SetHeapLimit(64 << 20)
	}
}

func TestRunawayInAWatchRestoresTheTerminal(t *testing.T) {
	w := newWatchedSuite(t).onTerminal("TEST_SMALL_HEAP=1")
	w.await(`NO BASELINE  3 passed`)
	w.save("tasks/beta/task.cue", "import \"list\"\ngoal: list.Range(0, 1e12, 1)")
	w.ends(2, `evalgate: tasks/beta/task.cue: evaluating its CUE takes more memory`)
}
