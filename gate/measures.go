package gate

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"evalgate/schema"
)

// A measure is a figure for cost or latency with the limits on it.
type measure struct {
	name      string // the absolute limit's field
	cost, p95 bool
	max       *float64
	maxRatio  float64
}

func (s scope) measures() []measure {
	milliseconds := func(d schema.Duration) *float64 {
		if d.Duration == 0 {
			return nil
		}
		return new(float64(d.Duration) / float64(time.Millisecond))
	}
	return []measure{
		{name: "max_mean_cost", cost: true, max: s.MaxMeanCost, maxRatio: s.MaxMeanCostRatio},
		{name: "max_mean_latency", max: milliseconds(s.MaxMeanLatency), maxRatio: s.MaxMeanLatencyRatio},
		{name: "max_p95_latency", p95: true, max: milliseconds(s.MaxP95Latency), maxRatio: s.MaxP95LatencyRatio},
	}
}

// values returns the measure for each task's planned trials; known is false if a cost is missing.
func (m measure) values(tasks []*judged, side func(*judged) *schema.TaskResult) (byTask [][]float64, known bool) {
	for _, j := range tasks {
		result := side(j)
		samples := result.Samples[:min(result.Planned, len(result.Samples))]
		values, known := schema.Latencies(samples), true
		if m.cost {
			values, known = schema.Costs(samples)
		}
		if !known || len(values) == 0 {
			return nil, false
		}
		byTask = append(byTask, values)
	}
	return byTask, true
}

func (m measure) figure(byTask [][]float64) float64 {
	if m.p95 {
		return schema.P95(slices.Concat(byTask...))
	}
	sum := 0.0
	for _, values := range byTask {
		sum += floats.Sum(values) / float64(len(values))
	}
	return sum / float64(len(byTask))
}

func (r *reading) checkMeasure(s scope, m measure, share float64) {
	if m.max == nil && m.maxRatio == 0 {
		return
	}
	current, known := m.values(s.tasks, func(j *judged) *schema.TaskResult { return j.result })
	if !known {
		r.report(s, m.name, Inconclusive, FigureUnknown, Facts{})
		return
	}
	if now := m.figure(current); m.max != nil && now > *m.max+tolerance {
		r.report(s, m.name, Regression, OverLimit, Facts{Value: now, Bound: *m.max, Milliseconds: !m.cost})
	}
	if m.maxRatio > 0 {
		r.checkRatio(s, m, current, share)
	}
}

// checkRatio blocks when the figure is over its limit and the rise is not noise.
func (r *reading) checkRatio(s scope, m measure, current [][]float64, share float64) {
	limit := m.name + "_ratio"
	if was, is := r.baseline.Metadata.Platform, r.current.Metadata.Platform; !m.cost && was != is {
		r.remark(s, limit, RatioSkipped, Facts{From: was, To: is})
		return
	}
	base, known := m.values(s.tasks, func(j *judged) *schema.TaskResult { return j.recorded })
	if !known {
		r.report(s, limit, Inconclusive, BaselineCostUnknown, Facts{})
		return
	}
	before, now := m.figure(base), m.figure(current)
	if now <= before*m.maxRatio+tolerance {
		return
	}
	p, lowest := m.risenP(base, current, share)
	facts := Facts{Value: now, Before: before, Bound: m.maxRatio, Milliseconds: !m.cost, PValue: p}
	switch {
	case p <= share:
		r.report(s, limit, Regression, RatioOverLimit, facts)
	case lowest > share:
		r.report(s, limit, Inconclusive, RatioUnproven, facts)
	default:
		r.remark(s, limit, RatioWithinNoise, facts)
	}
}

// risenP returns the p-value of a permutation test, within tasks, that the
// current values are higher, and the lowest p-value that these counts allow.
// For a p95 the statistic is the sum of what exceeds the pooled p90.
func (m measure) risenP(base, current [][]float64, share float64) (p, lowest float64) {
	pooled, logWays := make([][]float64, len(base)), 0.0
	for i := range base {
		pooled[i] = slices.Concat(current[i], base[i])
		logWays += logChoose(len(pooled[i]), len(current[i]))
	}
	floor := 0.0
	if m.p95 {
		all := slices.Sorted(slices.Values(slices.Concat(pooled...)))
		floor = all[max(len(all)*9/10-len(current[0]), 0)]
	}
	statistic := func() (sum float64) {
		for i, values := range pooled {
			for _, v := range values[:len(current[i])] {
				sum += max(v-floor, 0) / float64(len(current[i]))
			}
		}
		return sum
	}
	// The seed is fixed so that the same trials always get the same verdict.
	random := rand.New(rand.NewPCG(1, 2))
	observed, rounds, asHigh := statistic(), int(math.Ceil(min(100/share, 2e7/float64(len(pooled))))), 1
	rounds = max(rounds, int(math.Ceil(2/share)))
	for range rounds {
		for i, values := range pooled {
			for k := range current[i] {
				other := k + random.IntN(len(values)-k)
				values[k], values[other] = values[other], values[k]
			}
		}
		if statistic() >= observed*(1-tolerance) {
			asHigh++
		}
	}
	// The margin covers the sampling error of the rounds.
	return float64(asHigh) / float64(rounds+1), 1.3 * math.Exp(-logWays)
}
