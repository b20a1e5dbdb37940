package render

import (
	"io"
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
		rows[i] = []string{strconv.Itoa(s.Index), outcome(s), text.FirstLine(s.Detail), editCount(s), latency(s.LatencyMS), cost(s.Cost)}
	}
	t := newTerminal(w)
	t.table(3, []string{"trial", "outcome", "why", "edits", "time", "cost"}, rows)
	t.linef("add --trial N for a trial's output, diff and verifier message")
	return t.err
}

// Trial shows all that is kept of one trial.
func Trial(w io.Writer, r trial.Record) error {
	t, s := newTerminal(w), r.Sample
	t.linef("task %q, trial %d: %s (%s, %s, cost %s)", r.TaskID, s.Index, outcome(s), latency(s.LatencyMS), text.Count(s.Edits, "edit"), cost(s.Cost))
	for _, section := range []struct{ name, body string }{
		{"why", r.Message}, {"discarded", strings.Join(s.Discarded, "\n")}, {"diff", r.Diff}, {"output", r.Output},
		{"verifier output", r.VerifierOutput},
	} {
		if section.body != "" {
			t.raw("\n" + section.name + ":\n")
			t.block(section.body, "  | ")
		}
	}
	return t.err
}
