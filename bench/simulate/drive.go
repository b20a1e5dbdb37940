package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"

	"golang.org/x/sync/errgroup"

	"evalgate/gate"
	"evalgate/schema"
)

// The product's defaults.
const (
	defaultTrials  = 3
	baselineTrials = 10
	falseAlarmRate = 0.05
)

// A suite is some tasks and the rules that they are gated by.
type suite struct {
	rules schema.Gate
	tasks []gate.Task
	plan  *gate.BaselinePlan
}

// newSuite returns a suite with default rules, and detectDrop on its first task.
func newSuite(tasks, trials int, detectDrop float64) *suite {
	s := &suite{rules: schema.Gate{FalseAlarmRate: falseAlarmRate}}
	for i := range tasks {
		s.tasks = append(s.tasks, gate.Task{ID: fmt.Sprintf("%07d", i), Digest: "same", Planned: trials})
	}
	if detectDrop > 0 {
		s.rules.Tasks = map[string]schema.TaskLimits{s.tasks[0].ID: {DetectDrop: detectDrop}}
	}
	s.plan = gate.PlanBaseline(s.rules, s.tasks, baselineTrials)
	return s
}

// attempt appends trials at a true rate for as long as more asks for them.
func attempt(attempts []schema.Sample, random *rand.Rand, id string, rate float64, more func(string, []schema.Sample) int) []schema.Sample {
	for n := more(id, attempts); n > 0; n = more(id, attempts) {
		for range n {
			attempts = append(attempts, schema.Sample{Index: len(attempts), Passed: random.Float64() < rate})
		}
	}
	return attempts
}

// baseline records a baseline as `evalgate baseline update` does, and returns its gate.
func (s *suite) baseline(random *rand.Rand, rates []float64) (*gate.Gate, *schema.Report) {
	report := &schema.Report{Tasks: make([]schema.TaskResult, len(s.tasks))}
	var attempts []schema.Sample
	for i, t := range s.tasks {
		report.Tasks[i] = schema.TaskResult{TaskID: t.ID, Digest: t.Digest}
		attempts = attempt(attempts[:0], random, t.ID, rates[i], s.plan.More)
		s.plan.Record(&report.Tasks[i], attempts)
	}
	return gate.New(s.rules, report, s.tasks), report
}

// run gates an agent with these true rates as `evalgate gate` does.
func (s *suite) run(random *rand.Rand, g *gate.Gate, rates []float64) *gate.Decision {
	return s.drive(random, g, rates, g.More)
}

// drive has g judge the trials that more asks for.
func (s *suite) drive(random *rand.Rand, g *gate.Gate, rates []float64, more func(string, []schema.Sample) int) *gate.Decision {
	report := &schema.Report{Tasks: make([]schema.TaskResult, len(s.tasks))}
	var attempts []schema.Sample
	for i, t := range s.tasks {
		report.Tasks[i] = schema.TaskResult{TaskID: t.ID, Digest: t.Digest, Planned: t.Planned}
		attempts = attempt(attempts[:0], random, t.ID, rates[i], more)
		report.Tasks[i].Record(attempts, t.Planned)
	}
	return g.Decide(report)
}

// repeat returns n results of one. Each has a random stream of its own, so
// they are the same on any number of cores.
func repeat[T any](seed uint64, n int, one func(*rand.Rand) T) []T {
	seeds, results := rand.New(rand.NewPCG(seed, 0)), make([]T, n)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range results {
		random := rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
		group.Go(func() error {
			results[i] = one(random)
			return nil
		})
	}
	_ = group.Wait() // nothing above fails
	return results
}

func mean[T any](results []T, value func(T) float64) (sum float64) {
	for _, r := range results {
		sum += value(r)
	}
	return sum / float64(len(results))
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
