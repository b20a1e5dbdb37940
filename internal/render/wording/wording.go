// Package wording makes the sentences and command lines for findings, from
// their codes and facts. It draws no format, so any package may call it.
package wording

import (
	"cmp"
	"fmt"
	"time"

	"evalgate/gate"
)

// Message says what was found. A finding that has been worded keeps its words.
func Message(f gate.Finding) string {
	entry, known := findings[f.Code]
	if f.Message != "" || !known {
		return cmp.Or(f.Message, string(f.Code))
	}
	f.Facts.Change = cmp.Or(f.Facts.Change, &gate.Change{}) // a file that was edited may lack it
	if message := ofScores[f.Code]; message != nil && f.Facts.Scores != nil {
		entry.message = message
	}
	s := entry.message(f.Facts)
	switch {
	case f.Code == gate.RatioSkipped:
		s = f.Limit + " " + s
	case f.Limit != "":
		s = f.Limit + ": " + s
	}
	if f.Facts.IfErrorsFail {
		s = "if declared errors and remade trials are failures: " + s
	}
	if f.Facts.SinceEdit {
		s = "since its edit, and against " + f.Facts.Ref + ": " + s
	}
	if f.Facts.NotCarried {
		s = "its results cannot be carried over: " + s
	}
	return s
}

// Title is a finding's message, with its task.
func Title(f gate.Finding) string {
	if f.TaskID == "" {
		return Message(f)
	}
	return fmt.Sprintf("task %q: %s", f.TaskID, Message(f))
}

// Finding returns f with its message, its next step and its remedy. typed is the
// command that is running. Wording a finding again changes only the folder of its command.
func Finding(f gate.Finding, typed gate.Command) gate.Finding {
	f.Message = Message(f)
	if f.Next.Action == "" && f.Remedy == "" {
		f.Next.Action = findings[f.Code].next
	}
	step, known := steps[f.Next.Action]
	if !known {
		return f
	}
	switch {
	case f.Next.Command != nil:
		moved := *f.Next.Command
		moved.Dir = typed.Dir
		f.Next.Command = &moved
	case step.command != nil:
		f.Next.Command = step.command(f, typed)
	}
	f.Remedy = remedy(step.lead, f)
	return f
}

// Findings words each of a list, in place.
func Findings(list []gate.Finding, typed gate.Command) {
	for i, f := range list {
		list[i] = Finding(f, typed)
	}
}

// Conclusion words the findings of c, and turns its remarks into notices.
func Conclusion(c *gate.Conclusion, typed gate.Command) {
	Findings(c.Findings, typed)
	for _, remark := range c.Remarks {
		notice := Title(remark)
		if findings[remark.Code].next == gate.RecordOnMain {
			notice += "; gate.allow_stale lets that pass, so mend it or record it on the main branch"
		}
		c.Notices = append(c.Notices, notice)
	}
	c.Remarks = nil
}

// Noise words the result of two runs of an unchanged agent.
func Noise(n *gate.Noise, typed gate.Command) {
	facts := gate.Facts{Change: &n.Change, Bound: n.Limit, PValue: n.PValue, Tasks: n.Tasks, Needed: n.TrialsNeeded}
	f := Finding(gate.Finding{Code: n.Code, Facts: facts, Next: n.Next}, typed)
	n.Message = f.Message
	n.Next = f.Next
	n.Remedy = f.Remedy
}

// Change says how far pass@1 moved.
func Change(c *gate.Change) string {
	bounds := fmt.Sprintf("95%% interval %+.1f to %+.1f", 100*c.Interval.Low, 100*c.Interval.High)
	if c.Interval.Low <= -1 && c.Interval.High >= 1 {
		bounds = "too few planned trials for a 95% interval"
	}
	return fmt.Sprintf("%.3f to %.3f: %+.1f points (%s)", c.Baseline, c.Current, 100*c.Delta, bounds)
}

// figure shows a cost or a latency.
func figure(f gate.Facts, v float64) string {
	if f.Milliseconds {
		return time.Duration(v * float64(time.Millisecond)).Round(10 * time.Microsecond).String()
	}
	return fmt.Sprintf("%.4g", v)
}
