package main

import "testing"

func TestRunawayInAWatchRestoresTheTerminal(t *testing.T) {
	w := newWatchedSuite(t).onTerminal()
	w.await(`NO BASELINE  3 passed`)
	w.save("tasks/beta/task.cue", `goal: "x" * 1_000_000 * 2_500`)
	w.ends(2, `evalgate: tasks/beta/task.cue: evaluating its CUE takes more memory`)
}
