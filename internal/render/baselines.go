package render

import (
	"io"
	"strconv"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/text"
)

// Update shows what came of recording a baseline.
func Update(w io.Writer, u *baseline.Update) error {
	t := newTerminal(w)
	if u.Verdict != gate.Pass {
		t.headline(u.Verdict, "REFUSED", "no baseline was written")
		t.findings(u.Findings)
		return t.err
	}
	t.report(u.Report)
	for _, f := range u.Drift.Findings(u.Previous) {
		t.linef("%s", f.Title())
	}
	t.headline(gate.Pass, "WROTE", u.Path+", in "+text.Count(u.TrialsRun, "trial")+"; commit it")
	return t.err
}

// Baselines lists a candidate's baselines.
func Baselines(w io.Writer, entries []baseline.Entry) error {
	rows := make([][]string, len(entries))
	for i, e := range entries {
		rows[i] = []string{e.Version, e.RecordedAt, strconv.Itoa(e.Tasks), strconv.Itoa(e.Trials), rate(e.PassAt1), interval(e.Interval), cost(e.MeanCost)}
	}
	t := newTerminal(w)
	t.table(2, []string{"version", "recorded", "tasks", "trials", "pass@1", "95% interval", "mean cost"}, rows)
	return t.err
}
