package watchui

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/internal/watch"
)

const (
	gap       = 2  // between columns, and before the first
	minTaskID = 20 // columns are dropped before ids are cut shorter
	minWhy    = 12
)

// A column is one of the table's. One whose cells are all empty is left out.
type column struct {
	name  string
	need  int // on a narrow screen, the lowest goes first
	cell  func(watch.Row) (string, style)
	width int
}

var columns = []column{
	{name: "task", cell: func(r watch.Row) (string, style) { return r.TaskID, plain }},
	{name: "status", need: 5, cell: func(r watch.Row) (string, style) { return string(r.Status), statusStyle(r) }},
	{name: "baseline", need: 3, cell: func(r watch.Row) (string, style) { return tally(r.Baseline), plain }},
	{name: "was", need: 2, cell: func(r watch.Row) (string, style) { return tally(r.Previous), faint }},
	{name: "now", need: 4, cell: nowCell},
	{name: "baseline score", need: 3, cell: func(r watch.Row) (string, style) { return score(r.BaselineScore), plain }},
	{name: "score", need: 4, cell: scoreCell},
	{name: "errors", need: 1, cell: func(r watch.Row) (string, style) {
		if r.Errors == 0 {
			return "", plain
		}
		return strconv.Itoa(r.Errors), yellow
	}},
	{name: "why", cell: func(r watch.Row) (string, style) { return why(r), faint }},
}

func tally(t *gate.Tally) string {
	if t == nil || t.Trials == 0 {
		return ""
	}
	return t.String()
}

// nowCell marks a pass rate that has moved since the row's last run.
func nowCell(r watch.Row) (string, style) {
	now := tally(&r.Current)
	if now == "" {
		return "-", faint
	}
	if was := r.Previous; was != nil && !pending(r) {
		switch moved := r.Current.Passes*was.Trials - was.Passes*r.Current.Trials; {
		case moved > 0:
			return now + " ↑", green
		case moved < 0:
			return now + " ↓", red
		}
	}
	return now, plain
}

func score(mean *float64) string {
	if mean == nil {
		return ""
	}
	return strconv.FormatFloat(*mean, 'f', 3, 64)
}

// scoreCell marks a mean score that has moved since the row's last run.
func scoreCell(r watch.Row) (string, style) {
	now := score(r.MeanScore)
	switch {
	case now == "" || r.PreviousScore == nil || pending(r) || now == score(r.PreviousScore):
		return now, plain
	case *r.MeanScore > *r.PreviousScore:
		return now + " ↑", green
	}
	return now + " ↓", red
}

func statusStyle(r watch.Row) style {
	switch r.Status {
	case watch.Unsound, gate.Regressed, watch.Failed:
		return red
	case gate.Held, gate.Improved, watch.Passed:
		return green
	case watch.Running:
		return cyan
	case watch.Queued:
		return faint
	}
	return yellow
}

// fitColumns sizes the columns for rows, and drops those that do not fit in width.
func fitColumns(rows []watch.Row, width int) []column {
	cols := slices.Clone(columns)
	for i, c := range cols {
		for _, r := range rows {
			if s, _ := c.cell(r); s != "" {
				cols[i].width = max(cols[i].width, len(c.name), ansi.StringWidth(text.Line(s)))
			}
		}
	}
	id, reason := cols[0], cols[len(cols)-1]
	figures := slices.DeleteFunc(cols[1:len(cols)-1], func(c column) bool { return c.width == 0 })
	left := width - gap
	for _, c := range figures {
		left -= gap + c.width
	}
	for len(figures) > 1 && left < min(id.width, minTaskID, width/3) {
		least := slices.MinFunc(figures, func(a, b column) int { return a.need - b.need })
		figures = slices.DeleteFunc(figures, func(c column) bool { return c.name == least.name })
		left += gap + least.width
	}
	id.width = max(min(id.width, left), 1)
	cols = append([]column{id}, figures...)
	if left -= id.width + gap; reason.width > 0 && left >= minWhy {
		reason.width = left
		cols = append(cols, reason)
	}
	return cols
}

// table draws a header and n rows.
func (m *model) table(n int) []string {
	if len(m.rows) == 0 {
		return []string{"", m.paint(faint, "  no task matches; esc clears the filter")}
	}
	rows := m.rows[m.top:min(m.top+n, len(m.rows))]
	cols, cursor := fitColumns(rows, m.width), m.cursor()
	lines := []string{"  " + m.cells(cols, func(c column) (string, style) { return c.name, bold })}
	for i, r := range rows {
		mark := "  "
		if m.top+i == cursor {
			mark = m.paint(bold, "> ")
		}
		lines = append(lines, mark+m.cells(cols, func(c column) (string, style) { return c.cell(r) }))
	}
	return lines
}

func (m *model) cells(cols []column, cell func(column) (string, style)) string {
	parts := make([]string, len(cols))
	for i, c := range cols {
		s, st := cell(c)
		s = ansi.Truncate(text.Line(s), c.width, "…")
		parts[i] = m.styled(st, s) + strings.Repeat(" ", max(c.width-ansi.StringWidth(s), 0))
	}
	return strings.TrimRight(strings.Join(parts, strings.Repeat(" ", gap)), " ")
}
