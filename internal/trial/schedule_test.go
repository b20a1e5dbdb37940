package trial

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"evalgate/gate"
	"evalgate/schema"
)

// gateOnFakeClock gates 24 solid tasks of 100 down to 8 seconds, of which the one named broken now fails.
func gateOnFakeClock(t *testing.T, jobs int, broken string) (trials int64, work, took time.Duration) {
	var tasks []gate.Task
	var loaded []*schema.Task
	for i := range 24 {
		id := fmt.Sprintf("%02d", i)
		tasks, loaded = append(tasks, gate.Task{ID: id, Planned: 1}), append(loaded, &schema.Task{ID: id})
	}
	rules := schema.Gate{FalseAlarmRate: 0.05}
	recording := gate.NewRecording(gate.PlanBaseline(rules, tasks, 10), nil)
	baseline, _ := Collect(t.Context(), always('p').source(1), Collection{Plan: recording, Tasks: loaded})
	var made, slept atomic.Int64
	sleeping := Answer{AtOnce: jobs, Make: func(_ context.Context, q Request) (Record, error) {
		i, _ := strconv.Atoi(q.Task.ID)
		length := time.Duration(100-4*i) * time.Second
		time.Sleep(length)
		made.Add(1)
		slept.Add(int64(length))
		return Record{Sample: schema.Sample{Index: q.Index, Passed: q.Task.ID != broken}}, nil
	}}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := Collect(t.Context(), sleeping, Collection{Plan: gate.New(rules, baseline, tasks), Tasks: loaded})
		if err != nil {
			t.Fatal(err)
		}
		took = time.Since(start)
	})
	return made.Load(), time.Duration(slept.Load()), took
}

func TestAGateKeepsItsJobsBusy(t *testing.T) {
	for _, broken := range []string{"", "02", "20"} {
		wanted, _, chain := gateOnFakeClock(t, 1000, broken)
		if broken == "" && chain != 100*time.Second {
			t.Errorf("with jobs to spare, an unchanged agent took %v; want its slowest trial's 100s", chain)
		}
		for _, jobs := range []int{2, 4, 8} {
			trials, work, took := gateOnFakeClock(t, jobs, broken)
			if ideal := max(work/time.Duration(jobs), chain); trials != wanted || took > ideal*115/100 {
				t.Errorf("%q broken, %d jobs: %d trials in %v; want %d in about %v", broken, jobs, trials, took, wanted, ideal)
			}
		}
	}
}
