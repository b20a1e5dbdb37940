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
	course   course
	status   Status
}

func (j *judged) complete() bool { return len(j.seen) >= j.Planned }

// A mode says what can be asked of a run's trials.
type mode int

const (
	live     mode = iota // they followed the gate's plan, so a fall has been confirmed on fresh ones
	reviewed             // they are all that there will be, and a fall counts if it is proven
	compared             // likewise, and one that is likely but unproven is inconclusive
)

// A reading is the whole decision under one way of counting errors.
type reading struct {
	*Gate
	mode     mode
	current  *schema.Report
	tasks    []*judged
	findings []Finding
	remarks  []Finding
	change   *Change
	scores   *Scores
}

// Decide judges a run that followed the gate's plan.
func (g *Gate) Decide(current *schema.Report) *Decision { return g.decide(current, live) }

// Review judges trials that did not follow the plan, and finds the falls that they prove.
func (g *Gate) Review(current *schema.Report) *Decision { return g.decide(current, reviewed) }

// Compare judges a stored report, whose tasks cannot be rerun.
func Compare(rules schema.Gate, old, current *schema.Report) *Decision {
	return New(rules, old, ReportTasks(current)).decide(current, compared)
}

func (g *Gate) decide(current *schema.Report, m mode) *Decision {
	d := g.Preflight()
	r := g.read(current, m, false).conclude()
	if r.anyExcused() {
		r.doubt(g.strict().read(current, m, true).conclude())
	}
	d.Add(r.findings...)
	d.Report, d.Change, d.TagChanges = current, r.change, r.tagChanges()
	d.Scores = r.scores
	d.Behaviour = r.behaviour()
	d.Remarks = r.remarks
	d.Control = g.control
	d.Manifest = r.reckon()
	d.Scope = g.rules.Scope
	d.Differences = differences(g.baseline.Metadata, current.Metadata)
	d.TrialsRun, d.TrialsReused = current.Spent()
	for _, j := range r.tasks {
		d.Tasks = append(d.Tasks, j.verdict())
	}
	d.Conclude()
	return d
}

// read takes each task's test through its trials.
func (g *Gate) read(current *schema.Report, m mode, strict bool) *reading {
	r := &reading{Gate: g, mode: m, current: current}
	for _, guard := range g.guards {
		j := &judged{guard: guard, result: current.Task(guard.ID)}
		if j.result == nil {
			j.result = &schema.TaskResult{TaskID: guard.ID}
		}
		j.attempts = j.result.Attempts()
		j.seen = evidence(j.attempts, strict)
		j.course = guard.follow(j.seen)
		r.tasks = append(r.tasks, j)
	}
	return r
}

// conclude gives the reading its statuses and findings.
func (r *reading) conclude() *reading {
	var s *survey
	if r.mode == live {
		s = r.surveyed()
	}
	for _, j := range r.tasks {
		if r.mode != live {
			j.reviewScores()
		}
		j.status = j.judge(r.mode == live && j.quarantine == "")
		r.explain(j)
	}
	if r.current.Incomplete != "" {
		r.add(Inconclusive, CutShort, Facts{Reason: r.current.Incomplete})
	}
	if len(r.blocking()) == 0 && len(r.tasks) > 0 {
		r.add(Inconclusive, AllQuarantined, Facts{})
	}
	r.testSuite(s)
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
	unsettled := j.course.ending == unfinished
	switch {
	case j.course.ending == fell, !rerunnable && j.test.proven(j.seen):
		return Regressed
	case j.course.ending == bothFell:
		return Stale
	case !j.complete(), unsettled && rerunnable, j.collapsed(), unsettled && j.test.drop > 0:
		return Undecided
	case base.below(current) && fisher(current, base) <= notable:
		return Improved
	case j.testsScores() && j.allScores().lower(taskScores.least, notable):
		return Suspect
	case !j.guarded && (!j.testsScores() || !taskScores.seesCollapse([]*judged{j}, j.scoreShare)):
		return Unguarded
	case current.below(base) && (unsettled || fisher(base, current) <= notable):
		return Suspect
	}
	return Held
}

