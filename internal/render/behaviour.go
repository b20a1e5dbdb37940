package render

import (
	"fmt"
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/text"
)

// agentLines say what changed in the agent, and how its behaviour moved.
func agentLines(d *gate.Decision) (lines []string) {
	if e := d.Edits; e != nil {
		changed := text.Some(slices.Concat(e.Settings, e.Files))
		lines = append(lines, fmt.Sprintf("since %.12s the agent has changed in %s", e.Since, changed))
	}
	b := d.Behaviour
	if b == nil {
		return lines
	}
	var moves []string
	moved := false
	add := func(name string, m *gate.Move) {
		if m != nil {
			moved = moved || rounded(m.Now) != rounded(m.Was)
			moves = append(moves, fmt.Sprintf("%s %s (was %s)", name, rounded(m.Now), rounded(m.Was)))
		}
	}
	add("tool calls", b.ToolCalls)
	add("tokens", b.Tokens)
	add("cost", b.Cost)
	if !moved {
		return lines
	}
	against := "baseline"
	if b.AgainstControl {
		against = "control"
	}
	return append(lines, fmt.Sprintf("a trial, against the %s: %s", against, strings.Join(moves, ", ")))
}
