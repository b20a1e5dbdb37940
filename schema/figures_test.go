package schema

import (
	"math"
	"math/bits"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// result is a task whose first c of n trials passed.
func result(id string, c, n int) TaskResult {
	t := TaskResult{TaskID: id, Digest: "sha256:0", Planned: max(n, 1), Samples: []Sample{}}
	for i := range n {
		t.Samples = append(t.Samples, Sample{Index: i, Passed: i < c, LatencyMS: float64(i + 1)})
	}
	return t
}

// enumerate counts over every way to draw k of n trials, of which the first c passed.
func enumerate(c, n, k int) (withReplacement, anyPass, allPass float64) {
	subsets, passing := 0.0, uint(1)<<c-1
	for drawn := range uint(1) << n {
		if bits.OnesCount(drawn) != k {
			continue
		}
		subsets++
		if drawn&passing != 0 {
			anyPass++
		}
		if drawn&^passing == 0 {
			allPass++
		}
	}
	sequences := math.Pow(float64(n), float64(k))
	for sequence := range int(sequences) {
		for range k {
			if sequence%n < c {
				withReplacement++
				break
			}
			sequence /= n
		}
	}
	return withReplacement / sequences, anyPass / subsets, allPass / subsets
}

func TestPassFiguresMatchEnumeration(t *testing.T) {
	for n := 1; n <= 6; n++ {
		for c := 0; c <= n; c++ {
			for k := 1; k <= n; k++ {
				r := Report{Tasks: []TaskResult{result("t", c, n)}}
				r.Summarize(k)
				atK, unbiased, all := enumerate(c, n, k)
				for _, f := range []Figures{r.Figures, r.Tasks[0].Figures} {
					off := math.Abs(*f.PassAtK-atK) + math.Abs(*f.PassAtKUnbiased-unbiased) +
						math.Abs(*f.PassAllK-all) + math.Abs(*f.PassAt1-float64(c)/float64(n))
					if !(off < 1e-9) {
						t.Errorf("%d of %d, k=%d: got %+v; want %v, %v, %v", c, n, k, f, atK, unbiased, all)
					}
				}
			}
		}
	}
}

func TestSuiteFiguresAreMeansOverTasks(t *testing.T) {
	r := Report{Tasks: []TaskResult{result("c", 0, 0), result("b", 20, 20), result("a", 1, 2)}}
	r.Summarize(0)
	equal(t, "k", []int{r.K, r.Task("a").K, r.Task("c").K}, []int{20, 2, 0})
	equal(t, "pass@1, mean and p95 latency", []float64{*r.PassAt1, r.MeanLatencyMS, r.P95LatencyMS},
		[]float64{0.75, 6, 19})
	equal(t, "an unjudged task's pass@1", r.Task("c").PassAt1, nil)
}

func TestRerunsAndErrorsCountOnlyTowardsTotalCost(t *testing.T) {
	r := Report{Tasks: make([]TaskResult, 1)}
	task := &r.Tasks[0]
	task.Record([]Sample{{Index: 0, Error: true, Cost: new(4.0)}, {Index: 1, Passed: true, Cost: new(1.0)}, {Index: 2, Cost: new(2.0)}}, 1)
	r.Summarize(0)
	equal(t, "pass@1, errors, mean and total cost",
		[]float64{*r.PassAt1, float64(task.Errors), *r.MeanCost, *r.TotalCost}, []float64{1, 1, 1, 7})
	task.Samples[0].Cost = nil
	r.Summarize(0)
	equal(t, "costs when one is unknown", []*float64{r.MeanCost, r.TotalCost}, []*float64{nil, nil})
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
