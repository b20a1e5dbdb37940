package gate

import (
	"math/bits"
	"slices"
	"testing"

	"evalgate/schema"
)

func claiming(fixes []string, atRisk ...string) *schema.Manifest {
	return &schema.Manifest{Changes: []schema.Change{{Fixes: fixes, AtRisk: atRisk}}}
}

func TestOutcomeOfAClaimedFix(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after script
		want          Outcome
	}{
		{"fixed", "F", "P", Confirmed},
		{"fixed, but it takes reruns to show", "PFFF", "P", Confirmed},
		{"fixed after a bad start", "FFFFFFFFFP", "FPPPPPPPPPPPPPPPPPPP", Confirmed},
		{"still broken", "F", "F", Refuted},
		{"never broken", "P", "P", Refuted},
		{"too little room to prove a gain", "PPPPPPPPPF", "P", Open},
		{"the infrastructure's errors do not count", "F", "EP", Confirmed},
		{"failures declared as errors", "PF", "DP", Open},
	} {
		t.Run(c.name, func(t *testing.T) {
			tasks := newTasks(1, 3)
			g := New(defaults, record(defaults, tasks, c.before), tasks)
			g.Predict(claiming([]string{taskID(0)}), 0.05)
			if got := g.Decide(play(g, tasks, c.after)).Manifest.Predictions[0]; got.Outcome != c.want {
				t.Errorf("%s, then %s: got %+v; want %s", c.before, c.after, got, c.want)
			}
		})
	}
}

func TestAFixNeedsTheFirstTrial(t *testing.T) {
	tasks := newTasks(1, 3)
	g := New(defaults, record(defaults, tasks, "F"), tasks)
	g.Predict(claiming([]string{taskID(0)}), 0.05)
	if g.Fixed(taskID(0), script("-PPPP").once()) || !g.Fixed(taskID(0), script("PPPP").once()) {
		t.Error("want four passes to confirm a fix, unless a slower trial before them was cut off")
	}
}

func TestPrecisionAndRecall(t *testing.T) {
	tasks := newTasks(9, 3)
	g := New(defaults, record(defaults, tasks, "F", "F", "F", "F", "P"), tasks)
	g.Predict(claiming([]string{taskID(0), taskID(1), taskID(2)}, taskID(4), taskID(5)), 0.05)
	d := g.Decide(play(g, tasks, "P", "F", "F", "P", "F", "P", "F", "F", "P"))
	expect(t, d, Regression, "regressed")
	check := func(s Accuracy, precision, recall float64, unforeseen ...string) {
		t.Helper()
		if !near(*s.Precision, precision) || !near(*s.Recall, recall) || !slices.Equal(s.Unforeseen, unforeseen) {
			t.Errorf("precision %v, recall %v, unforeseen %q; want %v, %v, %q", *s.Precision, *s.Recall, s.Unforeseen, precision, recall, unforeseen)
		}
	}
	check(d.Manifest.Fixes, 1.0/3, 0.5, taskID(3))
	check(d.Manifest.Breaks, 0.5, 1.0/3, taskID(6), taskID(7))
}

// gainP is the upper tail of Fisher's test, by plain sums and with no mirror.
func gainP(base, current Tally) (p float64) {
	pooled := base.Passes + current.Passes
	for x := current.Passes; x <= current.Trials; x++ {
		p += choose(current.Trials, x) * choose(base.Trials, pooled-x) / choose(base.Trials+current.Trials, pooled)
	}
	return p
}

// falseGain returns the worst chance that an unchanged task is confirmed as fixed,
// from every sequence of a baseline's trials and every sequence of a run's.
func falseGain(first, firstLook, lastLook int, cutoff float64) (worst float64) {
	baselines, pairs := map[Tally]float64{}, map[Tally]float64{}
	for sequence := range uint(1) << (2 * first) {
		if passes := bits.OnesCount(sequence % (1 << first)); 2*passes >= first && passes < first {
			baselines[Tally{bits.OnesCount(sequence), 2 * first}]++
		} else if sequence < 1<<first {
			baselines[Tally{passes, first}]++
		}
	}
	for base, ways := range baselines {
		for sequence := range uint(1) << lastLook {
			for n := firstLook; n <= lastLook; n++ {
				if gainP(base, Tally{bits.OnesCount(sequence % (1 << n)), n}) <= cutoff {
					pairs[Tally{base.Passes + bits.OnesCount(sequence), base.Trials + lastLook}] += ways
					break
				}
			}
		}
	}
	for rate := 0.002; rate < 1; rate += 0.002 {
		chance := 0.0
		for both, ways := range pairs {
			chance += ways * binomial(both.Passes, both.Trials, rate) / choose(both.Trials, both.Passes)
		}
		worst = max(worst, chance)
	}
	return worst
}

func TestMirroredCalibrationMatchesEnumeration(t *testing.T) {
	const firstLook, lastLook = 2, 9
	differs := false
	for _, first := range []int{4, 5, 6} {
		for _, share := range []float64{0.05, 0.01} {
			s := schedule{design{first, 2 * first}, firstLook, lastLook, share}
			cutoff := s.calibrate(true)
			differs = differs || cutoff != s.cutoff()
			if got := falseGain(first, firstLook, lastLook, cutoff); got > share {
				t.Errorf("%+v: the cutoff %v confirms an unchanged task with a chance of %v", s, cutoff, got)
			}
			if got := falseGain(first, firstLook, lastLook, cutoff*1.02); got < share*gridMargin*0.999 {
				t.Errorf("%+v: the cutoff %v is needlessly strict: 2%% more gives a chance of only %v", s, cutoff, got)
			}
		}
	}
	if !differs {
		t.Error("no case tells the mirrored cutoff from the plain one")
	}
}