// collapsed reports whether the task has failed every trial, although it is
// guarded or passed every one in the baseline.
func (j *judged) collapsed() bool {
	flawless := !j.whole && j.test.base.Trials > 0 && j.test.base.failures() == 0
	return len(j.seen) > 0 && j.seen.all().Passes == 0 && (j.guarded || flawless)
}

func (j *judged) verdict() TaskVerdict {
	v := TaskVerdict{
		TaskID: j.ID, Status: j.status, Baseline: j.test.base, Current: Count(j.attempts),
		Errors: len(j.result.Errored), Quarantine: j.quarantine, Accepted: j.Accepted, Scores: j.meanScores(),
	}
	v.PValue = fisher(v.Baseline, v.Current)
	if control := j.seen.pairs().Control; control.Trials > 0 {
		v.Control = &control
	}
	if j.status == Undecided && j.collapsed() {
		v.TrialsNeeded = j.test.collapseTrials()
	}
	return v
}

// explain records the finding, if any, that a task's status amounts to.
func (r *reading) explain(j *judged) {
	if j.quarantine != "" || !slices.Contains([]Status{Regressed, Stale, Undecided}, j.status) {
		return
	}
	f := j.finding(Inconclusive, TooFewTrials)
	switch {
	case j.status == Stale:
		f.Code, f.Facts.Pairs = TaskStale, j.seen.pairs()
		r.addStale(f)
		return
	case j.status == Regressed && j.control == Paired:
		f.Verdict, f.Code, f.Facts.Pairs = Regression, TaskBelowControl, j.seen.pairs()
	case j.status == Regressed && f.Facts.Scores != nil:
		f.Verdict, f.Code = Regression, TaskRegressed
	case j.status == Regressed:
		f.Verdict, f.Code = Regression, TaskRegressed
		f.Facts.PValue = fisher(f.Facts.Baseline, f.Facts.Current)
	case j.collapsed() && j.test.collapseTrials() > len(j.seen):
		f.Code = CollapseUnproven
		f.Facts.Needed = j.test.collapseTrials()
	case len(j.result.Errored) > 0:
		last := j.result.Errored[len(j.result.Errored)-1]
		f.Code = TooManyErrors
		f.Facts.Errors = len(j.result.Errored)
		f.Detail, f.Trial = last.Detail, &last.Index
	case controlError(j.attempts) != nil:
		f.Code, f.Detail, f.Trial = ControlErred, controlError(j.attempts).Detail, &controlError(j.attempts).Index
	case r.current.Incomplete != "":
		return // one finding says so for the whole run
	}
	r.findings = append(r.findings, f)
}

// addStale records that both sides fell, which does not block if the suite allows it.
func (r *reading) addStale(f Finding) {
	f.Verdict = Inconclusive
	if r.rules.AllowStale {
		r.remarks = append(r.remarks, f)
	} else {
		r.findings = append(r.findings, f)
	}
}

// controlError returns the control's attempt beside the last of attempts, if that erred.
func controlError(attempts []schema.Sample) *schema.Sample {
	if n := len(attempts); n > 0 && attempts[n-1].Control != nil && attempts[n-1].Control.Error {
		return attempts[n-1].Control
	}
	return nil
}

// finding returns a finding about the task that points at its first failure or,
// better, at the first whose control bears the task's status out.
func (j *judged) finding(verdict Verdict, code Code) Finding {
	f := Finding{Verdict: verdict, Code: code, TaskID: j.ID, Facts: Facts{Baseline: j.test.base, Current: j.seen.all()}}
	if j.course.scores != nil {
		return j.aboutScores(f, j.course.scores)
	}
	failed := func(s schema.Sample) bool { return !s.Passed && !s.Error }
	i := slices.IndexFunc(j.attempts, func(s schema.Sample) bool {
		return failed(s) && s.Control != nil && failed(*s.Control) == (j.status == Stale)
	})
	if i < 0 {
		i = slices.IndexFunc(j.attempts, failed)
	}
	if i >= 0 {
		f.Detail, f.Trial = j.attempts[i].Detail, &j.attempts[i].Index
	}
	return f
}
