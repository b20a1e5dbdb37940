package render

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

func outcome(s schema.Sample) string {
	switch {
	case s.Error:
		return "erred"
	case s.Passed:
		return "passed"
	case s.TimedOut:
		return "timed out"
	case s.FalseClaim():
		return "failed, claiming success"
	}
	return "failed"
}

func editCount(s schema.Sample) string {
	count := strconv.Itoa(s.Edits)
	switch n := len(s.Discarded); {
	case n == schema.MaxDiscarded:
		return count + " (" + strconv.Itoa(n) + "+ discarded)"
	case n > 0:
		return count + " (" + strconv.Itoa(n) + " discarded)"
	}
	return count
}

// Trials lists one task's trials.
func Trials(w io.Writer, records []trial.Record) error {
	rows := make([][]string, len(records))
	for i, r := range records {
		s := r.Sample
		control := ""
		if s.Control != nil {
			control = scoredOutcome(*s.Control)
		}
		rows[i] = []string{
			strconv.Itoa(s.Index), scoredOutcome(s), control, text.FirstLine(s.Detail),
			editCount(s), latency(s.LatencyMS), cost(s.Cost),
		}
	}
	header := []string{"trial", "outcome", "control", "why", "edits", "time", "cost"}
	header = dropEmpty(header, rows, "control")
	t := newTerminal(w)
	t.table(slices.Index(header, "edits"), header, rows)
	t.linef("add --trial N for a trial's output, diff and verifier message, or --versus for a failure beside a pass")
	return t.err
}

// Trial shows all that is kept of one trial, and of the control's beside it.
func Trial(w io.Writer, r trial.Record) error {
	t := newTerminal(w)
	t.trial(fmt.Sprintf("task %q, trial %d", r.TaskID, r.Sample.Index), r)
	if r.Control != nil {
		t.raw("\n")
		t.trial("the control (the base's agent) beside it", *r.Control)
	}
	return t.err
}

// trialSummary is a trial's outcome, and what it took.
func trialSummary(s schema.Sample) string {
	took := []string{latency(s.LatencyMS), text.Count(s.Edits, "edit")}
	if s.ToolCalls != nil {
		took = append(took, text.Count(*s.ToolCalls, "tool call"))
	}
	if tokens := s.Tokens(); tokens != nil {
		took = append(took, text.Count(int(*tokens), "token"))
	}
	return fmt.Sprintf("%s (%s, cost %s)", scoredOutcome(s), strings.Join(took, ", "), cost(s.Cost))
}

func (t *terminal) trial(title string, r trial.Record) {
	s := r.Sample
	t.linef("%s: %s", title, trialSummary(s))
	for _, section := range []struct{ name, body string }{
		{"why", r.Message}, {"discarded", strings.Join(s.Discarded, "\n")},
		{"answer", r.Answer}, {"tool calls", r.ToolCalls}, {"diff", r.Diff}, {"output", r.Output},
		{"verifier output", r.VerifierOutput}, {"services", r.ServiceOutput},
	} {
		if section.body != "" {
			t.raw("\n" + section.name + ":\n")
			t.block(section.body, "  | ")
		}
	}
}
