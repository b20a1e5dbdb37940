package gate

import (
	"slices"

	"evalgate/schema"
)

// An agent could hide each failure by calling it an error, or gain by the second chance
// of a trial that is remade. So a run with such excuses is read a second time, strictly, with
// those trials as failures on both sides. Excuses that are no commoner than in the baseline then show nothing.

func excused(s schema.Sample) bool { return s.Declared || s.Remade }

func anyExcused(attempts []schema.Sample) bool { return slices.ContainsFunc(attempts, excused) }

func (r *reading) anyExcused() bool {
	return slices.ContainsFunc(r.tasks, func(j *judged) bool { return anyExcused(j.attempts) })
}

// unexcused returns an attempt as the strict reading takes it. s may be nil.
func unexcused(s *schema.Sample) *schema.Sample {
	if s == nil || !excused(*s) {
		return s
	}
	failed := *s
	failed.Passed, failed.Error, failed.Score = false, false, nil
	return &failed
}

// withErrorsFailed returns a baseline in which excused attempts are failed trials.
func withErrorsFailed(baseline *schema.Report) *schema.Report {
	strict := *baseline
	strict.Tasks = slices.Clone(baseline.Tasks)
	for i := range strict.Tasks {
		t := &strict.Tasks[i]
		if !anyExcused(t.Attempts()) {
			continue
		}
		attempts := slices.Clone(t.Attempts())
		for k := range attempts {
			attempts[k] = *unexcused(&attempts[k])
		}
		t.Record(attempts, len(attempts)-len(t.Reruns))
		t.TopUp = 0
	}
	return &strict
}

// usualErrors reports whether the run's excuses are plausibly no commoner than the baseline's.
func (r *reading) usualErrors() bool {
	var before, now Tally // an attempt passes if it has no excuse
	for _, j := range r.tasks {
		for _, s := range j.recorded.Attempts() {
			before = before.after(!excused(s))
		}
		for _, s := range j.attempts {
			now = now.after(!excused(s))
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
