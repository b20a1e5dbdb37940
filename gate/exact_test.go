package gate

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func drawTally(t *rapid.T, most int) Tally {
	trials := rapid.IntRange(1, most).Draw(t, "trials")
	return Tally{rapid.IntRange(0, trials).Draw(t, "passes"), trials}
}

// deals lists the current side's passes under every way of dealing the pair's
// passes among its trials.
func deals(p pair) (passes []int) {
	pooled := p.pooled()
	for deal := range uint(1) << pooled.Trials {
		if bits.OnesCount(deal) == pooled.Passes {
			passes = append(passes, bits.OnesCount(deal&(1<<p.current.Trials-1)))
		}
	}
	return passes
}

func shareAtMost(values []int, limit int) float64 {
	n := 0
	for _, v := range values {
		if v <= limit {
			n++
		}
	}
	return float64(n) / float64(len(values))
}

func TestFisherMatchesEveryDeal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := pair{drawTally(t, 8), drawTally(t, 8)}
		if got, want := fisher(p.base, p.current), shareAtMost(deals(p), p.current.Passes); !near(got, want) {
			t.Fatalf("fisher(%v, %v) = %v; want %v", p.base, p.current, got, want)
		}
	})
}

func TestFisherOnLargeCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, current := drawTally(t, 400), drawTally(t, 400)
		want, pooled := 0.0, base.Passes+current.Passes
		for x := range current.Passes + 1 {
			want += choose(current.Trials, x) * choose(base.Trials, pooled-x) / choose(base.Trials+current.Trials, pooled)
		}
		if got := fisher(base, current); !near(got, want) {
			t.Fatalf("fisher(%v, %v) = %v; want %v", base, current, got, want)
		}
	})
	if got := fisher(Tally{0, 3000}, Tally{2999, 3000}); got != 1 {
		t.Errorf("a vast improvement has p = %v; want 1", got)
	}
}

func TestPairedTestMatchesEveryDeal(t *testing.T) {
	random, exact := rand.New(rand.NewPCG(1, 1)), 0
	for range 400 {
		var pairs []pair
		sums, observed := []int{0}, 0
		for range 1 + random.IntN(3) {
			m, n := 1+random.IntN(4), 1+random.IntN(3)
			p := pair{Tally{random.IntN(m + 1), m}, Tally{random.IntN(n + 1), n}}
			var next []int
			for _, passes := range deals(p) {
				for _, sum := range sums {
					next = append(next, sum+p.weight()*passes)
				}
			}
			pairs, sums, observed = append(pairs, p), next, observed+p.weight()*p.current.Passes
		}
		// Above 0.158 the value is approximate, and no gate blocks.
		if got := pairedP(pairs, pair.weight); got < 0.158 {
			exact++
			if want := shareAtMost(sums, observed); !near(got, want) {
				t.Errorf("pairedP(%v) = %v; want %v", pairs, got, want)
			}
		} else if want := shareAtMost(sums, observed); want < 0.1 {
			t.Errorf("pairedP(%v) = %v, hiding %v", pairs, got, want)
		}
	}
	if exact < 10 {
		t.Errorf("only %d cases reached the exact tail", exact)
	}
}

func TestPairedTestOnManyTasksIsTheSignTest(t *testing.T) {
	var pairs []pair
	want := 0.0
	for i := range 600 {
		if pairs = append(pairs, pair{Tally{1, 1}, Tally{0, 1}}); i <= 260 {
			want += binomial(i, 600, 0.5)
		}
		if i < 260 {
			pairs[i] = pair{Tally{0, 1}, Tally{1, 1}}
		}
	}
	if got := pairedP(pairs, pair.weight); !near(got, want) {
		t.Errorf("340 falls against 260 rises: p = %v; want %v", got, want)
	}
}

func TestWilsonInterval(t *testing.T) {
	for tally, want := range map[Tally]Interval{{0, 0}: {0, 1}, {5, 10}: {0.2366, 0.7634}, {10, 10}: {0.7225, 1}, {0, 3}: {0, 0.5615}} {
		if got := tally.Interval(); math.Abs(got.Low-want.Low) > 1e-4 || math.Abs(got.High-want.High) > 1e-4 {
			t.Errorf("%v.Interval() = %v; want %v", tally, got, want)
		}
	}
	got, want := PassInterval(stored(newTasks(5, 2), "PF")), Tally{5, 10}.Interval()
	if !near(got.Low, want.Low) || !near(got.High, want.High) {
		t.Errorf("PassInterval of five tasks at 1/2 = %v; want %v", got, want)
	}
}

func draw(random *rand.Rand, trials int, rate float64) Tally {
	t := Tally{Trials: trials}
	for range trials {
		if random.Float64() < rate {
			t.Passes++
		}
	}
	return t
}

func TestChangeIntervalCoversTheTrueChange(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, c := range []struct {
		tasks         int
		before, after float64
	}{{1, 0.9, 0.5}, {5, 0.95, 0.95}, {30, 0.5, 0.5}, {30, 0.9, 0.6}, {100, 1, 0.9}, {100, 0.98, 0.5}} {
		const runs = 1000
		covered := 0
		for range runs {
			pairs := make([]pair, c.tasks)
			for i := range pairs {
				pairs[i] = pair{draw(random, 10, c.before), draw(random, 3, c.after)}
			}
			if in := newChange(pairs).Interval; in.Low <= c.after-c.before && c.after-c.before <= in.High {
				covered++
			}
		}
		if covered < 930 {
			t.Errorf("%+v: the 95%% interval covered the change in %d of %d runs", c, covered, runs)
		}
	}
}
