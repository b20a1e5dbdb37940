package baseref

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"evalgate/internal/text"
	"evalgate/schema"
)

func (r *review) checkGate() {
	was, now := r.Suite.Gate, r.now.Gate
	r.checkLimits("", "gate", schema.TaskLimits{Limits: was.Limits}, schema.TaskLimits{Limits: now.Limits})
	tags := slices.Sorted(maps.Keys(was.Tags))
	for _, tag := range append(tags, missingFrom(tags, slices.Sorted(maps.Keys(now.Tags)))...) {
		r.checkLimits("", fmt.Sprintf("gate.tags.%q", tag), was.Tags[tag], now.Tags[tag])
	}
	if now.FalseAlarmRate < was.FalseAlarmRate {
		r.loosened("", "gate.false_alarm_rate", "was lowered from %v to %v, so a regression needs more proof",
			was.FalseAlarmRate, now.FalseAlarmRate)
	}
	if now.Scope != was.Scope && now.Scope == schema.SuiteScope {
		r.loosened("", "gate.scope", "was changed to %q, so no task has a test of its own", now.Scope)
	}
	if was.Control && !now.Control {
		r.loosened("", "gate.control", "was turned off")
	}
	if now.AllowStale && !was.AllowStale {
		r.loosened("", "gate.allow_stale", "was turned on")
	}
	if now.MinMutationScore < was.MinMutationScore {
		r.loosened("", "gate.min_mutation_score", "was lowered from %v to %v", was.MinMutationScore, now.MinMutationScore)
	}
	if dropped := missingFrom(now.Probes, was.Probes); dropped != nil {
		r.loosened("", "gate.probes", "dropped %s", text.Some(dropped))
	}
	if now.Baseline.String() != was.Baseline.String() {
		r.loosened("", "gate.baseline", "was changed from %q to %q", was.Baseline, now.Baseline)
	}
}

// slack returns how much each limit allows: more is looser, and none is infinite.
func slack(l schema.TaskLimits) map[string]float64 {
	unless := func(set bool, v float64) float64 {
		if set {
			return v
		}
		return math.Inf(1)
	}
	positive := func(v float64) float64 { return unless(v > 0, v) }
	optional := func(v *float64) float64 {
		if v == nil {
			return math.Inf(1)
		}
		return *v
	}
	return map[string]float64{
		"must_pass": unless(l.MustPass, 0), "block_suspect": unless(l.BlockSuspect, 0), "min_score": -l.MinScore,
		"min_pass_rate": -l.MinPassRate, "max_drop": optional(l.MaxDrop), "detect_drop": positive(l.DetectDrop),
		"max_mean_cost": optional(l.MaxMeanCost), "max_mean_cost_ratio": positive(l.MaxMeanCostRatio),
		"max_mean_latency": positive(l.MaxMeanLatency.Seconds()), "max_mean_latency_ratio": positive(l.MaxMeanLatencyRatio),
		"max_p95_latency": positive(l.MaxP95Latency.Seconds()), "max_p95_latency_ratio": positive(l.MaxP95LatencyRatio),
	}
}

func (r *review) checkLimits(taskID, scope string, was, now schema.TaskLimits) {
	before, after := slack(was), slack(now)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] > before[name] {
			r.loosened(taskID, scope+"."+name, "was loosened or dropped")
		}
	}
	// A task's own detect_drop wins over its tags', so a new one can be the looser.
	if taskID != "" && was.DetectDrop == 0 && now.DetectDrop > 0 && slices.ContainsFunc(r.now.Task(taskID).Tags, func(tag string) bool {
		inherited := r.Suite.Gate.Tags[tag].DetectDrop
		return inherited > 0 && inherited < now.DetectDrop
	}) {
		r.loosened(taskID, scope+".detect_drop", "is looser than that of its tag")
	}
	if was.Quarantine == "" && now.Quarantine != "" {
		r.loosened(taskID, scope+".quarantine", "was added: %s", now.Quarantine)
	}
}

// checkPrices allows for a model with no price being charged as the candidate's
// own. So under a limit on cost, any price that comes or goes can lower it.
func (r *review) checkPrices() {
	was, now := r.Suite.Prices, r.now.Prices
	limited := slices.ContainsFunc(r.Suite.Gate.AllLimits(), func(l schema.Limits) bool {
		return l.MaxMeanCost != nil || l.MaxMeanCostRatio > 0
	})
	models := slices.Sorted(maps.Keys(was))
	for _, model := range append(models, missingFrom(models, slices.Sorted(maps.Keys(now)))...) {
		before, had := was[model]
		after, has := now[model]
		switch {
		case had && has && after.Undercuts(before):
			r.loosened("", fmt.Sprintf("prices.%q", model), "was lowered")
		case had != has && limited:
			r.loosened("", fmt.Sprintf("prices.%q", model), "was added or dropped, and the gate limits cost")
		}
	}
}

// hasRatios reports whether any limit is measured against the baseline's cost or latency.
func hasRatios(g schema.Gate) bool {
	return slices.ContainsFunc(g.AllLimits(), func(l schema.Limits) bool {
		return l.MaxMeanCostRatio+l.MaxMeanLatencyRatio+l.MaxP95LatencyRatio > 0
	})
}
