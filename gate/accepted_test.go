package gate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"evalgate/schema"
)

// accepting returns the gate of a change that recorded next with --accept-regressions, and was approved.
func accepting(tasks []Task, previous, next *schema.Report) *Gate {
	plan := PlanBaseline(defaults, tasks, 10)
	var proven []Finding
	for _, f := range Compare(defaults, previous, next).Findings {
		if f.Verdict == Regression {
			proven = append(proven, f)
		}
	}
	plan.Inherit(previous, next, plan.Accept(previous, next, proven))
	tasks = slices.Clone(tasks)
	bar := newReport(tasks, func(i int, result *schema.TaskResult) {
		*result = previous.Tasks[i]
		if next.Tasks[i].Accepted {
			*result = next.Tasks[i]
			tasks[i].Accepted = true
		}
	})
	g := New(defaults, bar, tasks)
	g.SetControl(Paired)
	return g
}

func TestAnAcceptedFallOfAFlakyAgentPasses(t *testing.T) {
	const runs, size = 30, 12
	for name, c := range map[string]struct{ first, rest float64 }{
		"one task falls by half":      {0.5, 0.95},
		"every task falls by a fifth": {0.76, 0.76},
	} {
		t.Run(name, func(t *testing.T) {
			random, tasks, blocked := rand.New(rand.NewPCG(3, 4)), newTasks(size, 1), 0
			draw := func(first, rest float64) []script {
				scripts := []script{randomScript(random, first, 'F')}
				for len(scripts) < size {
					scripts = append(scripts, randomScript(random, rest, 'F'))
				}
				return scripts
			}
			for range runs {
				previous := record(defaults, tasks, draw(0.95, 0.95)...)
				g := accepting(tasks, previous, record(defaults, tasks, draw(c.first, c.rest)...))
				var duels []duel
				for _, change := range draw(c.first, c.rest) {
					duels = append(duels, duel{change, randomScript(random, 0.95, 'F')})
				}
				if g.Decide(playDuels(g, tasks, duels...)).Verdict != Pass {
					blocked++
				}
			}
			t.Logf("%d of %d were blocked", blocked, runs)
			if blocked > runs/10 {
				t.Errorf("%d of %d runs were blocked; want at most a tenth", blocked, runs)
			}
		})
	}
}

func TestAFurtherFallOfAnAcceptedSuiteBlocks(t *testing.T) {
	tasks := newTasks(40, 1)
	g := accepting(tasks, record(defaults, tasks, "P"), record(defaults, tasks, "PPPPPPPPPF"))
	expect(t, g.Decide(playDuels(g, tasks, slips(40, 0.9, 1)...)), Pass, "")
	d := g.Decide(playDuels(g, tasks, slips(40, 0.72, 1)...))
	if d.Verdict != Regression || d.Findings[0].Code != SuiteRegressed {
		t.Errorf("%s, with %+v; want the suite to have regressed against its baseline", d.Verdict, d.Findings)
	}
}

func TestLargeFallsAreNotTakenForTheSuites(t *testing.T) {
	tasks := newTasks(8, 1)
	g := accepting(tasks, record(defaults, tasks, "P"), record(defaults, tasks, "F", "F", "F", "F", "P"))
	for i, guard := range g.guards {
		if want := i < 4; guard.Accepted != want {
			t.Errorf("task %d: accepted is %t; want %t", i, guard.Accepted, want)
		}
	}
}
