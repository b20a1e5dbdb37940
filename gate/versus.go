package gate

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"evalgate/schema"
)

// A Versus is how one candidate differs from another on the same tasks. A
// figure is nil where trials or costs are missing.
type Versus struct {
	Candidate string  `json:"candidate"`
	Against   string  `json:"against"`
	PassAt1   *Change `json:"pass_at_1"`
	Cost      *Shift  `json:"mean_cost"`
	LatencyMS *Shift  `json:"mean_latency_ms"`
}

// A Shift is a paired difference in a mean over tasks.
type Shift struct {
	Delta    float64   `json:"delta"`
	Interval *Interval `json:"interval"` // nil with fewer than two trials of some task
}

// Contrast pairs two reports of the same tasks, task by task.
func Contrast(first, other *schema.Report) Versus {
	v := Versus{Candidate: other.Metadata.Candidate.Name, Against: first.Metadata.Candidate.Name}
	if first.Incomplete != "" || other.Incomplete != "" {
		return v
	}
	var pairs []pair
	var sides [][2][]schema.Sample
	for i := range first.Tasks {
		if a, b := &first.Tasks[i], other.Task(first.Tasks[i].TaskID); len(a.Samples) > 0 && len(b.Samples) > 0 {
			pairs, sides = append(pairs, pair{Count(a.Samples), Count(b.Samples)}), append(sides, [2][]schema.Sample{a.Samples, b.Samples})
		}
	}
	if pairs != nil {
		v.PassAt1, v.Cost = new(newChange(pairs)), newShift(sides, schema.Costs)
		v.LatencyMS = newShift(sides, func(s []schema.Sample) ([]float64, bool) { return schema.Latencies(s), true })
	}
	return v
}

// newShift gives Welch's interval, with the spread taken within each task.
func newShift(sides [][2][]schema.Sample, measure func([]schema.Sample) ([]float64, bool)) *Shift {
	var s Shift
	var variance, spread float64
	n := float64(len(sides))
	for _, pair := range sides {
		for side, samples := range pair {
			values, known := measure(samples)
			if !known {
				return nil
			}
			mean, v := stat.MeanVariance(values, nil) // NaN for one value
			v /= float64(len(values)) * n * n
			s.Delta += float64(2*side-1) * mean / n
			variance, spread = variance+v, spread+v*v/float64(len(values)-1)
		}
	}
	if half := 0.0; !math.IsNaN(variance) {
		if variance > 0 {
			half = distuv.StudentsT{Sigma: math.Sqrt(variance), Nu: variance * variance / spread}.Quantile(0.975)
		}
		s.Interval = &Interval{s.Delta - half, s.Delta + half}
	}
	return &s
}
