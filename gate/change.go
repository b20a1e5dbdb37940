package gate

import (
	"maps"
	"math"
	"slices"

	"evalgate/schema"
)

// z95 is the normal quantile of a two-sided 95% interval.
const z95 = 1.959963984540054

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

// PassInterval returns an interval for a report's pass@1 on its judged tasks.
// It treats them as sharing one rate, which can only make it wider.
func PassInterval(r *schema.Report) Interval {
	if r.PassAt1 == nil {
		return Tally{}.Interval()
	}
	var judged, inverse float64
	for _, t := range r.Tasks {
		if len(t.Samples) > 0 {
			judged++
			inverse += 1 / float64(len(t.Samples))
		}
	}
	return wilson(*r.PassAt1, judged*judged/inverse)
}

// A Change is the paired difference in pass@1 over a group of tasks, from the
// samples that each side's own pass@1 is drawn from.
type Change struct {
	Tag      string   `json:"tag,omitempty"`
	Tasks    int      `json:"tasks"`
	Baseline float64  `json:"baseline"`
	Current  float64  `json:"current"`
	Delta    float64  `json:"delta"`
	Interval Interval `json:"interval"`
	PValue   *float64 `json:"p_value,omitempty"` // of the suite-level test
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

// changeOf returns the change over tasks; nil if there are none or any trials
// are missing, since those that finished first are not a fair sample.
func changeOf(tasks []*judged) *Change {
	var pairs []pair
	for _, j := range tasks {
		if !j.complete() || j.planned.Trials == 0 {
			return nil
		}
		pairs = append(pairs, pair{Count(j.recorded.Samples), j.seen.first(max(j.Planned, len(j.result.Samples)))})
	}
	if pairs == nil {
		return nil
	}
	return new(newChange(pairs))
}

// established leaves added tasks out of a group, so that they cannot dilute
// its figures, unless it has no others.
func established(tasks []*judged) []*judged {
	if kept := slices.DeleteFunc(slices.Clone(tasks), func(j *judged) bool { return j.Added }); len(kept) > 0 {
		return kept
	}
	return tasks
}

func (r *reading) tagChanges() []Change {
	byTag := r.byTag()
	var changes []Change
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		if change := changeOf(established(byTag[tag])); change != nil {
			change.Tag = tag
			changes = append(changes, *change)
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
