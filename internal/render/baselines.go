package render

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/render/wording"
	"evalgate/internal/text"
)

// Update shows what came of recording a baseline.
func Update(w io.Writer, u *baseline.Update) error {
	t := newTerminal(w)
	switch {
	case u.Verdict != gate.Pass:
		t.headline(u.Verdict, "REFUSED", "no baseline was written")
		t.findings(u.Findings)
		return t.err
	case u.Path == "":
		t.headline(gate.Pass, "OK", "no task has drifted from "+u.Previous+", so nothing was written")
		return t.err
	}
	t.report(u.Report)
	t.changes(u)
	switch spent := text.Count(u.TrialsRun, "trial"); {
	case u.Written:
		t.headline(gate.Pass, "WROTE", u.Path+", in "+spent+"; commit it")
	case u.TrialsRun == 0: // as with --from, which has nothing to resume
		t.headline(gate.Pass, "DRY RUN", "would write "+u.Path+"; leave out --dry-run to write it")
	default:
		t.headline(gate.Pass, "DRY RUN", "would write "+u.Path+"; --resume in place of --dry-run does, from these "+spent)
	}
	return t.err
}

// changes lists how a new baseline differs from the one before.
func (t *terminal) changes(u *baseline.Update) {
	for _, f := range u.Drift.Findings(u.Previous) {
		f.Facts.Ref = u.Previous // the version alone
		t.linef("%s", wording.Title(f))
	}
	for _, v := range u.Tasks {
		if direction(v) == level {
			continue
		}
		scores := ""
		if v.Scores != nil {
			scores = ", mean score " + scoreMove(v.Scores)
		}
		t.linef("task %q: %v in %s, now %v%s: %s", v.TaskID, v.Baseline, u.Previous, v.Current, scores, v.Status)
	}
	if u.Scores != nil {
		t.linef("change in mean score since %s: %s", u.Previous, scoreMove(u.Scores))
	}
	if u.Change != nil {
		t.linef("change in pass@1%s since %s: %s", partOf(u.Change, u.Report), u.Previous, wording.Change(u.Change))
	}
	for _, f := range u.Accepted {
		t.linef("accepted: %s", wording.Title(f))
	}
	for _, notice := range u.Notices {
		t.linef("note: %s", notice)
	}
}

// Baselines lists a candidate's baselines, with their trend.
func Baselines(w io.Writer, entries []baseline.Entry) error {
	const barWidth = 20
	t, rows := newTerminal(w), make([][]string, len(entries))
	if len(entries) == 0 {
		t.linef("there is no baseline yet; record one with: evalgate baseline update")
		return t.err
	}
	for i, e := range entries {
		change := ""
		if e.Change != nil {
			change = fmt.Sprintf("%+.1f", 100*e.Change.Delta)
		}
		day, _, _ := strings.Cut(e.RecordedAt, "T")
		bar := strings.Repeat("█", int(math.Round(min(e.PassAt1, 1)*barWidth)))
		rows[i] = []string{
			e.Version, day, bar, rate(&e.PassAt1), interval(e.Interval), change, score(e.MeanScore),
			strconv.Itoa(e.Tasks), strconv.Itoa(e.Trials), cost(e.MeanCost),
		}
	}
	header := []string{
		"version", "recorded", "trend", "pass@1", "95% interval", "change", "mean score", "tasks", "trials", "mean cost",
	}
	t.table(3, dropEmpty(header, rows, "mean score"), rows)
	for _, e := range entries {
		if e.AcceptedRegressions != "" {
			t.linef("%s accepted regressions: %s", e.Version, e.AcceptedRegressions)
		}
		for _, erosion := range e.Erosion {
			t.headline(gate.Inconclusive, "EROSION", erosion)
		}
	}
	return t.err
}
