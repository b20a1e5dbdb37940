package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"evalgate/internal/text"
	"evalgate/internal/versus"
)

const (
	stepsBefore    = 2   // shown before the one at which two trials part
	briefStepBytes = 300 // of a step or an answer, in the short form
)

// The margins of a pair's lines.
const (
	failingMargin = "failing | "
	passingMargin = "passing | "
	bothMargin    = "   both | "
)

// pairs returns a failing and a passing trial for at most limit tasks, worst first.
func (v View) pairs(limit int) ([]versus.Pair, error) {
	withheld := func(w versus.Want) bool { return v.withheld[w.TaskID] }
	wants := slices.DeleteFunc(versus.Wants(v.Report, v.Decision), withheld)
	return versus.Find(wants[:min(len(wants), limit)], versus.Run{Report: v.Report, Records: v.Records}, v.Others)
}

// Pair shows a failing trial against a passing one.
func Pair(w io.Writer, p versus.Pair) error {
	t := newTerminal(w)
	t.linef("task %q", p.TaskID)
	t.linef("%s%s: %s", failingMargin, p.Failing.Name(), trialSummary(p.Failing.Sample))
	t.linef("%s%s: %s", passingMargin, p.Passing.Name(), trialSummary(p.Passing.Sample))
	for _, section := range []struct{ name, failing, passing string }{
		{"why", p.Failing.Message, p.Passing.Message},
		{"answer", p.Failing.Answer, p.Passing.Answer},
		{"diff", p.Failing.Diff, p.Passing.Diff},
	} {
		if section.failing+section.passing != "" {
			t.raw("\n" + section.name + ":\n")
			same := section.failing == section.passing
			t.raw(sides(versus.Step{Failing: section.failing, Passing: section.passing, Same: same}))
		}
	}
	t.raw("\n" + parting(p) + "\n")
	for i := max(p.Parting-stepsBefore, 0); p.Parting >= 0 && i < len(p.Steps); i++ {
		t.linef("step %d", i+1)
		t.raw(sides(p.Steps[i]))
	}
	return t.err
}

func parting(p versus.Pair) string {
	switch {
	case len(p.Steps) == 0:
		return "neither trial has a transcript"
	case p.Parting < 0:
		return "the transcripts agree over " + text.Count(len(p.Steps), "step")
	}
	return fmt.Sprintf("the transcripts part at step %d of %d:", p.Parting+1, len(p.Steps))
}

// sides returns what each trial has of a step, as inert lines.
func sides(s versus.Step) string {
	lines := func(body, margin string) string { return text.Indent(text.Block(cmp.Or(body, "(nothing)")), margin) }
	if s.Same {
		return lines(s.Failing, bothMargin)
	}
	return lines(s.Failing, failingMargin) + lines(s.Passing, passingMargin)
}

// brief is the short form of a pair: the step at which it parts, and the answers. It is "" if both are alike.
func brief(p versus.Pair) string {
	var b strings.Builder
	add := func(title string, s versus.Step) {
		s.Failing, s.Passing = text.Clip(s.Failing, briefStepBytes), text.Clip(s.Passing, briefStepBytes)
		b.WriteString(title + "\n" + sides(s))
	}
	answers := versus.Step{Failing: strings.TrimSpace(p.Failing.Answer), Passing: strings.TrimSpace(p.Passing.Answer)}
	if p.Parting >= 0 && p.Steps[p.Parting] != answers {
		add(parting(p), p.Steps[p.Parting])
	}
	if answers.Failing != answers.Passing {
		add("answer:", answers)
	}
	if b.Len() == 0 && p.Failing.Diff != p.Passing.Diff {
		add("diff:", versus.Step{Failing: p.Failing.Diff, Passing: p.Passing.Diff})
	}
	return b.String()
}
