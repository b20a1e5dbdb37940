package render

import (
	"fmt"
	"io"
	"math"
	"slices"

	"evalgate/gate"
	"evalgate/internal/bisect"
	"evalgate/internal/render/wording"
	"evalgate/internal/text"
)

// Bisection returns what shows the result of a bisection, which was typed as this command.
func Bisection(typed gate.Command) func(io.Writer, *bisect.Result) error {
	return func(w io.Writer, r *bisect.Result) error {
		t := newTerminal(w)
		sure := fmt.Sprintf("%v%% sure, in %s", math.Floor(1000*r.Confidence)/10, text.Count(r.TrialsRun, "trial"))
		switch r.Outcome {
		case bisect.Unchanged:
			t.headline(gate.Pass, "NO FALL", "nothing since the base changes the agent")
		case bisect.NoFall:
			t.headline(gate.Pass, "NO FALL",
				fmt.Sprintf("task %q does as well with the changes as without (%s)", r.TaskID, sure))
			t.linef("it went well in %v trials, over all versions", r.Sound)
		case bisect.Found:
			t.headline(gate.Regression, "FOUND", fmt.Sprintf("%s broke task %q (%s)", culprit(r), r.TaskID, sure))
		case bisect.Unsure:
			t.headline(gate.Inconclusive, "UNSURE", fmt.Sprintf("the likeliest cause is %s (%s)", culprit(r), sure))
		}
		t.causes(r)
		if r.Untested != "" {
			t.linef("note: a version could not be tried; %s", r.Untested)
		}
		if r.Outcome == bisect.Unsure && r.Stopped != "" {
			typed.Flags = append(slices.Clone(typed.Flags), gate.Flag{Name: "resume"})
			t.linef("it was cut short: %s", r.Stopped)
			t.linef("  next: %s", wording.Line(typed))
		}
		return t.err
	}
}

func culprit(r *bisect.Result) string {
	switch {
	case r.Uncommitted:
		return "an uncommitted edit"
	case r.Commit == nil:
		return "none of the changes"
	}
	return fmt.Sprintf("commit %.12s (%s)", *r.Commit, r.Subject)
}

func (t *terminal) causes(r *bisect.Result) {
	parts := len(r.Files) + len(r.Settings)
	switch {
	case parts == 0:
		return
	case r.Either:
		t.linef("either of these is enough:")
	case parts > 1 && r.Outcome == bisect.Found:
		t.linef("it takes these together:")
	}
	for _, file := range r.Files {
		t.linef("  file     %s", file)
	}
	for _, setting := range r.Settings {
		t.linef("  setting  %s", setting)
	}
	t.linef("the task went well in %v trials without that, and in %v with it", r.Sound, r.Broken)
}
