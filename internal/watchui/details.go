package watchui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/internal/watch"
)

// details returns the load error, or else what is known of the cursor's row.
// Beside the table they are cut to suit room lines; zoomed, they are whole.
func (m *model) details(room int) (title string, lines []string) {
	if m.event.Kind == watch.Broken {
		return "the suite does not load; still watching", m.wrap(red, m.event.Error)
	}
	if len(m.rows) > 0 {
		title, lines = m.taskDetails(m.rows[m.cursor()], room)
	}
	if m.zoomed {
		if remarks := m.suiteDetails(); len(remarks) > 0 {
			lines = slices.Concat(lines, []string{m.paint(bold, "the suite:")}, remarks)
		}
		if len(lines) == 0 {
			lines = m.wrap(faint, "no failure and no finding")
		}
	}
	return cmp.Or(title, "details"), lines
}

func (m *model) taskDetails(r watch.Row, room int) (title string, lines []string) {
	title = r.TaskID
	if f := r.Failure; f != nil {
		title = fmt.Sprintf("%s, trial %d", r.TaskID, f.Sample.Index)
		message, diff := m.wrap(plain, cmp.Or(f.Message, f.Sample.Detail, why(r))), m.diff(f.Diff)
		if most := max(room-len(diff), room/2, 2); !m.zoomed && len(message) > most {
			// A test's output tends to end with its reason.
			message = slices.Concat(message[:most/2], []string{m.paint(faint, "[... enter shows it all]")}, message[len(message)-(most-1)/2:])
		}
		lines = slices.Concat(message, diff)
		if m.zoomed && f.Output != "" {
			lines = slices.Concat(lines, []string{m.paint(bold, "output:")}, m.wrap(plain, f.Output))
		}
	}
	for _, f := range m.event.Findings {
		switch {
		case f.TaskID != r.TaskID:
		case f.Verdict == gate.Unsound:
			lines = append(m.finding(f, true), lines...)
		case m.zoomed || r.Failure == nil:
			lines = append(lines, m.finding(f, r.Failure == nil)...)
		}
	}
	return title, lines
}

// suiteDetails returns the notices, and the findings that belong to no row.
func (m *model) suiteDetails() (lines []string) {
	for _, f := range m.event.Findings {
		if f.TaskID == "" || slices.Contains(m.event.Drift.Removed, f.TaskID) {
			lines = append(lines, m.finding(f, true)...)
		}
	}
	for _, notice := range m.event.Notices {
		lines = append(lines, m.wrap(faint, "note: "+notice)...)
	}
	return lines
}

func (m *model) finding(f gate.Finding, withDetail bool) []string {
	lines := m.wrap(verdictStyle(f.Verdict), findingLine(f))
	if withDetail {
		lines = append(lines, m.wrap(plain, f.Detail)...)
	}
	if f.Remedy != "" {
		lines = append(lines, m.wrap(faint, "next: "+f.Remedy)...)
	}
	return lines
}

func (m *model) diff(diff string) (lines []string) {
	if diff == "" {
		return m.wrap(faint, "no diff: the candidate changed no file")
	}
	styles := map[byte]style{'+': green, '-': red, '@': cyan}
	for s := range strings.Lines(diff) {
		st := styles[s[0]]
		if strings.HasPrefix(s, "--- ") || strings.HasPrefix(s, "+++ ") {
			st = bold
		}
		lines = append(lines, m.wrap(st, s)...)
	}
	return lines
}

// wrap makes s inert and breaks it into styled lines that fit the screen.
func (m *model) wrap(st style, s string) (lines []string) {
	for long := range strings.Lines(strings.ReplaceAll(text.Block(s), "\t", "    ")) {
		for part := range strings.SplitSeq(ansi.Hardwrap(strings.TrimSuffix(long, "\n"), max(m.width, 2), true), "\n") {
			lines = append(lines, m.styled(st, part))
		}
	}
	return lines
}
