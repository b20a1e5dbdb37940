package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const megabyte = 1_000_000

func (b *bench) header() {
	b.row("Figure", "Measured", "By CPU time", "Target", "Met")
	b.row("---", "--:", "--:", "---", "---")
}

func (b *bench) row(cells ...string) {
	if b.err == nil {
		_, b.err = fmt.Fprintf(b.out, "| %s |\n", strings.Join(cells, " | "))
	}
}

// took prints a time that has no target.
func (b *bench) took(figure string, u usage) {
	b.row(figure, duration(u.wall), duration(u.cpu), "", "")
}

// peaked prints a peak of memory that has no target.
func (b *bench) peaked(figure string, u usage) {
	b.row(figure, fmt.Sprintf("%d MB", u.peak/megabyte), "", "", "")
}

// compared prints a ratio that has no target.
func (b *bench) compared(figure string, u, base usage) {
	b.row(figure, ratio(u.wall, base.wall), ratio(u.cpu, base.cpu), "", "")
}

func (b *bench) tookUnder(figure string, u usage, limit time.Duration) {
	b.row(figure, duration(u.wall), duration(u.cpu), "under "+duration(limit), met(u.wall < limit))
}

func (b *bench) peakUnder(figure string, u usage, megabytes int64) {
	b.row(figure, fmt.Sprintf("%d MB", u.peak/megabyte), "", fmt.Sprintf("under %d MB", megabytes), met(u.peak < megabytes*megabyte))
}

func (b *bench) atMost(figure string, u, base usage, limit float64) {
	if u.wall <= 0 { // a difference of two times
		b.row(figure, "lost in the noise", "", fmt.Sprintf("at most %v×", limit), "")
		return
	}
	b.row(figure, ratio(u.wall, base.wall), ratio(u.cpu, base.cpu), fmt.Sprintf("at most %v×", limit), met(float64(u.wall) <= limit*float64(base.wall)))
}

func (b *bench) atLeast(figure string, u, base usage, limit float64) {
	b.row(figure, ratio(u.wall, base.wall), ratio(u.cpu, base.cpu), fmt.Sprintf("at least %v×", limit), met(float64(u.wall) >= limit*float64(base.wall)))
}

func met(ok bool) string {
	if ok {
		return "yes"
	}
	return "**no**"
}

// ratio is blank if there is nothing to divide by.
func ratio(d, base time.Duration) string {
	if base == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f×", float64(d)/float64(base))
}

// duration is blank for a time that was not measured.
func duration(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func count(n int) string { return humanize.Comma(int64(n)) }
