package render

import (
	"io"
	"strings"

	"evalgate/gate"
	"evalgate/internal/runner"
	"evalgate/internal/text"
)

// Vet shows a vetting.
func Vet(w io.Writer, v runner.Vetting) error {
	t := newTerminal(w)
	switch valid := "the suite is valid, with " + text.Count(v.TotalTasks, "task"); {
	case v.Verdict != gate.Pass:
		t.decision(v.Decision)
	case v.BaselineVersion == "":
		t.headline(gate.Pass, "OK", valid+"; it has no baseline yet")
	default:
		t.headline(gate.Pass, "OK", valid+", and matches baseline "+v.BaselineVersion)
	}
	t.lines(v.Outlook)
	return t.err
}

// Noise shows how two runs of an unchanged suite differ.
func Noise(w io.Writer, n *gate.Noise) error {
	t := newTerminal(w)
	word := strings.ToUpper(string(n.Verdict))
	if n.Verdict == gate.Regression {
		word = "UNSTABLE"
	}
	t.headline(n.Verdict, word, n.Message)
	if n.Remedy != "" {
		t.linef("  next: %s", n.Remedy)
	}
	rows := make([][]string, len(n.Flaky))
	for i, f := range n.Flaky {
		rows[i] = []string{f.TaskID, f.First.String(), f.Second.String()}
	}
	if len(rows) == 0 {
		t.linef("no task was flaky")
	} else {
		t.table(1, []string{"flaky task", "first run", "second run"}, rows)
	}
	return t.err
}
