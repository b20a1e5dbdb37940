package gate

import (
	"math"

	"evalgate/internal/once"
)

const (
	// maxExact is the largest trial count that is calibrated exactly. Past it
	// the share is split evenly over the looks, which is valid and costs little there.
	maxExact = 200

	// The worst true rate is sought on a grid, evenly spaced in arcsine. The
	// margin covers a peak that falls between two points.
	gridPoints = 200
	gridMargin = 0.99
)

// A design is how a task's baseline trials were drawn. The chance of a false
// alarm depends on it, since a top-up makes the count depend on the results.
type design struct {
	first int // trials made whatever happens
	topUp int // the total if those are mixed; 0 for no top-up
}

// total returns how many trials follow from the first ones. Stored baselines
// are read by this rule, so it must never change.
func (d design) total(firstPasses int) int {
	if d.topUp > d.first && firstPasses < d.first && 2*firstPasses >= d.first {
		return d.topUp
	}
	return d.first
}

// A weighted tally stands for ways sequences of trials that end in it, each
// with the chance p^passes (1-p)^failures.
type weighted struct {
	Tally
	ways float64
}

// baselines lists every tally that the design can end in.
func (d design) baselines() []weighted {
	var all []weighted
	toppedUp := make([]float64, d.topUp+1)
	for b := range d.first + 1 {
		ways, extra := math.Exp(logChoose(d.first, b)), d.total(b)-d.first
		if extra == 0 {
			all = append(all, weighted{Tally{b, d.first}, ways})
			continue
		}
		for more := range extra + 1 {
			toppedUp[b+more] += ways * math.Exp(logChoose(extra, more))
		}
	}
	for b, ways := range toppedUp {
		if ways > 0 {
			all = append(all, weighted{Tally{b, d.topUp}, ways})
		}
	}
	return all
}

// A schedule is a sequential test that looks after every trial from first to last.
type schedule struct {
	design
	firstLook, lastLook int
	share               float64 // the allowed chance of a false alarm
}

// A calibration is a schedule, and whether it is seen in a mirror.
type calibration struct {
	schedule
	mirror bool
}

var cutoffs once.Map[calibration, float64]

// cutoff returns the largest p-value at which the test may block, such that at
// the worst true rate an unchanged task is blocked with a chance of at most
// share. Giving up early is left out of the sum, so any rule for that is safe.
func (s schedule) cutoff() float64 { return s.calibrate(false) }

// calibrate is cutoff or, in a mirror, the same for a test that counts failures as passes.
func (s schedule) calibrate(mirror bool) float64 {
	return cutoffs.Get(calibration{s, mirror}, func() float64 { return s.search(mirror) })
}

func (s schedule) search(mirror bool) float64 {
	// The union bound over the looks and the baseline's possible sizes.
	low := s.share / float64(s.lastLook-s.firstLook+1)
	if s.topUp > 0 {
		low /= 2
	}
	if max(s.first, s.topUp, s.lastLook) <= maxExact {
		baselines, grid := s.baselines(), newGrid(max(s.first, s.topUp, s.lastLook), gridPoints)
		for i := 0; mirror && i < len(baselines); i++ {
			baselines[i].Tally = baselines[i].mirror()
		}
		for high := 0.5; high > low*1.01; {
			if mid := math.Sqrt(low * high); s.falseAlarm(mid, baselines, grid) <= s.share*gridMargin {
				low = mid
			} else {
				high = mid
			}
		}
	}
	return low
}

// falseAlarm returns the highest chance, over the grid's rates, that an
// unchanged task is blocked at this cutoff.
func (s schedule) falseAlarm(cutoff float64, baselines []weighted, grid []powers) float64 {
	chances := make([]float64, len(grid))
	for _, base := range baselines {
		blocks := s.blockingPaths(base.Tally, cutoff)
		for i, rate := range grid {
			blocked := 0.0
			for _, b := range blocks {
				blocked += rate.chance(b)
			}
			chances[i] += rate.chance(base) * blocked
		}
	}
	worst := 0.0
	for _, c := range chances {
		worst = max(worst, c)
	}
	return worst
}

// blockingPaths counts, by dynamic programming over (trials, passes), the
// sequences of trials that first block at each tally.
func (s schedule) blockingPaths(base Tally, cutoff float64) []weighted {
	var blocks []weighted
	open := make([]float64, s.lastLook+1) // by passes: sequences not yet blocked
	open[0] = 1
	lowest := 0 // every sequence with fewer passes has been blocked
	for n := 1; n <= s.lastLook; n++ {
		for x := n; x > lowest; x-- {
			open[x] += open[x-1]
		}
		for n >= s.firstLook && proves(base, Tally{lowest, n}, cutoff) {
			blocks = append(blocks, weighted{Tally{lowest, n}, open[lowest]})
			lowest++
		}
	}
	return blocks
}

func proves(base, current Tally, cutoff float64) bool {
	return current.below(base) && lowerTail(base, current) <= cutoff
}

// powers holds the powers of a pass rate and of its complement.
type powers struct{ pass, fail []float64 }

func (p powers) chance(w weighted) float64 {
	return w.ways * p.pass[w.Passes] * p.fail[w.failures()]
}

func newGrid(trials, points int) []powers {
	grid := make([]powers, points)
	for i := range grid {
		rate := math.Pow(math.Sin(math.Pi/2*(float64(i)+0.5)/float64(points)), 2)
		p := powers{make([]float64, trials+1), make([]float64, trials+1)}
		p.pass[0], p.fail[0] = 1, 1
		for n := 1; n <= trials; n++ {
			p.pass[n], p.fail[n] = p.pass[n-1]*rate, p.fail[n-1]*(1-rate)
		}
		grid[i] = p
	}
	return grid
}
