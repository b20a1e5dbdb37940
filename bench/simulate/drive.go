package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"

	"evalgate/gate"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// The product's defaults.
const (
	defaultTrials  = 1
	baselineTrials = 10
	falseAlarmRate = 0.05
)

// A suite is some tasks and the rules that they are gated by.
type suite struct {
	rules  schema.Gate
	tasks  []gate.Task
	loaded []*schema.Task // the same, for the loop
	plan   *gate.BaselinePlan
}

// newSuite returns a suite with default rules, and detectDrop on its first task.
func newSuite(tasks, trials int, detectDrop float64) *suite {
	s := &suite{rules: schema.Gate{FalseAlarmRate: falseAlarmRate}}
	for i := range tasks {
		s.tasks = append(s.tasks, gate.Task{ID: fmt.Sprintf("%07d", i), Digest: "same", Planned: trials})
		s.loaded = append(s.loaded, &schema.Task{ID: s.tasks[i].ID, Digest: s.tasks[i].Digest})
	}
	if detectDrop > 0 {
		s.rules.Tasks = map[string]schema.TaskLimits{s.tasks[0].ID: {DetectDrop: detectDrop}}
	}
	s.plan = gate.PlanBaseline(s.rules, s.tasks, baselineTrials)
	return s
}

// A world is the true rates, or mean scores, behind a run, by task.
type world struct {
	change, control []float64
	// outage is the range of the run's trials, in the order asked for, in which all fail.
	outage struct{ from, to int }
	// scores, if it is set, gives each trial a score, which decides whether it passes.
	scores *scoring
}

// dice is a source that draws each trial at its true rate.
type dice struct {
	world
	random *rand.Rand
	drawn  int
	calls  int // of Run: how many trials came one after another
}

func (d *dice) Room() trial.Room { return trial.Rounds }

func (d *dice) Run(_ context.Context, batch []trial.Request, emit trial.Emit) error {
	d.calls++
	for _, request := range batch {
		task, _ := strconv.Atoi(request.Task.ID) // newSuite made it of a number
		down := d.outage.from <= d.drawn && d.drawn < d.outage.to
		d.drawn++
		draw := func(rates []float64) *schema.Sample {
			if d.scores != nil {
				score := d.scores.draw(d.random, rates[task])
				return &schema.Sample{Index: request.Index, Passed: score >= d.scores.passAt, Score: &score}
			}
			return &schema.Sample{Index: request.Index, Passed: d.random.Float64() < rates[task] && !down}
		}
		sample := draw(d.change)
		if request.Paired {
			sample.Control = draw(d.control)
		}
		emit(request, trial.Record{TaskID: request.Task.ID, Sample: *sample})
	}
	return nil
}

// play gets a plan's trials of the tasks that have a rate, with the product's own loop.
func (s *suite) play(random *rand.Rand, plan gate.Plan, w world) (report *schema.Report, depth int) {
	source := &dice{world: w, random: random}
	// Dice never err, so no trial is missing.
	report, _ = trial.Collect(context.Background(), source, trial.Collection{Plan: plan, Tasks: s.loaded[:len(w.change)]})
	return report, source.calls
}

// collect is play with no control.
func (s *suite) collect(random *rand.Rand, plan gate.Plan, rates []float64) *schema.Report {
	report, _ := s.play(random, plan, world{change: rates})
	return report
}

// baseline records a baseline as `evalgate baseline update` does, and returns its gate.
func (s *suite) baseline(random *rand.Rand, rates []float64) (*gate.Gate, *schema.Report) {
	report := s.collect(random, gate.NewRecording(s.plan, nil), rates)
	return gate.New(s.rules, report, s.tasks), report
}

// run gates an agent with these true rates as `evalgate gate` does.
func (s *suite) run(random *rand.Rand, g *gate.Gate, rates []float64) *gate.Decision {
	return g.Decide(s.collect(random, g, rates))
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
