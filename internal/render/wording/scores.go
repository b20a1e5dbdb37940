package wording

import (
	"fmt"

	"evalgate/gate"
)

// ofScores words the findings that are about scores, in place of their entries.
var ofScores = map[gate.Code]func(gate.Facts) string{
	gate.TaskRegressed:     lead("regressed: "),
	gate.SuiteRegressed:    lead("the suite regressed: "),
	gate.TaskBelowControl:  belowControl("regressed: "),
	gate.SuiteBelowControl: belowControl("the suite regressed: "),
	gate.TaskStale:         staleScores("stale: "),
	gate.SuiteStale:        staleScores("the baseline is stale: "),
	gate.SuspectBlocked:    lead(""),
	gate.TaskLower:         lead("lower, short of proof: "),
	gate.SuiteLower:        lead("a fall of the suite, so every task that was measured: "),
	gate.SuiteSuspect: func(f gate.Facts) string {
		return scored(f) + "; that looks worse, on too few trials for proof"
	},
	gate.FallAccepted: func(f gate.Facts) string {
		return fmt.Sprintf("the mean score fell from %.3f at %s to %.3f in baseline %s, for the reason %q",
			f.Scores.Baseline, f.Ref, f.Scores.Current, f.Version, f.Reason)
	},
}

func scored(f gate.Facts) string {
	return fmt.Sprintf("the mean score is %.3f, against %.3f in the baseline", f.Scores.Current, f.Scores.Baseline)
}

func lead(words string) func(gate.Facts) string {
	return func(f gate.Facts) string { return words + scored(f) }
}

func belowControl(words string) func(gate.Facts) string {
	return func(f gate.Facts) string {
		if f.Scores.Control == nil {
			return words + scored(f)
		}
		return fmt.Sprintf("%s%s and %.3f for the control (the base's agent, run beside it)",
			words, scored(f), *f.Scores.Control)
	}
}

func staleScores(words string) func(gate.Facts) string {
	return func(f gate.Facts) string {
		if f.Scores.Control == nil {
			return words + scored(f) + ", but the agent is identical to the base's, so the base is as low"
		}
		return fmt.Sprintf("%s%s, but the base is low too: its agent scored %.3f just now",
			words, scored(f), *f.Scores.Control)
	}
}
