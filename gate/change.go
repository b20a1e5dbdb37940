package gate

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"evalgate/schema"
)

// z95 is the normal quantile of a two-sided 95% interval.
const z95 = 1.959963984540054

// spreadTasks is how many tasks must have fallen for the suite-level test to
// block. Fewer are the business of their own tests, which can rerun them.
const spreadTasks = 3

// An Interval is a 95% confidence interval.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Interval returns the Wilson interval of the tally's rate.
func (t Tally) Interval() Interval {
	if t.Trials == 0 {
		return Interval{0, 1}
	}
	return wilson(t.rate(), float64(t.Trials))
}

func wilson(rate, n float64) Interval {
	const zz = z95 * z95
	centre, half := rate+zz/(2*n), z95*math.Sqrt(rate*(1-rate)/n+zz/(4*n*n))
	return Interval{max((centre-half)/(1+zz/n), 0), min((centre+half)/(1+zz/n), 1)}
}

// PassInterval returns an interval for a report's pass@1 on these tasks. It
// treats them as sharing one rate, which can only make it wider.
func PassInterval(r *schema.Report) Interval {
	inverse := 0.0
	for _, t := range r.Tasks {
		inverse += 1 / float64(max(len(t.Samples), 1))
	}
	return wilson(r.PassAt1, float64(len(r.Tasks)*len(r.Tasks))/inverse)
}

// A Change is the paired difference in pass@1 over a group of tasks, from the
// planned trials of both sides.
type Change struct {
	Tag      string   `json:"tag,omitempty"`
	Tasks    int      `json:"tasks"`
	Baseline float64  `json:"baseline"`
	Current  float64  `json:"current"`
	Delta    float64  `json:"delta"`
	Interval Interval `json:"interval"`
	PValue   *float64 `json:"p_value,omitempty"` // of the suite-level test
}

func (c Change) String() string {
	return fmt.Sprintf("%.3f to %.3f: %+.1f points (95%% interval %+.1f to %+.1f)",
		c.Baseline, c.Current, 100*c.Delta, 100*c.Interval.Low, 100*c.Interval.High)
}

func newChange(pairs []pair) Change {
	c := Change{Tasks: len(pairs)}
	n := float64(len(pairs))
	var pooled, apart, resolution float64 // the first two estimate Delta's variance
	for _, p := range pairs {
		c.Baseline += p.base.rate()
		c.Current += p.current.rate()
		scale := (1/float64(p.base.Trials) + 1/float64(p.current.Trials)) / n
		pooled += p.variance() * scale * scale
		apart += p.varianceApart() / (n * n)
		resolution += 1 / float64(min(p.base.Trials, p.current.Trials)) / (n * n)
	}
	c.Baseline, c.Current = c.Baseline/n, c.Current/n
	c.Delta = math.Round((c.Current-c.Baseline)*1e12) / 1e12
	// As in Wilson's interval, the second term keeps a run with no failures
	// from claiming certainty.
	half := z95 * math.Hypot(math.Sqrt(max(pooled, apart)), z95*resolution)
	c.Interval = Interval{max(c.Delta-half, -1), min(c.Delta+half, 1)}
	return c
}

// pairsOf returns the tasks' planned trials; ok is false if there are no tasks
// or any trials are missing, since those that finished first are not a fair sample.
func pairsOf(tasks []*judged) (pairs []pair, ok bool) {
	for _, j := range tasks {
		if !j.complete() || j.planned.Trials == 0 {
			return nil, false
		}
		pairs = append(pairs, pair{j.planned, j.seen.first(j.Planned)})
	}
	return pairs, len(pairs) > 0
}

// established leaves added tasks out of a group, so that they cannot dilute
// its figures, unless it has no others.
func established(tasks []*judged) []*judged {
	if kept := slices.DeleteFunc(slices.Clone(tasks), func(j *judged) bool { return j.Added }); len(kept) > 0 {
		return kept
	}
	return tasks
}

// testSuite looks for a small fall spread over many tasks.
func (r *reading) testSuite() {
	pairs, ok := pairsOf(established(r.blocking()))
	if !ok {
		return
	}
	change := newChange(pairs)
	change.PValue, r.change = new(pairedP(pairs, pair.weight)), &change
	fallen := 0
	for _, p := range pairs {
		if p.current.below(p.base) {
			fallen++
		}
	}
	if share, _ := r.shares(); *change.PValue <= share && fallen >= spreadTasks && change.Delta < 0 {
		r.findings = append(r.findings, Finding{
			Verdict: Regression,
			Message: fmt.Sprintf("the suite regressed: %d tasks fell, and pass@1 went from %v, p = %.2g", fallen, change, *change.PValue),
		})
	}
}

func (r *reading) tagChanges() []Change {
	byTag := r.byTag()
	var changes []Change
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		if pairs, ok := pairsOf(established(byTag[tag])); ok {
			change := newChange(pairs)
			change.Tag = tag
			changes = append(changes, change)
		}
	}
	return changes
}

// byTag groups the tasks that are not quarantined.
func (r *reading) byTag() map[string][]*judged {
	groups := map[string][]*judged{}
	for _, j := range r.blocking() {
		for _, tag := range slices.Compact(slices.Sorted(slices.Values(j.Tags))) {
			groups[tag] = append(groups[tag], j)
		}
	}
	return groups
}
