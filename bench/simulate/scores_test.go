package main

import (
	"testing"

	"evalgate/gate"
	"evalgate/internal/slowtest"
)

func TestAFallOfATenthInFiftyScoresIsCaught(t *testing.T) {
	slowtest.Mark(t)
	b := &bench{seed: 1, suites: 100}
	draws := b.scoreDraws(50, gate.Paired, bell)
	caught := mean(draws, func(d scoreDraw) float64 { return regression(d.all) })
	alarms := mean(draws, func(d scoreDraw) float64 { return blocked(d.unchanged) + regression(d.provider) })
	if caught < 0.95 || alarms > falseAlarmRate {
		t.Errorf("caught in %s of runs, with false alarms in %s; want 95%% and 5%%", percent(caught), percent(alarms))
	}
}
