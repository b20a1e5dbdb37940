package main

import (
	"strings"
	"testing"

	"evalgate/internal/slowtest"
)

func TestIdleOptimiserIsSeldomKept(t *testing.T) {
	slowtest.Mark(t)
	const tasks = 20
	b := &bench{seed: 1, suites: 400}
	for _, o := range optimisers {
		_, kept := b.rounds(tasks, o, 0, evenRates(tasks, 0.8))
		// The control shows that the simulation can fail, and why the digest has trials of its own.
		if (kept > falseAlarmRate) != o.peeks {
			t.Errorf("%s: kept in %s of rounds; want over 5%% only for the control", o.name, percent(kept))
		}
	}
	if _, kept := b.rounds(tasks, optimisers[0], 0.9, evenRates(tasks, 0.1)); kept < 0.85 {
		t.Errorf("a rise from 0.1 to 0.9 was kept in %s of rounds; want 85%% or more", percent(kept))
	}
}

func TestEvolveTableIsPrinted(t *testing.T) {
	out, err := simulate(t, totalsHeader+"\ns,a,5,5\ns,b,0,5\n", "evolve")
	if err != nil || !strings.Contains(out, "2 tasks, 20 rounds a cell") || !strings.Contains(out, "| A real fix") {
		t.Errorf("got %q, %v; want the table", out, err)
	}
}
