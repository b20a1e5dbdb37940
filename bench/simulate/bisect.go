package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"evalgate/gate"
	"evalgate/internal/blame"
)

// A bisection is how one search of commits, and then of files, went.
type bisection struct{ commitRight, commitTrials, fileRight, fileTrials, sureAndWrong float64 }

// bisections simulates searches for one file of one commit. If the two rates are equal, none is at fault.
func (b *bench) bisections(commits, files int, before, after float64) []bisection {
	return repeat(b.seed, b.suites, func(random *rand.Rand) (r bisection) {
		baseline := gate.Tally{Trials: baselineTrials}
		for range baselineTrials {
			baseline.Passes += int(indicator(random.Float64() < before))
		}
		dice := func(culprit int, trials *float64) blame.Try {
			return func(v blame.Version) (bool, error) {
				*trials++
				return random.Float64() < map[bool]float64{false: before, true: after}[v[culprit]], nil
			}
		}
		commit, file := random.IntN(commits), random.IntN(files)
		found, _ := blame.InSequence(commits, baseline, dice(commit, &r.commitTrials)) // dice never err
		right := slices.Equal(found[0].Changes, []int{commit})
		if before == after {
			right = found[0].Changes == nil
		}
		r.commitRight, r.sureAndWrong = indicator(right), indicator(!right && found[0].Confidence >= blame.Sure)
		if right && before != after {
			found, _ = blame.InAnyOrder(files, baseline, found[0].Evidence, dice(file, &r.fileTrials))
			r.fileRight = indicator(slices.Equal(found[0].Changes, []int{file}))
		}
		return r
	})
}

// bisect prints how often a bisection is right, and at what cost. Files are sought only where the commit was right.
func (b *bench) bisect() {
	b.table(fmt.Sprintf("Bisection, %d searches a row", b.suites),
		"Commits", "Files", "Pass rate", "Right commit", "Sure and wrong", "Trials", "Right file", "More trials")
	for _, row := range []struct {
		commits, files int
		before, after  float64
	}{{16, 8, 0.95, 0.2}, {16, 8, 1, 0}, {100, 30, 0.95, 0.2}, {16, 8, 0.95, 0.5}, {16, 8, 0.6, 0}, {16, 8, 0.95, 0.95}} {
		all := b.bisections(row.commits, row.files, row.before, row.after)
		right := mean(all, func(r bisection) float64 { return r.commitRight })
		cells := []any{
			row.commits, row.files, fmt.Sprintf("%v to %v", row.before, row.after), percent(right),
			percent(mean(all, func(r bisection) float64 { return r.sureAndWrong })),
			fmt.Sprintf("%.1f", mean(all, func(r bisection) float64 { return r.commitTrials })), "", "",
		}
		if row.before != row.after {
			cells[6] = percent(mean(all, func(r bisection) float64 { return r.fileRight }) / right)
			cells[7] = fmt.Sprintf("%.1f", mean(all, func(r bisection) float64 { return r.fileTrials })/right)
		}
		b.row(cells...)
	}
}
