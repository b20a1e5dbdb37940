// Package render draws reports and decisions in each output format. It
// changes neither, and treats all text from tasks and agents as untrusted.
package render

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"evalgate/gate"
	"evalgate/internal/progress"
	"evalgate/internal/text"
)

// A terminal writes plain text, coloured if it goes to a screen. It keeps the
// first error, so that its users check once.
type terminal struct {
	w     io.Writer
	color bool
	err   error
}

func newTerminal(w io.Writer) *terminal {
	return &terminal{w: w, color: progress.IsTerminal(w) && os.Getenv("NO_COLOR") == ""}
}

// linef prints one line, in which control characters are made visible.
func (t *terminal) linef(format string, args ...any) {
	t.raw(text.Line(fmt.Sprintf(format, args...)) + "\n")
}

// block prints untrusted lines behind a margin.
func (t *terminal) block(s, margin string) {
	if s != "" {
		t.raw(text.Indent(text.Block(s), margin))
	}
}

func (t *terminal) raw(s string) {
	if t.err == nil {
		_, t.err = io.WriteString(t.w, s)
	}
}

// headline prints a verdict's word and what follows it.
func (t *terminal) headline(v gate.Verdict, word, rest string) {
	if t.color {
		code := map[gate.Verdict]string{gate.Pass: "32", gate.Inconclusive: "33"}[v]
		if code == "" {
			code = "31"
		}
		word = "\x1b[1;" + code + "m" + word + "\x1b[0m"
	}
	t.raw(word + ": " + text.Line(rest) + "\n")
}

// table prints rows under a header. The first left columns are text, and the rest figures.
func (t *terminal) table(left int, header []string, rows [][]string) {
	align := make(tw.Alignment, len(header))
	for i := range align {
		if align[i] = tw.AlignRight; i < left {
			align[i] = tw.AlignLeft
		}
	}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.Line(cell)
		}
	}
	table := tablewriter.NewTable(t.w, tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithAlignment(align),
		tablewriter.WithEastAsian(tw.Off), tablewriter.WithRowAutoWrap(tw.WrapNone))
	table.Header(header)
	if t.err == nil {
		t.err = table.Bulk(rows)
	}
	if t.err == nil {
		t.err = table.Render()
	}
}

// rate never rounds to 0 or 1 what is neither. Nil stands for no judged trial.
func rate(p *float64) string {
	if p == nil {
		return "unknown"
	}
	v := *p
	if v > 0 && v < 1 {
		v = min(max(v, 0.001), 0.999)
	}
	return strconv.FormatFloat(v, 'f', 3, 64)
}

func interval(i gate.Interval) string { return fmt.Sprintf("%.2f-%.2f", i.Low, i.High) }

func latency(ms float64) string {
	d := time.Duration(ms * float64(time.Millisecond))
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return fmt.Sprintf("%.0fms", ms)
}

func cost(v *float64) string {
	if v == nil {
		return "unknown"
	}
	return rounded(*v)
}

// rounded keeps three significant digits, and all of those before the point.
func rounded(v float64) string {
	if v < 100 {
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', 0, 64)
}
