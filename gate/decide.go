package gate

import (
	"slices"

	"evalgate/schema"
)

// notable is the uncorrected p-value at which a difference is shown as
// suspect or improved. Neither blocks unless the suite asks.
const notable = 0.05

// A judged task is a guard with the current run's trials.
type judged struct {
	*guard
	result   *schema.TaskResult
	attempts []schema.Sample
	seen     outcomes
	status   Status
}

func (j *judged) complete() bool { return len(j.seen) >= j.Planned }

// A reading is the whole decision under one way of counting errors.
type reading struct {
	*Gate
	current  *schema.Report
	tasks    []*judged
	findings []Finding
	remarks  []Finding
	change   *Change
}

// Decide judges a run that was driven by More.
func (g *Gate) Decide(current *schema.Report) *Decision { return g.decide(current, true) }

// Compare judges a stored report, whose tasks cannot be rerun.
func Compare(rules schema.Gate, old, current *schema.Report) *Decision {
	return New(rules, old, ReportTasks(current)).decide(current, false)
}

func (g *Gate) decide(current *schema.Report, rerunnable bool) *Decision {
	d := g.Preflight()
	r := g.read(current, rerunnable, false)
	if slices.ContainsFunc(r.tasks, func(j *judged) bool { return anyDeclared(j.result.Errored) }) {
		r.doubt(g.read(current, rerunnable, true))
	}
	d.Add(r.findings...)
	d.Report, d.Change, d.TagChanges = current, r.change, r.tagChanges()
	d.Remarks = r.remarks
	d.Manifest = r.reckon()
	d.Differences = differences(g.baseline.Metadata, current.Metadata)
	d.TrialsRun, d.TrialsReused = current.Spent()
	for _, j := range r.tasks {
		d.Tasks = append(d.Tasks, j.verdict())
	}
	d.Conclude()
	return d
}

func (g *Gate) read(current *schema.Report, rerunnable, strict bool) *reading {
	r := &reading{Gate: g, current: current}
	for _, guard := range g.guards {
		j := &judged{guard: guard, result: current.Task(guard.ID)}
		if j.result == nil {
			j.result = &schema.TaskResult{TaskID: guard.ID}
		}
		j.attempts = j.result.Attempts()
		j.seen = evidence(j.attempts, strict)
		j.status = j.judge(rerunnable && guard.quarantine == "")
		r.tasks = append(r.tasks, j)
		r.explain(j)
	}
	if current.Incomplete != "" {
		r.add(Inconclusive, CutShort, Facts{Reason: current.Incomplete})
	}
	if len(r.blocking()) == 0 && len(r.tasks) > 0 {
		r.add(Inconclusive, AllQuarantined, Facts{})
	}
	r.testSuite(rerunnable)
	r.checkLimits()
	return r
}

// add records a finding about the whole run.
func (r *reading) add(verdict Verdict, code Code, facts Facts) {
	r.findings = append(r.findings, Finding{Verdict: verdict, Code: code, Facts: facts})
}

// blocking returns the tasks that are not quarantined.
func (r *reading) blocking() []*judged {
	return slices.DeleteFunc(slices.Clone(r.tasks), func(j *judged) bool { return j.quarantine != "" })
}

func (j *judged) judge(rerunnable bool) Status {
	base, current := j.test.base, j.seen.all()
	unsettled := j.test.more(j.seen) > 0
	switch {
	case j.test.proven(j.seen):
		return Regressed
	case !j.complete(), unsettled && rerunnable, j.collapsed(), unsettled && j.test.drop > 0:
		return Undecided
	case base.below(current) && fisher(current, base) <= notable:
		return Improved
	case !j.guarded():
		return Unguarded
	case current.below(base) && (unsettled || fisher(base, current) <= notable):
		return Suspect
	}
	return Held
}

// collapsed reports whether the task has failed every trial, although it is
// guarded or passed every one in the baseline.
func (j *judged) collapsed() bool {
	return len(j.seen) > 0 && j.seen.all().Passes == 0 && (j.guarded() || j.test.base.failures() == 0 && j.test.base.Trials > 0)
}

func (j *judged) verdict() TaskVerdict {
	v := TaskVerdict{
		TaskID: j.ID, Status: j.status, Baseline: j.test.base, Current: Count(j.attempts),
		Errors: len(j.result.Errored), Quarantine: j.quarantine,
	}
	v.PValue = fisher(v.Baseline, v.Current)
	if j.status == Undecided && j.collapsed() {
		v.TrialsNeeded = j.test.collapseTrials()
	}
	return v
}

// explain records the finding, if any, that a task's status amounts to.
func (r *reading) explain(j *judged) {
	if j.quarantine != "" || j.status != Regressed && j.status != Undecided {
		return
	}
	f := j.finding(Inconclusive, TooFewTrials)
	switch {
	case j.status == Regressed:
		f.Verdict, f.Code = Regression, TaskRegressed
		f.Facts.PValue = fisher(f.Facts.Baseline, f.Facts.Current)
	case j.collapsed() && j.test.collapseTrials() > 0:
		f.Code = CollapseUnproven
		f.Facts.Needed = j.test.collapseTrials()
	case len(j.result.Errored) > 0:
		last := j.result.Errored[len(j.result.Errored)-1]
		f.Code = TooManyErrors
		f.Facts.Errors = len(j.result.Errored)
		f.Detail, f.Trial = last.Detail, &last.Index
	case r.current.Incomplete != "":
		return // one finding says so for the whole run
	}
	r.findings = append(r.findings, f)
}

// finding returns a finding about the task that points at its first failure.
func (j *judged) finding(verdict Verdict, code Code) Finding {
	f := Finding{Verdict: verdict, Code: code, TaskID: j.ID, Facts: Facts{Baseline: j.test.base, Current: j.seen.all()}}
	if i := slices.IndexFunc(j.attempts, func(s schema.Sample) bool { return !s.Passed && !s.Error }); i >= 0 {
		f.Detail, f.Trial = j.attempts[i].Detail, &j.attempts[i].Index
	}
	return f
}

// doubt makes the reading inconclusive where strict, which counts declared
// errors as failures, would not pass. Otherwise an agent could hide each
// failure by calling it an error.
func (r *reading) doubt(strict *reading) {
	known := map[string]bool{}
	for _, f := range r.findings {
		known[f.TaskID] = true
	}
	for _, f := range strict.findings {
		if !known[f.TaskID] {
			f.Verdict = Inconclusive
			f.Facts.IfErrorsFail = true
			f.Next = Next{Action: RerunGate}
			r.findings = append(r.findings, f)
		}
	}
	for i, j := range r.tasks {
		if s := strict.tasks[i].status; j.status != Regressed && (s == Regressed || s == Undecided) {
			j.status = Undecided
		}
	}
}
