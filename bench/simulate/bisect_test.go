package main

import (
	"testing"

	"evalgate/internal/slowtest"
)

func TestBisectionFindsTheCommitAndTheFile(t *testing.T) {
	slowtest.Mark(t)
	all := (&bench{seed: 1, suites: 300}).bisections(16, 8, 0.95, 0.2)
	commit := mean(all, func(r bisection) float64 { return r.commitRight })
	file := mean(all, func(r bisection) float64 { return r.fileRight }) / commit
	first := mean(all, func(r bisection) float64 { return r.commitTrials })
	second := mean(all, func(r bisection) float64 { return r.fileTrials }) / commit
	if min(commit, file) < 0.97 || max(first, second) > 20 {
		t.Errorf("right on %s in %.1f trials, and %s in %.1f more; want 97%% in 20",
			percent(commit), first, percent(file), second)
	}
}
