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
	tag    string // set for the limits on a tag
	tasks  []*judged
}

func (r *reading) scopes() []scope {
	scopes := []scope{{Limits: r.rules.Limits, name: "gate", tasks: r.blocking()}}
	if len(r.rules.Tags) > 0 {
		byTag := r.byTag()
		for _, tag := range slices.Sorted(maps.Keys(r.rules.Tags)) {
			name := fmt.Sprintf("gate.tags.%q", tag)
			scopes = append(scopes, scope{Limits: r.rules.Tags[tag].Limits, name: name, tag: tag, tasks: byTag[tag]})
		}
	}
	for _, j := range scopes[0].tasks {
		if limits, ok := r.rules.Tasks[j.ID]; ok {
			name := fmt.Sprintf("gate.tasks.%q", j.ID)
			scopes = append(scopes, scope{Limits: limits.Limits, name: name, taskID: j.ID, tasks: []*judged{j}})
		}
	}
	return scopes
}

func (r *reading) checkLimits() {
	for _, s := range r.scopes() {
		for _, j := range s.tasks {
			r.checkTask(s, j)
		}
		if r.cut(s) {
			if len(s.tasks) > 0 && s.limitsFigures() {
				r.remarks = append(r.remarks, Finding{Code: LimitsSkipped, Facts: Facts{Name: s.name}})
			}
			continue
		}
		s.tasks = established(s.tasks)
		// With trials missing the run is inconclusive already.
		if change := changeOf(s.tasks); change != nil {
			r.checkRates(s, *change)
			for _, m := range s.measures() {
				r.checkMeasure(s, m, r.ratioShare)
			}
		}
	}
}

func (r *reading) checkTask(s scope, j *judged) {
	if s.MustPass && j.seen.all().failures() > 0 {
		r.findings = append(r.findings, s.about("must_pass", j.finding(Regression, NotAllPassed)))
	}
	if s.BlockSuspect && j.status == Suspect {
		f := j.finding(Regression, SuspectBlocked)
		if !f.Facts.Current.below(f.Facts.Baseline) {
			f = j.aboutScores(f, j.meanScores())
		}
		r.findings = append(r.findings, s.about("block_suspect", f))
	}
}

func (r *reading) checkRates(s scope, c Change) {
	if c.Current < s.MinPassRate-tolerance {
		r.report(s, "min_pass_rate", Regression, RateUnderLimit, Facts{Value: c.Current, Bound: s.MinPassRate})
	}
	if s.MinScore > 0 {
		r.checkScore(s)
	}
	if s.MaxDrop != nil && -c.Delta > *s.MaxDrop+tolerance {
		r.report(s, "max_drop", Regression, DropOverLimit, Facts{Before: c.Baseline, Value: c.Current, Bound: *s.MaxDrop})
	}
}

// about makes f a finding about one of the scope's limits.
func (s scope) about(limit string, f Finding) Finding {
	f.Limit = s.name + "." + limit
	return f
}

// report records a finding about a limit.
func (r *reading) report(s scope, limit string, verdict Verdict, code Code, facts Facts) {
	r.findings = append(r.findings, s.about(limit, Finding{Verdict: verdict, Code: code, TaskID: s.taskID, Facts: facts}))
}

// remark records something about a limit that does not block.
func (r *reading) remark(s scope, limit string, code Code, facts Facts) {
	r.remarks = append(r.remarks, s.about(limit, Finding{Code: code, Facts: facts}))
}
