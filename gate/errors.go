package gate

import (
	"slices"

	"evalgate/schema"
)

// An agent could hide each failure by calling it an error. So a run with errors
// that it declared is read a second time, strictly, with those as failures on
// both sides. Errors that are no commoner than in the baseline then show nothing.

func anyDeclared(attempts []schema.Sample) bool {
	return slices.ContainsFunc(attempts, func(s schema.Sample) bool { return s.Declared })
}

func (r *reading) anyDeclared() bool {
	return slices.ContainsFunc(r.tasks, func(j *judged) bool { return anyDeclared(j.result.Errored) })
}

// withErrorsFailed returns a baseline in which declared errors are failed trials.
func withErrorsFailed(baseline *schema.Report) *schema.Report {
	strict := *baseline
	strict.Tasks = slices.Clone(baseline.Tasks)
	for i := range strict.Tasks {
		t := &strict.Tasks[i]
		if !anyDeclared(t.Errored) {
			continue
		}
		attempts := slices.Clone(t.Attempts())
		for k := range attempts {
			attempts[k].Error = attempts[k].Error && !attempts[k].Declared
		}
		t.Record(attempts, len(attempts)-len(t.Reruns))
		t.TopUp = 0
	}
	return &strict
}

// usualErrors reports whether the run's declared errors are plausibly no commoner than the baseline's.
func (r *reading) usualErrors() bool {
	var before, now Tally // an attempt passes if it is no declared error
	for _, j := range r.tasks {
		for _, s := range j.recorded.Attempts() {
			before = before.after(!s.Declared)
		}
		for _, s := range j.attempts {
			now = now.after(!s.Declared)
		}
	}
	return before.failures() > 0 && fisher(before, now) > notable
}

// doubt makes the reading inconclusive where strict would not pass. A limit on
// observed figures has no baseline to allow for errors, so usual ones do not break it.
func (r *reading) doubt(strict *reading) {
	known := map[string]bool{}
	for _, f := range r.findings {
		known[f.TaskID] = true
	}
	usual := r.usualErrors()
	for _, f := range strict.findings {
		if !known[f.TaskID] && (f.Limit == "" || !usual) {
			f.Verdict = Inconclusive
			f.Facts.IfErrorsFail = true
			f.Next = Next{Action: RerunGate}
			r.findings = append(r.findings, f)
		}
	}
	for i, j := range r.tasks {
		if s := strict.tasks[i].status; j.status != Regressed && j.status != Stale && (s == Regressed || s == Undecided) {
			j.status = Undecided
		}
	}
}
