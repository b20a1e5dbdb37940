package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"evalgate/gate"
	"evalgate/schema"
)

// score shows a score or a mean of some, and nothing where there is none.
func score(v *float64) string {
	if v == nil {
		return ""
	}
	return rate(v)
}

// scoreMove says how far a mean score moved.
func scoreMove(s *gate.Scores) string {
	return fmt.Sprintf("%s to %s (%+.3f)", score(&s.Baseline), score(&s.Current), float64(scoreRise(s))/1000)
}

// scoreRise is a mean score's move in the thousandths that are shown.
func scoreRise(s *gate.Scores) int { return int(math.Round(1000 * (s.Current - s.Baseline))) }

// scoreCells returns a task's mean scores in the baseline, now and for the control.
func scoreCells(s *gate.Scores) []string {
	if s == nil {
		return make([]string, 3)
	}
	return []string{score(&s.Baseline), score(&s.Current), score(s.Control)}
}

// withScore adds a mean score, if there is one, to what is said of some trials.
func withScore(said string, mean *float64) string {
	if mean == nil {
		return said
	}
	return said + ", mean score " + score(mean)
}

// scoredOutcome is a trial's outcome, with its score if it has one.
func scoredOutcome(s schema.Sample) string {
	if s.Score == nil {
		return outcome(s)
	}
	return outcome(s) + ", score " + score(s.Score)
}

// dropEmpty takes out those of the named columns that are empty in every row, and returns the header without them.
func dropEmpty(header []string, rows [][]string, names ...string) []string {
	for _, name := range names {
		at := slices.Index(header, name)
		if !slices.ContainsFunc(rows, func(row []string) bool { return row[at] != "" }) {
			header = dropColumn(name, header, rows)
		}
	}
	return header
}

// worseFirst orders tasks by pass rate, and then by mean score.
func worseFirst(a, b *schema.TaskResult) int {
	worth := func(t *schema.TaskResult) float64 { return *cmp.Or(t.MeanScore, new(t.Rate())) }
	return cmp.Or(cmp.Compare(a.Rate(), b.Rate()), cmp.Compare(worth(a), worth(b)))
}

// scoresAreNew reports whether a run that was judged has scores, and its baseline none.
func scoresAreNew(d *gate.Decision) bool {
	compared := slices.ContainsFunc(d.Tasks, func(v gate.TaskVerdict) bool { return v.Scores != nil })
	return !compared && d.Change != nil && d.Report != nil && d.Report.MeanScore != nil
}
