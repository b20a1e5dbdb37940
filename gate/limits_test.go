package gate

import (
	"strings"
	"testing"
	"time"

	"evalgate/schema"
)

// eachScope runs check with the limits on the suite, on a tag and on a task.
func eachScope(t *testing.T, limits schema.Limits, check func(t *testing.T, rules schema.Gate, tasks []Task)) {
	t.Helper()
	tasks := newTasks(1, 3)
	tasks[0].Tags = []string{"core"}
	suite, tag := defaults, defaults
	suite.Limits, tag.Tags = limits, map[string]schema.TaskLimits{"core": {Limits: limits}}
	for name, rules := range map[string]schema.Gate{"suite": suite, "tag": tag, "task": onFirstTask(schema.TaskLimits{Limits: limits})} {
		t.Run(name, func(t *testing.T) { check(t, rules, tasks) })
	}
}

func TestLimitsOnRates(t *testing.T) {
	for _, c := range []struct {
		name    string
		limits  schema.Limits
		trials  script
		verdict Verdict
		message string
	}{
		{"must_pass met", schema.Limits{MustPass: true}, "PPP", Pass, ""},
		{"must_pass", schema.Limits{MustPass: true}, "PFP", Regression, "must_pass: passed only 2/3"},
		{"must_pass dodged", schema.Limits{MustPass: true}, "PDPP", Inconclusive, "must_pass"},
		{"min_pass_rate met exactly", schema.Limits{MinPassRate: 2.0 / 3}, "PFP", Pass, ""},
		{"min_pass_rate", schema.Limits{MinPassRate: 0.7}, "PFP", Regression, "min_pass_rate: pass@1 is 0.667"},
		{"max_drop met", schema.Limits{MaxDrop: new(0.34)}, "PFP", Pass, ""},
		{"max_drop", schema.Limits{MaxDrop: new(0.3)}, "PFP", Regression, "max_drop"},
		{"max_drop of 0 met", schema.Limits{MaxDrop: new(0.0)}, "PPP", Pass, ""},
		{"max_drop of 0", schema.Limits{MaxDrop: new(0.0)}, "PFP", Regression, "max_drop"},
		{"suspect", schema.Limits{}, "PFP", Pass, ""},
		{"block_suspect", schema.Limits{BlockSuspect: true}, "PFP", Regression, "block_suspect"},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachScope(t, c.limits, func(t *testing.T, rules schema.Gate, tasks []Task) {
				expect(t, Compare(rules, record(rules, tasks, "P"), stored(tasks, c.trials)), c.verdict, c.message)
			})
		})
	}
}

// spend gives the first task's samples these costs and latencies, in turn.
func spend(r *schema.Report, values ...float64) *schema.Report {
	for i := 0; i < len(r.Tasks[0].Samples) && len(values) > 0; i++ {
		s := &r.Tasks[0].Samples[i]
		s.Cost, s.LatencyMS = &values[i%len(values)], values[i%len(values)]
	}
	return r
}

func TestLimitsOnCostAndLatency(t *testing.T) {
	type values = []float64
	ms := func(n time.Duration) schema.Duration { return schema.Duration{Duration: n * time.Millisecond} }
	steady := values{10, 11, 9}
	for _, c := range []struct {
		name          string
		limits        schema.Limits
		before, after values
		verdict       Verdict
		message       string
	}{
		{"cost met", schema.Limits{MaxMeanCost: new(10.0)}, nil, steady, Pass, ""},
		{"cost", schema.Limits{MaxMeanCost: new(9.0)}, nil, steady, Regression, "max_mean_cost: 10 is over the limit of 9"},
		{"cost unknown", schema.Limits{MaxMeanCost: new(9.0)}, steady, nil, Inconclusive, "unknown"},
		{"mean latency met", schema.Limits{MaxMeanLatency: ms(10)}, nil, steady, Pass, ""},
		{"mean latency", schema.Limits{MaxMeanLatency: ms(9)}, nil, steady, Regression, "max_mean_latency: 10ms"},
		{"p95 latency", schema.Limits{MaxP95Latency: ms(10)}, nil, steady, Regression, "max_p95_latency: 11ms"},
		{"cost ratio met", schema.Limits{MaxMeanCostRatio: 1.5}, steady, values{14}, Pass, ""},
		{"cost ratio", schema.Limits{MaxMeanCostRatio: 1.5}, steady, values{20}, Regression, "max_mean_cost_ratio"},
		{"cost ratio within noise", schema.Limits{MaxMeanCostRatio: 1.5}, values{1, 1, 1, 30}, values{30, 1, 30}, Pass, "noise can explain"},
		{"cost ratio with no baseline cost", schema.Limits{MaxMeanCostRatio: 1.5}, nil, steady, Inconclusive, "baseline's cost is unknown"},
		{"mean latency ratio", schema.Limits{MaxMeanLatencyRatio: 1.5}, steady, values{20}, Regression, "max_mean_latency_ratio"},
		{"p95 latency ratio", schema.Limits{MaxP95LatencyRatio: 1.5}, steady, values{20, 21, 22}, Regression, "max_p95_latency_ratio"},
		{"ratios on too few trials", schema.Limits{MaxMeanCostRatio: 1.5, MaxMeanLatencyRatio: 1.5}, steady, values{20}, Inconclusive, "raise trials"},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachScope(t, c.limits, func(t *testing.T, rules schema.Gate, tasks []Task) {
				expect(t, Compare(rules, spend(record(rules, tasks, "P"), c.before...), spend(stored(tasks, "PPP"), c.after...)), c.verdict, c.message)
			})
		})
	}
}

func TestLatencyRatioIsSkippedAcrossPlatforms(t *testing.T) {
	eachScope(t, schema.Limits{MaxMeanLatencyRatio: 1.5}, func(t *testing.T, rules schema.Gate, tasks []Task) {
		current := spend(stored(tasks, "PPP"), 1000)
		current.Metadata.Platform = "darwin/arm64"
		expect(t, Compare(rules, record(rules, tasks, "P"), current), Pass, "was skipped")
	})
}

func TestLimitsKeepToTheirScope(t *testing.T) {
	rules, tasks := onFirstTask(schema.TaskLimits{Limits: schema.Limits{MustPass: true}}), newTasks(2, 3)
	tasks[0].Tags = []string{"core"}
	rules.Tags = map[string]schema.TaskLimits{"core": {Limits: schema.Limits{MinPassRate: 1}}}
	expect(t, Compare(rules, record(rules, tasks, "P"), stored(tasks, "PPP", "PFP")), Pass, "")
}

func TestQuarantineIsShownAndNeverBlocks(t *testing.T) {
	rules, tasks := onFirstTask(schema.TaskLimits{Quarantine: "upstream outage"}), newTasks(3, 3)
	rules.MustPass, rules.MinPassRate = true, 1
	g := New(rules, record(rules, tasks, "P"), tasks)
	for _, s := range []script{"F", "DP", "E"} {
		d := g.Decide(play(g, tasks, s, "P"))
		expect(t, d, Pass, "")
		if got := d.Tasks[0]; got.Quarantine != "upstream outage" || got.Current.Trials > 3 {
			t.Errorf("%s: the task is %+v; want its reason and no reruns", s, got)
		}
	}
	if g.Proven(taskID(0), script(strings.Repeat("F", 40)).once()) {
		t.Error("a quarantined task would end a run early")
	}
	expect(t, Compare(rules, record(rules, tasks[:1], "P"), stored(tasks[:1], "PPP")), Inconclusive, "every task is quarantined")
}
