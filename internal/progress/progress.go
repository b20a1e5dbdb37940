// Package progress tells the user what a run is doing: with a bar on a
// terminal, and in plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"evalgate/internal/text"
)

// lineEvery is the least time between two plain progress lines.
const lineEvery = 10 * time.Second

// IsTerminal reports whether w is a terminal that can redraw itself.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// A Reporter writes progress to one stream.
type Reporter struct{ Out io.Writer }

// Noticef prints one line.
func (r Reporter) Noticef(format string, args ...any) {
	fmt.Fprintln(r.Out, text.Line(fmt.Sprintf(format, args...)))
}

// A Phase is a series of trials whose number may grow as it goes.
type Phase struct {
	Reporter
	name                       string
	live                       bool
	bar                        *progressbar.ProgressBar
	start, lastLine            time.Time
	total, done, failed, erred int

	// AtOnce is how many trials may run together.
	AtOnce int
	first  int // trials of the first plan

	work, worked float64 // as Expect and Worked were told
}

// Begin starts a phase.
func (r Reporter) Begin(name string) *Phase {
	now := time.Now()
	return &Phase{Reporter: r, name: name, live: IsTerminal(r.Out) && os.Getenv("CI") == "", start: now, lastLine: now}
}

// Plan adds n trials, or takes some away.
func (p *Phase) Plan(n int) {
	if p.total == 0 || n < 0 {
		p.first += n
	}
	p.total += n
	if p.live {
		p.draw()
	}
}

// Expect adds to the work that is planned, or takes some away. Where trials differ in
// length, that says more of the time left than their number does. The unit is the caller's.
func (p *Phase) Expect(work float64) { p.work += work }

// Worked notes that some of that work is done.
func (p *Phase) Worked(work float64) { p.worked += work }

// draw brings the bar up to date. Only End fills it, since a full bar clears
// itself for good and reruns may still be planned. It is not throttled: a
// skipped frame would stay stale for the length of a trial.
func (p *Phase) draw() {
	if p.done >= p.total {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(p.total,
			progressbar.OptionSetWriter(p.Out), progressbar.OptionSetDescription(p.name), progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetWidth(24),
			progressbar.OptionClearOnFinish())
	}
	if p.bar.GetMax() != p.total {
		p.bar.ChangeMax(p.total)
	}
	p.bar.Describe(p.name + p.trouble() + p.left())
	_ = p.bar.Set(p.done)
}

// Step counts one finished trial.
func (p *Phase) Step(failed, erred bool) {
	p.done++
	if erred {
		p.erred++
	} else if failed {
		p.failed++
	}
	if p.live {
		p.draw()
	} else if time.Since(p.lastLine) >= lineEvery && p.done < p.total {
		p.lastLine = time.Now()
		p.Noticef("%s: %d of %d%s%s", p.name, p.done, p.total, p.trouble(), p.left())
	}
}

// left estimates the time to the end, where the rate so far can tell. It cannot before as many
// trials have ended as run at once, nor in reruns, which come few at a time and may call for more.
func (p *Phase) left() string {
	switch {
	case p.done >= p.first:
		return ", more may follow"
	case p.done < max(p.AtOnce, 1):
		return ""
	}
	all, done := float64(p.total), float64(p.done)
	if p.worked > 0 {
		all, done = p.work, p.worked
	}
	others := min(max(p.AtOnce, 1), p.total-p.done) - 1
	underWay := min(float64(others)*done/float64(p.done), all-done) // and half done, on average
	done += underWay / 2
	left := time.Duration(float64(time.Since(p.start)) * (all - done) / done)
	return fmt.Sprintf(", about %v left", left.Round(time.Second))
}

func (p *Phase) trouble() (s string) {
	if p.failed > 0 {
		s = fmt.Sprintf(", %d failed", p.failed)
	}
	if p.erred > 0 {
		s += fmt.Sprintf(", %d erred", p.erred)
	}
	return s
}

// End closes the phase with a summary line.
func (p *Phase) End() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
	if p.done > 0 {
		p.Noticef("%s: %d in %v%s", p.name, p.done, time.Since(p.start).Round(10*time.Millisecond), p.trouble())
	}
}
