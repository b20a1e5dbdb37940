package gate

import (
	"fmt"
	"maps"
	"slices"

	"evalgate/schema"
)

// tolerance keeps a figure that equals its limit from breaking it by rounding.
const tolerance = 1e-9

// A scope is a group of tasks with the limits on it.
type scope struct {
	schema.Limits
	name   string // the path of the limits in the suite's CUE
	taskID string // set for the limits on one task
	tasks  []*judged
}

func (r *reading) scopes() []scope {
	scopes := []scope{{Limits: r.rules.Limits, name: "gate", tasks: r.blocking()}}
	if len(r.rules.Tags) > 0 {
		byTag := r.byTag()
		for _, tag := range slices.Sorted(maps.Keys(r.rules.Tags)) {
			scopes = append(scopes, scope{Limits: r.rules.Tags[tag].Limits, name: fmt.Sprintf("gate.tags.%q", tag), tasks: byTag[tag]})
		}
	}
	for _, j := range scopes[0].tasks {
		if limits, ok := r.rules.Tasks[j.ID]; ok {
			scopes = append(scopes, scope{limits.Limits, fmt.Sprintf("gate.tasks.%q", j.ID), j.ID, []*judged{j}})
		}
	}
	return scopes
}

// shares returns the allowed chance of a false alarm for the suite-level test
// and for each limit on a ratio.
func (g *Gate) shares() (suite, ratio float64) {
	rest, ratios := g.rules.FalseAlarmRate*(1-taskPart), 0
	for _, limits := range g.rules.AllLimits() {
		for _, m := range (scope{Limits: limits}).measures() {
			if m.maxRatio > 0 {
				ratios++
			}
		}
	}
	if ratios == 0 {
		return rest, 0
	}
	return rest / 2, rest / 2 / float64(ratios)
}

func (r *reading) checkLimits() {
	_, ratioShare := r.shares()
	for _, s := range r.scopes() {
		for _, j := range s.tasks {
			r.checkTask(s, j)
		}
		s.tasks = established(s.tasks)
		// With trials missing the run is inconclusive already.
		if change := changeOf(s.tasks); change != nil {
			r.checkRates(s, *change)
			for _, m := range s.measures() {
				r.checkMeasure(s, m, ratioShare)
			}
		}
	}
}

func (r *reading) checkTask(s scope, j *judged) {
	current := j.seen.all()
	if s.MustPass && current.failures() > 0 {
		r.findings = append(r.findings, s.broken("must_pass", j.finding(Regression, fmt.Sprintf("passed only %v", current))))
	}
	if s.BlockSuspect && j.status == Suspect {
		r.findings = append(r.findings, s.broken("block_suspect",
			j.finding(Regression, fmt.Sprintf("passed %v, against %v in the baseline", current, j.test.base))))
	}
}

func (r *reading) checkRates(s scope, c Change) {
	if c.Current < s.MinPassRate-tolerance {
		r.report(s, Regression, "min_pass_rate", "pass@1 is %.3f, under the limit of %v", c.Current, s.MinPassRate)
	}
	if s.MaxDrop != nil && -c.Delta > *s.MaxDrop+tolerance {
		r.report(s, Regression, "max_drop", "pass@1 fell from %.3f to %.3f, by more than the limit of %v",
			c.Baseline, c.Current, *s.MaxDrop)
	}
}

// broken makes f a finding about one of the scope's limits.
func (s scope) broken(limit string, f Finding) Finding {
	f.Code, f.Limit = LimitBroken, s.name+"."+limit
	f.Message = f.Limit + ": " + f.Message
	return f
}

// report records a finding about a limit.
func (r *reading) report(s scope, verdict Verdict, limit, format string, args ...any) {
	f := Finding{Verdict: verdict, TaskID: s.taskID, Message: fmt.Sprintf(format, args...)}
	r.findings = append(r.findings, s.broken(limit, f))
}
