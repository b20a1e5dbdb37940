package watchui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/internal/watch"
)

// A style is the parameters of an SGR sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// paint makes s inert, on one line, and styles it. All text reaches the screen through it or wrap.
func (m *model) paint(st style, s string) string { return m.styled(st, text.Line(s)) }

func (m *model) styled(st style, inert string) string {
	if !m.color || st == plain || inert == "" {
		return inert
	}
	return "\x1b[" + string(st) + "m" + inert + ansi.ResetStyle
}

// roomy is the height from which a blank line sets the table apart.
const roomy = 20

// A layout shares the screen's lines out.
type layout struct {
	head    []string // the verdict, and what is said of the whole suite
	rows    int      // how many rows of the table fit, under its header
	details int      // how many of lines fit, under their title
	title   string
	lines   []string
}

func (m *model) layout() layout {
	l := layout{head: m.head()}
	l.head = l.head[:min(len(l.head), max(m.height/3, 1))]
	if m.height >= roomy && !m.zoomed {
		l.head = append(l.head, "")
	}
	free := max(m.height-len(l.head)-2, 0) // less the keys, and a header or title
	if m.zoomed {
		l.title, l.lines = m.details(0)
		l.details = free
		return l
	}
	l.rows = min(max(len(m.rows), 1), free)
	l.title, l.lines = m.details(max(free-l.rows-1, free/2))
	if len(l.lines) > 0 && (free >= 5 || m.event.Kind == watch.Broken) {
		l.details = min(len(l.lines), max(free-l.rows-1, free/2))
		l.rows = clamp(l.rows, free-l.details-1)
	}
	return l
}

func (m *model) View() tea.View {
	v := tea.NewView(m.draw())
	v.AltScreen = true
	return v
}

func (m *model) draw() string {
	if m.width < 1 || m.height < 1 {
		return ""
	}
	l := m.layout()
	lines := l.head
	if !m.zoomed && l.rows > 0 && m.event.Suite != "" {
		lines = append(lines, m.table(l.rows)...)
	}
	if l.details > 0 {
		lines = append(lines, m.pane(l)...)
	}
	lines = slices.Concat(lines, make([]string, m.height))[:m.height]
	if m.height > 1 {
		lines[m.height-1] = m.footer(l)
	}
	for i, s := range lines {
		lines[i] = ansi.Truncate(s, m.width, "…")
	}
	return strings.Join(lines, "\n")
}

func (m *model) head() []string {
	e := m.event
	word, st := m.headline()
	first := m.paint(bold+";"+st, word)
	if e.Paused && word != "PAUSED" {
		first = m.paint(bold+";"+yellow, "PAUSED") + " " + first
	}
	if e.Suite == "" {
		return []string{first}
	}
	against := ""
	if e.BaselineVersion != "" {
		against = " against baseline " + e.BaselineVersion
	}
	lines := []string{
		first + "  " + m.paint(plain, counts(e.State)),
		m.paint(plain, spent(e.State)) + m.paint(faint, fmt.Sprintf(" · %s: %s%s", e.Suite, e.Candidate, against)),
		m.paint(faint, "last run: ") + m.paint(plain, e.Cause),
	}
	if m.zoomed {
		return lines[:1]
	}
	if e.Drift.Any() {
		lines = append(lines, m.paint(yellow, "drift: "+driftSummary(e.Drift)))
	}
	for _, f := range e.Findings {
		if f.TaskID == "" {
			lines = append(lines, m.paint(verdictStyle(f.Verdict), findingLine(f)))
		}
	}
	for _, notice := range e.Notices {
		lines = append(lines, m.paint(faint, "note: "+notice))
	}
	return lines
}

func (m *model) headline() (string, style) {
	switch e := m.event; {
	case e.Kind == watch.Broken:
		return "ERROR", red
	case e.Kind == watch.Decided:
		return verdictWord(e.State), verdictStyle(e.Verdict)
	case e.Suite == "":
		return "LOADING", cyan
	case e.Paused && !slices.ContainsFunc(e.Rows, func(r watch.Row) bool { return r.Status == watch.Running }):
		return "PAUSED", yellow
	}
	return "RUNNING", cyan
}

func verdictStyle(v gate.Verdict) style {
	switch v {
	case gate.Pass:
		return green
	case gate.Regression, gate.Unsound:
		return red
	}
	return yellow
}

func driftSummary(d gate.Drift) string {
	var renamed, parts []string
	for _, r := range d.Renamed {
		renamed = append(renamed, r.From+" to "+r.To)
	}
	for _, kind := range []struct {
		name string
		ids  []string
	}{{"changed", d.Changed}, {"added", d.Added}, {"removed", d.Removed}, {"renamed", renamed}} {
		if len(kind.ids) > 0 {
			parts = append(parts, kind.name+" "+text.Some(kind.ids))
		}
	}
	return strings.Join(parts, "; ")
}

// pane draws the details under a rule that names them.
func (m *model) pane(l layout) []string {
	from := 0
	if m.zoomed {
		from = m.scroll
	}
	to := min(from+l.details, len(l.lines))
	title := m.paint(faint, "── ") + m.paint(bold, l.title) + " "
	if to-from < len(l.lines) {
		title += m.paint(faint, fmt.Sprintf("(lines %d-%d of %d) ", from+1, to, len(l.lines)))
	}
	title += m.paint(faint, strings.Repeat("─", max(m.width-ansi.StringWidth(title), 0)))
	return append([]string{title}, l.lines[from:to]...)
}

// footer says where the user is, and lists the keys in as many words as fit.
func (m *model) footer(l layout) string {
	if m.typing {
		return m.paint(bold, "filter: "+m.filter+"█") + m.paint(faint, "  enter keep  esc clear")
	}
	place, enter, pause := "", "details", "pause"
	if m.filter != "" {
		place = "/" + m.filter + " "
	}
	if m.zoomed {
		enter = "back"
	} else if l.rows > 0 && len(m.rows) > 0 && (l.rows < len(m.rows) || m.filter != "") {
		place += fmt.Sprintf("%d-%d of %d  ", m.top+1, m.top+l.rows, len(m.rows))
	}
	if m.event.Paused {
		pause = "resume"
	}
	place = m.paint(cyan, place)
	var keys string
	for _, keys = range []string{
		"a rerun all  f rerun failures  / filter  p " + pause + "  ↑↓ scroll  enter " + enter + "  q quit",
		"a rerun all  f failures  / filter  p " + pause + "  enter " + enter + "  q quit",
		"a all  f failed  / filter  p " + pause + "  q quit",
		"a f / p enter  q quit",
	} {
		if ansi.StringWidth(place+keys) <= m.width {
			break
		}
	}
	return place + m.paint(faint, keys)
}
