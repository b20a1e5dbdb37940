package trial

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"

	"evalgate/gate"
	"evalgate/schema"
)

func TestPairsKeepToTheRoomAndTakeTurnsAtGoingFirst(t *testing.T) {
	const n = 200
	var running, crowded, controlFirst atomic.Int32
	var begun [n]atomic.Bool
	side := func(control bool) Source {
		return Answer{AtOnce: 1, Make: func(_ context.Context, q Request) (Record, error) {
			if running.Add(1) > 1 {
				crowded.Add(1)
			}
			defer running.Add(-1)
			runtime.Gosched()
			if !begun[q.Index].Swap(true) && control {
				controlFirst.Add(1)
			}
			return Record{Sample: schema.Sample{Index: q.Index, Passed: control}}, nil
		}}
	}
	job := &Job{Task: &schema.Task{ID: "a"}, More: func(attempts []schema.Sample) gate.Batch {
		return gate.Batch{Trials: n - len(attempts), Paired: true}
	}}
	budget := NewBudget(schema.Budget{})
	source := budget.Limit(Pairs(side(false), side(true), "ref", side(false).Room().Calls), false)
	if err := Run(t.Context(), source, []*Job{job}, Options{}); err != nil {
		t.Fatal(err)
	}
	for _, s := range job.Attempts {
		if s.Passed || s.Control == nil || !s.Control.Passed || s.Control.Index != s.Index {
			t.Fatalf("the pair is %+v", s)
		}
	}
	spent, _ := budget.Spent()
	if first := controlFirst.Load(); spent != 2*n || crowded.Load() > 0 || first < n/4 || first > 3*n/4 {
		t.Errorf("%d trials, %d beside another; the control went first %d times", spent, crowded.Load(), first)
	}
}
