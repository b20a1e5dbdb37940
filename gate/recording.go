package gate

import (
	"cmp"
	"slices"

	"evalgate/schema"
)

// A task that has lost its guard is taken to have fallen from its best at a
// p-value of slideShares times its share. That is laxer than a proof, since
// nothing will watch the task afterwards.
const slideShares = 6

// keepTrials is how many trials a task gets in a baseline to keep its guard.
const keepTrials = 40

// A Recording drives the trials of a new baseline, so that no fall slips into
// it unseen. A task that looks worse than in the previous one is rerun as the
// gate would, and one that would lose its guard gets more trials to keep it.
type Recording struct {
	plan     *BaselinePlan
	gate     *Gate // nil if there is no baseline before
	previous *schema.Report
	kept     map[string]int // how many attempts make the baseline, once they are made
}

// NewRecording returns a recording for one run. g, which may be nil, judges it.
func NewRecording(plan *BaselinePlan, g *Gate) *Recording {
	r := &Recording{plan: plan, gate: g, previous: &schema.Report{}, kept: map[string]int{}}
	if g != nil {
		r.previous = g.baseline
	}
	return r
}

// Planned implements Plan.
func (r *Recording) Planned(id string) int { return r.plan.Planned(id) }

// Round implements Plan.
func (r *Recording) Round(run *schema.Report) map[string]Batch {
	if r.gate == nil {
		return nil
	}
	return r.gate.Round(run)
}

// More implements Plan.
func (r *Recording) More(id string, attempts []schema.Sample) Batch {
	judged := r.gate != nil && r.gate.Guards(id)
	if r.kept[id] == 0 {
		n := r.plan.More(id, attempts)
		if n == 0 && judged && r.slipping(id, attempts) {
			n = max(keepTrials-Count(attempts).Trials, 0)
		}
		if n > 0 {
			return Batch{Trials: n}
		}
		r.kept[id] = len(attempts)
	}
	if !judged {
		return Batch{}
	}
	return r.gate.More(id, attempts)
}

// slipping reports whether the trials of the plan would cost the task a guard that it has had.
func (r *Recording) slipping(id string, attempts []schema.Sample) bool {
	t, result := r.plan.tasks[id], &schema.TaskResult{TaskID: id}
	r.plan.Record(result, attempts)
	result.Samples = result.Samples[:r.plan.total(t, plannedTally(result))]
	// A fall that is proven already is refused or accepted as it stands.
	return r.plan.lost(r.previous, result) != nil && !r.gate.byID[id].test.proven(observe(result.Samples, false))
}

// File implements Plan. The attempts that do not make the baseline are reruns, for the gate to judge.
func (r *Recording) File(result *schema.TaskResult, attempts []schema.Sample) {
	r.plan.Record(result, attempts[:cmp.Or(r.kept[result.TaskID], len(attempts))])
	result.Record(attempts, len(result.Samples))
}

// Baseline returns a run that was recorded, less the attempts that do not make the baseline.
func (r *Recording) Baseline(run *schema.Report) *schema.Report {
	baseline := *run
	baseline.Tasks = slices.Clone(run.Tasks)
	for i := range baseline.Tasks {
		result := &baseline.Tasks[i]
		attempts := result.Attempts()
		r.plan.Record(result, attempts[:cmp.Or(r.kept[result.TaskID], len(attempts))])
	}
	baseline.Summarize(0)
	return &baseline
}

// guards reports whether a gate could prove that a task with these results collapsed.
func (p *BaselinePlan) guards(result *schema.TaskResult) bool {
	t := p.tasks[result.TaskID]
	return newGuard(Task{Planned: t.planned}, taskRules{detectDrop: t.drop, whole: p.whole}, result, p.share).guarded
}

// lost returns the task's best results up to previous, if it has been guarded
// and result would leave it unguarded.
func (p *BaselinePlan) lost(previous *schema.Report, result *schema.TaskResult) *schema.Best {
	was, t := previous.Task(result.TaskID), p.tasks[result.TaskID]
	if was == nil || t.quarantined || p.guards(result) {
		return nil
	}
	best := bestOf(previous, was)
	if p.guards(was) || best == was.Best && p.guardedAt(result.TaskID, best) {
		return best
	}
	return nil
}

func (p *BaselinePlan) guardedAt(id string, best *schema.Best) bool {
	if p.whole {
		return false
	}
	bar := Tally{best.Passes, best.Trials}
	return newTest(bar, design{first: best.Trials}, p.tasks[id].planned, p.share).guards()
}

// bestOf returns the stronger of a task's results in a baseline and its best before that.
func bestOf(baseline *schema.Report, result *schema.TaskResult) *schema.Best {
	if result.Best != nil && stronger(result.Best, Count(result.Samples)) {
		return result.Best
	}
	return resultsIn(baseline, result)
}

