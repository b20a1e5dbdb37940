package gate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"evalgate/schema"
)

const (
	// A baseline of fewer trials than this is doubled for a task with mixed results.
	topUpBelow = 20

	// quietPilot trials estimate a quiet task's rate, which sizes its baseline.
	quietPilot = 30

	// quietPower is the power that a quiet task is sized for. Giving up early
	// takes back a few points, which leaves the promised 80%.
	quietPower = 0.86

	// quietSlack is the part of its size that a quiet task's baseline must have,
	// so that one more task in the suite does not make it too thin.
	quietSlack = 0.95
)

func collapseProvable(d design, planned int, share float64) bool {
	return d.first > 0 && newTest(Tally{d.first, d.first}, d, planned, share).guards()
}

// thickEnough returns the smallest design of at least first trials in which a
// task that always passed can be proven to have collapsed.
func thickEnough(first, planned int, share float64) design {
	for ; ; first++ {
		d := design{first: first}
		if first < topUpBelow {
			d.topUp = 2 * first
		}
		if collapseProvable(d, planned, share) {
			return d
		}
	}
}

// quietTrials returns the trials a side that detect a fall of drop, at the
// hardest rate that the pilot leaves plausible. It is the usual formula for two
// proportions, with the continuity correction that matches Fisher's test.
func quietTrials(pilot Tally, drop, share float64) int {
	plausible := pilot.Interval()
	before := max(min(max((1+drop)/2, plausible.Low), plausible.High), drop)
	after := before - drop
	mid := (before + after) / 2
	spread := mathext.NormalQuantile(1-share*quietLastPart)*math.Sqrt(2*mid*(1-mid)) +
		mathext.NormalQuantile(quietPower)*math.Sqrt(before*(1-before)+after*(1-after))
	n := spread * spread / (drop * drop)
	return int(math.Ceil(n / 4 * math.Pow(1+math.Sqrt(1+4/(n*drop)), 2)))
}

// A BaselinePlan says how many trials each task gets when a baseline is recorded.
type BaselinePlan struct {
	share float64
	whole bool // the gate's scope is the suite, so no task is guarded
	tasks map[string]plannedTask
}

type plannedTask struct {
	design
	planned     int // a gate run's trials
	drop        float64
	quarantined bool
}

// PlanBaseline plans at least trials trials for each task, and more where
// fewer would make the baseline too thin.
func PlanBaseline(rules schema.Gate, tasks []Task, trials int) *BaselinePlan {
	p := &BaselinePlan{
		share: taskShare(rules, tasks), whole: rules.Scope == schema.SuiteScope,
		tasks: make(map[string]plannedTask, len(tasks)),
	}
	for _, t := range tasks {
		r := rulesFor(rules, t)
		plan := plannedTask{design: design{first: trials}, planned: t.Planned, quarantined: r.quarantine != ""}
		switch {
		case plan.quarantined:
		case rules.Scope == schema.SuiteScope:
		case r.detectDrop > 0:
			plan.first, plan.drop = max(trials, quietPilot), r.detectDrop
		default:
			plan.design = thickEnough(max(trials, t.Planned), t.Planned, p.share)
		}
		p.tasks[t.ID] = plan
	}
	return p
}

// Planned returns the trials that the task gets whatever their results.
func (p *BaselinePlan) Planned(id string) int { return p.tasks[id].first }

// Tasks returns tasks with the planned trials of a baseline in place of a gate's.
func (p *BaselinePlan) Tasks(tasks []Task) []Task {
	tasks = slices.Clone(tasks)
	for i := range tasks {
		tasks[i].Planned = p.Planned(tasks[i].ID)
	}
	return tasks
}

// More returns how many further trials a task's baseline needs.
func (p *BaselinePlan) More(id string, attempts []schema.Sample) int {
	t, seen := p.tasks[id], observe(attempts, false)
	if len(seen) < t.first {
		return t.first - len(seen)
	}
	return max(p.total(t, seen.first(t.first))-len(seen), 0)
}

func (p *BaselinePlan) total(t plannedTask, first Tally) int {
	if t.drop > 0 {
		return t.first + quietTrials(first, t.drop, p.share)
	}
	return t.total(first.Passes)
}

// Record files a task's attempts in result, with the design that they followed.
func (p *BaselinePlan) Record(result *schema.TaskResult, attempts []schema.Sample) {
	t := p.tasks[result.TaskID]
	result.Planned, result.TopUp, result.DetectDrop = t.first, t.topUp, t.drop
	result.Record(attempts, len(attempts))
}
