package gate

import "evalgate/schema"

// A Behaviour is how the agent's trials moved, whatever their outcomes. No verdict rests on it.
type Behaviour struct {
	// AgainstControl is set if the figures are of the trials that had a control. Else they are against the baseline.
	AgainstControl bool `json:"against_control"`

	// Each is nil if no task has it on both sides, or it is always zero.
	ToolCalls *Move `json:"tool_calls,omitempty"`
	Tokens    *Move `json:"tokens,omitempty"`
	Cost      *Move `json:"cost_units,omitempty"`
}

// A Move is a figure a trial on each side. Every task that both have it for weighs the same.
type Move struct {
	Was float64 `json:"was"`
	Now float64 `json:"now"`
}

// Edits are what a change did to the agent.
type Edits struct {
	Since    string   `json:"since"`    // a commit
	Files    []string `json:"files"`    // from the suite's folder
	Settings []string `json:"settings"` // the candidate's fields; a variable is "vars.NAME"
}

// A contrast is one task's trials on each side.
type contrast struct{ was, now []schema.Sample }

// behaviour returns nil if nothing is known of it.
func (r *reading) behaviour() *Behaviour {
	var controlled, recorded []contrast
	for _, j := range r.tasks {
		var pairs contrast
		for _, s := range j.attempts {
			if s.Control != nil && !s.Error && !s.Control.Error {
				pairs.was, pairs.now = append(pairs.was, *s.Control), append(pairs.now, s)
			}
		}
		if pairs.now != nil {
			controlled = append(controlled, pairs)
		}
		recorded = append(recorded, contrast{r.baseline.Task(j.ID).Samples, j.result.Samples})
	}
	tasks := recorded
	if controlled != nil {
		tasks = controlled
	}
	b := Behaviour{
		AgainstControl: controlled != nil,
		ToolCalls:      move(tasks, func(s schema.Sample) *int { return s.ToolCalls }),
		Tokens:         move(tasks, schema.Sample.Tokens),
		Cost:           move(tasks, func(s schema.Sample) *float64 { return s.Cost }),
	}
	if b.ToolCalls == nil && b.Tokens == nil && b.Cost == nil {
		return nil
	}
	return &b
}

func move[N int | int64 | float64](tasks []contrast, figure func(schema.Sample) *N) *Move {
	mean := func(samples []schema.Sample) (mean float64, known bool) {
		sum, n := 0.0, 0.0
		for _, s := range samples {
			if value := figure(s); value != nil {
				sum, n = sum+float64(*value), n+1
			}
		}
		return sum / n, n > 0
	}
	var sum Move
	n := 0.0
	for _, t := range tasks {
		was, wasKnown := mean(t.was)
		now, nowKnown := mean(t.now)
		if wasKnown && nowKnown {
			sum = Move{sum.Was + was, sum.Now + now}
			n++
		}
	}
	if sum == (Move{}) {
		return nil
	}
	return &Move{sum.Was / n, sum.Now / n}
}