// resultsIn returns a task's results with the version of their baseline.
func resultsIn(baseline *schema.Report, result *schema.TaskResult) *schema.Best {
	own := Count(result.Samples)
	best := &schema.Best{Passes: own.Passes, Trials: own.Trials}
	if baseline.Baseline != nil {
		best.Version = baseline.Baseline.Version
	}
	return best
}

// stronger compares the lowest rates that are plausible, so that a lucky few trials do not outrank many.
func stronger(best *schema.Best, other Tally) bool {
	tally := Tally{best.Passes, best.Trials}
	return other.below(tally) && tally.Interval().Low > other.Interval().Low
}

// Slides returns a finding for each task of next that has slid from guarded to
// unguarded, however small the steps. With sure unset, the results could not be
// added to, so any loss of a guard counts.
func (p *BaselinePlan) Slides(previous, next *schema.Report, sure bool) (found []Finding) {
	for i := range next.Tasks {
		result := &next.Tasks[i]
		best, now := p.lost(previous, result), Count(result.Samples)
		if best == nil {
			continue
		}
		was := Tally{best.Passes, best.Trials}
		facts := Facts{Baseline: was, Current: now, Version: best.Version}
		f := Finding{Verdict: Regression, Code: GuardLost, TaskID: result.TaskID, Facts: facts}
		switch {
		case fisher(was, now) <= slideShares*p.share:
			found = append(found, f)
		case !sure && p.guards(previous.Task(result.TaskID)):
			f.Verdict = Inconclusive
			found = append(found, f)
		}
	}
	return found
}

// Accept returns the falls that recording next accepts: those that are proven, each task that
// is lower, and the suite's if it looks lower, since a gate with a control can prove more than
// an update. The suite is weighed without the proven tasks, whose falls are their own.
func (p *BaselinePlan) Accept(previous, next *schema.Report, proven []Finding) []Finding {
	accepted, fallen := slices.Clone(proven), tasksOf(proven)
	var rest []pair
	var scores strata
	for i := range next.Tasks {
		id, now := next.Tasks[i].TaskID, Count(next.Tasks[i].Samples)
		was := previous.Task(id)
		if was == nil || fallen[id] || p.tasks[id].quarantined || now.Trials == 0 || len(was.Samples) == 0 {
			continue
		}
		rest = append(rest, pair{Count(was.Samples), now})
		higher := resultsIn(previous, was)
		if !now.below(Count(was.Samples)) {
			higher = bestOf(previous, was)
		}
		facts := Facts{Baseline: Tally{higher.Passes, higher.Trials}, Current: now, Version: higher.Version}
		own := recordedBeside(was, &next.Tasks[i])
		scores = append(scores, own...)
		if !now.below(facts.Baseline) && own.fall() >= taskScores.least {
			facts.Scores = own.means()
		}
		if (now.below(facts.Baseline) || facts.Scores != nil) && !p.whole {
			accepted = append(accepted, Finding{Verdict: Inconclusive, Code: TaskLower, TaskID: id, Facts: facts})
		}
	}
	var facts Facts
	lower := p.lowerTogether(rest)
	if !lower && len(scores) > 1 && scores.lower(suiteScores.least, notable) {
		lower, facts.Scores = true, scores.means()
	}
	switch {
	case lower && !fallen[""]:
		facts.Change = new(newChange(rest))
		return append(accepted, Finding{Verdict: Inconclusive, Code: SuiteLower, Facts: facts})
	case !lower && len(fallen) > 1:
		return slices.DeleteFunc(accepted, func(f Finding) bool { return f.TaskID == "" })
	}
	return accepted
}

// lowerTogether reports whether tasks look lower as a group. Where the suite has the only
// test, it stands in a task's place, and to be lower at all is enough.
func (p *BaselinePlan) lowerTogether(tasks []pair) bool {
	if p.whole {
		return tasks != nil && newChange(tasks).Delta < 0
	}
	return fallenAmong(tasks) >= spreadTasks && pairedP(tasks, pair.weight) <= notable
}

// tasksOf returns the ids that findings are about, with "" for the suite.
func tasksOf(findings []Finding) map[string]bool {
	ids := map[string]bool{}
	for _, f := range findings {
		ids[f.TaskID] = true
	}
	return ids
}

// Inherit marks the tasks of next whose falls are among accepted, and gives the
// others their best results up to previous. A fall of the suite stands for every
// task: those that are no lower may only have been lucky.
func (p *BaselinePlan) Inherit(previous, next *schema.Report, accepted []Finding) {
	fallen := tasksOf(accepted)
	for i := range next.Tasks {
		result := &next.Tasks[i]
		result.Best, result.Accepted = nil, false
		was, now := previous.Task(result.TaskID), Count(result.Samples)
		if was == nil {
			continue
		}
		result.Accepted = fallen[result.TaskID] || fallen[""]
		if best := bestOf(previous, was); !result.Accepted && stronger(best, now) && p.guardedAt(result.TaskID, best) {
			result.Best = best
		}
	}
}
