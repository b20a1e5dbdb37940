package wording

import (
	"fmt"
	"math"

	"evalgate/gate"
	"evalgate/internal/text"
)

// maxQuiet is how many detect_drop tasks get a line of their own.
const maxQuiet = 10

// Outlook returns a few lines on what a gate can detect and what a run takes.
func Outlook(o gate.Outlook) []string {
	lines := []string{fmt.Sprintf("%s guarded, %d unguarded", text.Count(o.Guarded, "task"), o.Unguarded)}
	if o.Whole {
		lines[0] = text.Count(o.Unguarded, "task") + " judged as a whole, with no test of any one"
	} else if o.Unguarded > 0 {
		lines[0] += " (baseline rate too low to prove a fall)"
	}
	if o.Quarantined > 0 {
		lines[0] += fmt.Sprintf(", %d quarantined", o.Quarantined)
	}
	if o.Guarded > 0 {
		lines = append(lines, "proving that a guarded task collapsed takes "+span(o.Collapse))
	}
	if o.Reliable > 0 {
		lines = append(lines, fmt.Sprintf("on the %s at 0.9 or more, %s", text.Count(o.Reliable, "task"), caught(o.Caught)))
	}
	cost := fmt.Sprintf("a gate run takes %s, and about %.0f more if nothing changed",
		text.Count(o.Planned, "planned trial"), o.Reruns)
	if len(o.Quiet) > 0 {
		cost += ", besides the reruns for detect_drop"
	}
	lines = append(lines, cost)
	return append(lines, quiet(o.Quiet, func(q gate.QuietTask) string {
		return fmt.Sprintf("up to %s a run, against %d in the baseline", trials(q.Run), q.Baseline.High)
	})...)
}

// BaselineOutlook returns a few lines on what a baseline takes and what a gate will be able to detect with it.
func BaselineOutlook(o gate.BaselineOutlook) []string {
	lines := []string{fmt.Sprintf("a baseline takes %s, and a gate run %d before reruns", span(o.Trials), o.Planned)}
	if o.Ordinary > 0 {
		lines = append(lines, fmt.Sprintf("on a task that passes every baseline trial, proving a collapse takes %s, and %s",
			span(o.Collapse), caught(o.Caught)))
	}
	return append(lines, quiet(o.Quiet, func(q gate.QuietTask) string {
		return span(q.Baseline) + " in the baseline, by its rate, and up to about as many in a run"
	})...)
}

func quiet(tasks []gate.QuietTask, takes func(gate.QuietTask) string) (lines []string) {
	for _, q := range tasks[:min(len(tasks), maxQuiet)] {
		lines = append(lines, fmt.Sprintf("%q: detect_drop %v takes %s", q.TaskID, q.Drop, takes(q)))
	}
	if more := len(tasks) - maxQuiet; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more with detect_drop", more))
	}
	return lines
}

func span(s gate.Span) string {
	if s.Low == s.High {
		return trials(s.Low)
	}
	return fmt.Sprintf("%d to %d trials", s.Low, s.High)
}

// caught rounds down, so that a chance is never overstated as certain.
func caught(chance float64) string {
	return fmt.Sprintf("a fall to %v is caught %.0f%% of the time", gate.OutlookRate, min(math.Floor(100*chance), 99))
}
