package gate

import (
	"math"

	"evalgate/schema"
)

// Noise is how far two runs of an unchanged agent differ.
type Noise struct {
	// Verdict is Pass within the limit, Inconclusive when sampling explains a
	// larger move or trials are missing, and Regression when it does not.
	Verdict      Verdict     `json:"verdict"`
	Limit        float64     `json:"limit"`   // the move in pass@1 allowed, from 0 to 1
	Change       Change      `json:"change"`  // over the tasks that both runs finished
	PValue       float64     `json:"p_value"` // two-sided, of the exact paired test
	Flaky        []FlakyTask `json:"flaky"`
	TrialsNeeded int         `json:"trials_needed,omitempty"` // a task, for sampling to stay within the limit
	Tasks        int         `json:"total_tasks"`
	Code         Code        `json:"code"`
	Next         Next        `json:"next,omitzero"`

	// Only wording sets these.
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// A FlakyTask both passed and failed with nothing changed.
type FlakyTask struct {
	TaskID string `json:"task_id"`
	First  Tally  `json:"first"`
	Second Tally  `json:"second"`
}

// MeasureNoise compares two runs of the same suite and candidate. limit is the
// move in pass@1 that is allowed either way: 0.05 is 5 points.
func MeasureNoise(first, second *schema.Report, limit float64) *Noise {
	n := &Noise{Verdict: Inconclusive, Limit: limit, PValue: 1, Flaky: []FlakyTask{}}
	var pairs []pair
	for i := range first.Tasks {
		a, b := &first.Tasks[i], second.Task(first.Tasks[i].TaskID)
		if b == nil || b.Digest != a.Digest {
			continue
		}
		p := pair{plannedTally(a), plannedTally(b)}
		if pooled := p.pooled(); pooled.Passes > 0 && pooled.failures() > 0 {
			n.Flaky = append(n.Flaky, FlakyTask{a.TaskID, p.base, p.current})
		}
		if p.base.Trials >= max(a.Planned, 1) && p.current.Trials >= max(b.Planned, 1) {
			pairs = append(pairs, p)
		}
	}
	if len(pairs) > 0 {
		n.Change = newChange(pairs)
		n.PValue = twoSidedP(pairs)
	}
	n.Tasks = max(len(first.Tasks), len(second.Tasks))
	switch {
	case len(pairs) < n.Tasks || n.Tasks == 0:
		n.Code = NoiseUnfinished
	case first.Incomplete != "" || second.Incomplete != "":
		n.Code = NoiseCutShort
	default:
		n.judge(pairs)
	}
	return n
}

func (n *Noise) judge(pairs []pair) {
	move := math.Abs(n.Change.Delta)
	switch {
	case move <= n.Limit+tolerance:
		n.Verdict, n.Code = Pass, NoiseWithinLimit
	case n.PValue <= notable:
		n.Verdict, n.Code = Regression, NoiseUnexplained
	default:
		// No number of trials meets a limit of 0, so aim to explain the move seen.
		target := n.Limit
		if target <= 0 {
			target = move
		}
		n.TrialsNeeded = trialsToSettle(pairs, target)
		n.Code = NoiseExplained
	}
}

func twoSidedP(pairs []pair) float64 {
	swapped := make([]pair, len(pairs))
	for i, p := range pairs {
		swapped[i] = pair{p.current, p.base}
	}
	return min(2*min(pairedP(pairs, evenWeight), pairedP(swapped, evenWeight)), 1)
}

// trialsToSettle returns the trials a task at which sampling alone moves
// pass@1 by more than limit in one pair of runs out of twenty.
func trialsToSettle(pairs []pair, limit float64) int {
	variance, fewest := 0.0, math.MaxInt // of the move, at one trial a task
	for _, p := range pairs {
		pooled := p.pooled()
		variance += 2 * pooled.rate() * float64(pooled.failures()) / float64(pooled.Trials-1)
		fewest = min(fewest, p.current.Trials)
	}
	variance /= float64(len(pairs) * len(pairs))
	return max(int(math.Ceil(z95*z95*variance/(limit*limit))), fewest+1)
}

// plannedTally counts the trials that a task got whatever their results.
func plannedTally(t *schema.TaskResult) Tally {
	return Count(t.Samples[:min(t.Planned, len(t.Samples))])
}

// Twice is the plan that gives every task its trials, and then as many again.
type Twice struct{ Fixed }

// Round implements Plan.
func (p Twice) Round(run *schema.Report) map[string]Batch {
	round := map[string]Batch{}
	for _, t := range run.Tasks {
		round[t.TaskID] = Batch{Trials: t.Planned - len(t.Samples)}
	}
	return round
}

// File implements Plan.
func (p Twice) File(result *schema.TaskResult, attempts []schema.Sample) {
	result.Planned = 2 * p.Planned(result.TaskID)
	result.Record(attempts, result.Planned)
}

// Halves returns the two passes of a run that followed the plan.
func (p Twice) Halves(run *schema.Report) (first, second *schema.Report) {
	first, second = &schema.Report{Incomplete: run.Incomplete}, &schema.Report{Incomplete: run.Incomplete}
	for _, t := range run.Tasks {
		samples := t.Samples
		t.Planned = p.Planned(t.TaskID)
		t.Samples = samples[:min(t.Planned, len(samples))]
		first.Tasks = append(first.Tasks, t)
		t.Samples = samples[len(t.Samples):]
		second.Tasks = append(second.Tasks, t)
	}
	return first, second
}
