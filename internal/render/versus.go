package render

import (
	"cmp"
	"fmt"
	"io"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/internal/runner"
	"evalgate/schema"
)

var suiteFigures = []struct {
	name string
	show func(*schema.Report) string
}{
	{"pass@1", func(r *schema.Report) string { return rate(r.PassAt1) }},
	{"95% interval", func(r *schema.Report) string { return interval(gate.PassInterval(r)) }},
	{"mean score", func(r *schema.Report) string { return score(r.MeanScore) }},
	{"mean time", func(r *schema.Report) string { return latency(r.MeanLatencyMS) }},
	{"p95 time", func(r *schema.Report) string { return latency(r.P95LatencyMS) }},
	{"mean cost", func(r *schema.Report) string { return cost(r.MeanCost) }},
	{"total cost", func(r *schema.Report) string { return cost(r.TotalCost) }},
}

// SideBySide shows several candidates' runs of the same tasks.
func SideBySide(w io.Writer, s *runner.SideBySide) error {
	t := newTerminal(w)
	row := func(first string, cell func(*schema.Report) string) []string {
		cells := []string{first}
		for _, r := range s.Reports {
			cells = append(cells, cell(r))
		}
		return cells
	}
	name := func(r *schema.Report) string { return r.Metadata.Candidate.Name }
	var tasks, figures [][]string
	for _, task := range s.Reports[0].Tasks {
		tasks = append(tasks, row(task.TaskID, func(r *schema.Report) string {
			result := r.Task(task.TaskID)
			return withScore(gate.Count(result.Samples).String(), result.MeanScore)
		}))
	}
	for _, f := range suiteFigures {
		cells := row(f.name, f.show)
		if cmp.Or(cells[1:]...) != "" {
			figures = append(figures, cells)
		}
	}
	t.table(1, row("task", name), tasks)
	t.table(1, row("suite", name), figures)
	meanScores := map[string]*float64{}
	for _, r := range s.Reports {
		meanScores[name(r)] = r.MeanScore
	}
	for _, v := range s.Differences {
		if v.PassAt1 != nil {
			t.linef("from %s to %s, paired by task:", v.Against, v.Candidate)
			t.linef("  pass@1: %s", wording.Change(v.PassAt1))
			was, now := meanScores[v.Against], meanScores[v.Candidate]
			if was != nil && now != nil {
				t.linef("  mean score: %s", scoreMove(&gate.Scores{Baseline: *was, Current: *now}))
			}
			t.linef("  mean cost: %s", shift(v.Cost, "%+.4g", 1))
			t.linef("  mean time: %s", shift(v.LatencyMS, "%+.3fs", 1000))
		}
	}
	for i, r := range s.Reports {
		if r.Incomplete != "" {
			t.headline(gate.Inconclusive, "INCOMPLETE", name(r)+": "+r.Incomplete)
			t.goOn(s.CutShort[i])
		}
	}
	return t.err
}

func shift(s *gate.Shift, verb string, unit float64) string {
	switch {
	case s == nil:
		return "unknown"
	case s.Interval == nil:
		return fmt.Sprintf(verb, s.Delta/unit)
	}
	return fmt.Sprintf(verb+" (95%% interval "+verb+" to "+verb+")", s.Delta/unit, s.Interval.Low/unit, s.Interval.High/unit)
}
