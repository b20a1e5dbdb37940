package gate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// blockChance is the chance that a test which never gave up would block. It
// carries chances forward, where the product counts paths.
func blockChance(blocks [][]bool, rate float64) (blocked float64) {
	open := make([]float64, len(blocks))
	open[0] = 1
	for n := 1; n < len(blocks); n++ {
		for x := n; x >= 0; x-- {
			if open[x] *= 1 - rate; x > 0 {
				open[x] += open[x-1] * rate
			}
			if blocks[n][x] {
				blocked, open[x] = blocked+open[x], 0
			}
		}
	}
	return blocked
}

// worstFalseAlarm returns the highest chance of a block over evenly spaced rates.
func worstFalseAlarm(d design, points int, testFor func(Tally) *test) (worst float64) {
	regions := map[Tally][][]bool{}
	for i := range points {
		rate := (float64(i) + 0.5) / float64(points)
		baselines := map[Tally]float64{}
		for b := range d.first + 1 {
			extra := 0
			if d.topUp > 0 && b < d.first && 2*b >= d.first {
				extra = d.topUp - d.first
			}
			for more := range extra + 1 {
				baselines[Tally{b + more, d.first + extra}] += binomial(b, d.first, rate) * binomial(more, extra, rate)
			}
		}
		sum := 0.0
		for base, chance := range baselines {
			if regions[base] == nil {
				test := testFor(base)
				for n := range test.last + 1 {
					row := make([]bool, n+1)
					for x := range row {
						row[x] = test.blocks(Tally{x, n})
					}
					regions[base] = append(regions[base], row)
				}
			}
			sum += chance * blockChance(regions[base], rate)
		}
		worst = max(worst, sum)
	}
	return worst
}

var schedules = []schedule{
	{design{10, 20}, 3, 40, 0.04 / 88},
	{design{10, 20}, 1, 40, 0.04 / 5},
	{design{10, 20}, 3, 40, 0.04 / 10000},
	{design{10, 0}, 3, 40, 0.04},
	{design{3, 6}, 3, 40, 0.4},
	{design{7, 0}, 25, 45, 0.001},
	{design{19, 38}, 5, 40, 0.002},
	{design{60, 0}, 2, 40, 0.0004},
}

func TestFalseAlarmBoundByIndependentSum(t *testing.T) {
	for _, s := range schedules {
		worst := worstFalseAlarm(s.design, 101, func(base Tally) *test { return newTest(base, s.design, s.firstLook, s.share) })
		if worst > s.share || worst < s.share/2 {
			t.Errorf("%+v: the worst false-alarm chance is %v; want at most the share, and over half of it", s, worst)
		}
	}
}

func TestFalseAlarmBoundBetweenGridPoints(t *testing.T) {
	for _, s := range append([]schedule{{design{200, 0}, 3, 40, 1e-6}, {design{10, 20}, 180, 200, 1e-5}}, schedules...) {
		if worst := s.falseAlarm(s.cutoff(), s.baselines(), newGrid(max(s.first, s.topUp, s.lastLook), 15*gridPoints)); worst > s.share {
			t.Errorf("%+v: the worst false-alarm chance on a finer grid is %v", s, worst)
		}
	}
}

func TestFalseAlarmBoundWithoutExactCalibration(t *testing.T) {
	const share = 0.01
	long, quiet := design{first: maxExact + 1}, design{first: 80}
	if worst := worstFalseAlarm(long, 11, func(base Tally) *test { return newTest(base, long, 3, share) }); worst > share || worst == 0 {
		t.Errorf("a long baseline's worst false-alarm chance is %v; want up to %v", worst, share)
	}
	if worst := worstFalseAlarm(quiet, 21, func(base Tally) *test { return newQuietTest(base, 3, share, 0.3) }); worst > share || worst == 0 {
		t.Errorf("a quiet task's worst false-alarm chance is %v; want up to %v", worst, share)
	}
}

func guardOf(t *test) *guard {
	return &guard{Task: Task{Planned: t.first}, test: t, guarded: t.guards()}
}

func drawGuard(t *rapid.T) *guard {
	base, planned := drawTally(t, 20), rapid.SampledFrom([]int{1, 3, 10}).Draw(t, "planned")
	if rapid.Bool().Draw(t, "quiet") {
		return guardOf(newQuietTest(Tally{base.Passes * 100 / base.Trials, 100}, planned, 0.001, 0.25))
	}
	return guardOf(newTest(base, design{first: base.Trials}, planned, 0.001))
}

func TestBatchesStopWhereSingleTrialsWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, rate := drawGuard(t), rapid.Float64Range(0, 1).Draw(t, "rate")
		c, seen := g.rehearse(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rate)
		if c.used != len(seen) || g.follow(seen[:len(seen)-1]).ending != unfinished {
			t.Fatalf("%+v on %v: batches ran %d trials, and the test took %d", g.test, seen, len(seen), c.used)
		}
	})
}

func TestProvableCollapseIsNeverGivenUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := drawGuard(t)
		if c, _ := g.rehearse(rand.New(rand.NewPCG(1, 1)), 0); g.guarded && c.ending != fell {
			t.Fatalf("%+v: a collapse ends as %+v; want a fall", g.test, c)
		}
	})
}

func TestDetectDropDeliversItsPower(t *testing.T) {
	for _, c := range []struct{ rate, drop, share float64 }{
		{0.57, 0.14, 0.04}, {0.95, 0.14, 0.008}, {0.65, 0.3, 0.0004}, {0.32, 0.3, 0.04}, {0.75, 0.5, 0.04}, {0.55, 0.5, 0.0004}, {0.95, 0.9, 0.04},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			n := quietTrials(Tally{int(math.Round(c.rate * quietPilot)), quietPilot}, c.drop, c.share)
			const runs = 300
			power, random := 0.0, rand.New(rand.NewPCG(5, 5))
			for range runs {
				g := guardOf(newQuietTest(draw(random, n, c.rate), 1, c.share, c.drop))
				if end, _ := g.rehearse(random, c.rate-c.drop); end.ending == fell {
					power += 1.0 / runs
				}
			}
			if t.Log(n, power); power < 0.8 {
				t.Errorf("%d trials a side have power %.3f; want 0.8", n, power)
			}
		})
	}
}
