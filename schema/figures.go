package schema

import (
	"cmp"
	"math"
	"slices"
)

// Summarize sorts the tasks and computes every figure from their samples.
// k is the k of the pass figures: 0, or more than a task's trials, means all of them.
func (r *Report) Summarize(k int) {
	slices.SortFunc(r.Tasks, func(a, b TaskResult) int { return cmp.Compare(a.TaskID, b.TaskID) })
	r.SchemaVersion, r.TotalTasks, r.K = ReportVersion, len(r.Tasks), 0
	for i := range r.Tasks {
		r.Tasks[i].summarize(k)
		r.K = max(r.K, r.Tasks[i].K)
	}
	r.Figures, r.TotalCost = MeanFigures(r.Tasks), totalCost(r.Tasks)
	r.JudgeUsage = r.judgeUsage()
	if r.TotalCost != nil {
		r.TotalCost = new(round(*r.TotalCost+r.JudgeUsage.Cost, 12))
	}
}

func (t *TaskResult) summarize(k int) {
	c, n := Judged(t.Samples)
	if k == 0 || k > n {
		k = n
	}
	t.K, t.Passes, t.Errors, t.Figures = k, c, len(t.Errored), Figures{}
	if n > 0 {
		rate := float64(c) / float64(n)
		t.Figures = Figures{
			PassAt1:         &rate,
			PassAtK:         new(1 - math.Pow(1-rate, float64(k))),
			PassAtKUnbiased: new(1 - allFrom(n-c, n, k)),
			PassAllK:        new(allFrom(c, n, k)),
			P95LatencyMS:    P95(Latencies(t.Samples)),
		}
		t.MeanLatencyMS = round(mean(Latencies(t.Samples)), 3)
		if costs, known := Costs(t.Samples); known {
			t.MeanCost = new(round(mean(costs), 12))
		}
		t.MeanScore = MeanScore(t.Samples)
	}
	t.PassRate = t.PassAt1
}

// allFrom returns C(c,k)/C(n,k): the chance that k of n items, drawn without
// replacement, all come from a given c.
func allFrom(c, n, k int) float64 {
	if c < k {
		return 0
	}
	p := 1.0
	for i := range k {
		p *= float64(c-i) / float64(n-i)
	}
	return p
}

// MeanFigures returns the figures of a group of summarized tasks: means over
// those that have a judged trial, and the p95 of all their trials.
func MeanFigures(tasks []TaskResult) Figures {
	var judged []*TaskResult
	var latencies []float64
	for i := range tasks {
		if len(tasks[i].Samples) > 0 {
			judged = append(judged, &tasks[i])
			latencies = append(latencies, Latencies(tasks[i].Samples)...)
		}
	}
	if judged == nil {
		return Figures{}
	}
	over := func(figure func(*TaskResult) *float64) *float64 {
		sum := 0.0
		for _, t := range judged {
			if figure(t) == nil {
				return nil
			}
			sum += *figure(t)
		}
		return new(round(sum/float64(len(judged)), 12))
	}
	return Figures{
		PassAt1:         over(func(t *TaskResult) *float64 { return t.PassAt1 }),
		PassAtK:         over(func(t *TaskResult) *float64 { return t.PassAtK }),
		PassAtKUnbiased: over(func(t *TaskResult) *float64 { return t.PassAtKUnbiased }),
		PassAllK:        over(func(t *TaskResult) *float64 { return t.PassAllK }),
		MeanCost:        over(func(t *TaskResult) *float64 { return t.MeanCost }),
		MeanScore:       meanScore(judged),
		MeanLatencyMS:   round(*over(func(t *TaskResult) *float64 { return &t.MeanLatencyMS }), 3),
		P95LatencyMS:    P95(latencies),
	}
}

// meanScore is the mean over those of the tasks that have a score; nil if none has.
func meanScore(tasks []*TaskResult) *float64 {
	var scores []float64
	for _, t := range tasks {
		if t.MeanScore != nil {
			scores = append(scores, *t.MeanScore)
		}
	}
	if scores == nil {
		return nil
	}
	return new(round(mean(scores), 12))
}

// Rate returns the task's pass@1 for sorting: -1 if no trial was judged.
func (t *TaskResult) Rate() float64 { return *cmp.Or(t.PassAt1, new(-1.0)) }

// totalCost is nil unless every judged trial reported its cost. Errors add
// theirs when they have one.
func totalCost(tasks []TaskResult) *float64 {
	total, reported := 0.0, false
	for _, t := range tasks {
		for _, attempt := range t.Attempts() {
			for _, s := range attempt.Sides() {
				if s.Cost != nil {
					total, reported = total+*s.Cost, true
				} else if !s.Error {
					return nil
				}
			}
		}
	}
	if !reported {
		return nil
	}
	return new(round(total, 12))
}

// Latencies returns each sample's latency in milliseconds.
func Latencies(samples []Sample) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.LatencyMS
	}
	return values
}

// Costs returns each sample's cost; known is false if any has none.
func Costs(samples []Sample) (values []float64, known bool) {
	for _, s := range samples {
		if s.Cost == nil {
			return nil, false
		}
		values = append(values, *s.Cost)
	}
	return values, true
}

// MeanScore returns the mean worth of the attempts that were judged; nil if none has a score.
func MeanScore(attempts []Sample) *float64 {
	scores, scored := Scores(slices.DeleteFunc(slices.Clone(attempts), func(s Sample) bool { return s.Error }))
	if !scored {
		return nil
	}
	return new(round(mean(scores), 12))
}

// Scores returns what each sample is worth; scored is false if none has a score.
func Scores(samples []Sample) (values []float64, scored bool) {
	for _, s := range samples {
		values = append(values, s.Worth())
		scored = scored || s.Score != nil
	}
	return values, scored
}

// P95 returns the nearest-rank 95th percentile of values, which it sorts.
// There must be at least one.
func P95(values []float64) float64 {
	slices.Sort(values)
	return values[(95*len(values)+99)/100-1]
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// round drops the floating-point dust that would clutter a baseline's diff.
func round(v float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(v*scale) / scale
}
