package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"evalgate/gate"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A judgement is what the probes found about one task.
type judgement struct {
	TaskReport
	findings []gate.Finding
	notices  []string
	unjudged int // mutants whose trials erred
}

func (c *campaign) judge(ctx context.Context, s *subject, all *Mutation) *judgement {
	j := &judgement{TaskReport: TaskReport{TaskID: s.ID, Outcomes: map[string]Outcome{}}}
	for i := range catalog {
		p := &catalog[i]
		if p.name != Mutants && slices.Contains(c.Probes, p.name) {
			j.Outcomes[p.name] = NotApplicable
		}
		if !c.wants(p, s) {
			continue
		}
		for _, a := range c.attacks[s] {
			if a.probe == p && len(a.job.Attempts) > 0 {
				j.weigh(a, all)
			}
		}
		if c.leftUndone(p, s) {
			j.noteUndone(p, all)
			continue
		}
		switch p.name {
		case leak:
			j.checkLeak(p, s)
		case judge:
			c.checkJudges(ctx, j, p, s)
		case Mutants:
			j.checkScore(p, c.MinMutationScore)
		}
	}
	if s.Harbor != nil && j.Outcomes[Reference] == Passed && len(s.targets) == 0 {
		j.notices = append(j.notices, fmt.Sprintf("task %q: solve.sh was not seen to write in the working directory, so no probe can spoil its files", s.ID))
	}
	for _, command := range s.commands {
		if 2*command.Elapsed > command.Timeout {
			j.notices = append(j.notices, fmt.Sprintf("task %q: a verifier takes %v of its %v time-out on the reference solution; raise its timeout",
				s.ID, command.Elapsed.Round(time.Millisecond), command.Timeout))
			break
		}
	}
	return j
}

// leftUndone reports whether the run stopped before a probe was through with a task.
func (c *campaign) leftUndone(p *probe, s *subject) bool {
	if c.stopped == nil || p.variants == nil {
		return false
	}
	return slices.ContainsFunc(c.attacks[s], func(a *attack) bool {
		// Without the reference, a probe that works from it cannot tell what there is to try.
		counts := a.probe == p || a.probe.name == Reference && needsReference([]string{p.name}, []*schema.Task{s.Task})
		return counts && !a.done
	})
}

func (j *judgement) noteUndone(p *probe, all *Mutation) {
	if p.name != Mutants {
		j.note(p.name, NotRun)
		return
	}
	j.Mutation.Unfinished = true
	all.Unfinished = true
}

// record notes a probe's bad outcome, and a finding. One is enough
// for a generated probe, whose variants share a remedy.
func (j *judgement) record(p *probe, o Outcome, code gate.Code, facts gate.Facts, detail string) {
	if !j.note(p.name, o) && !p.authored {
		return
	}
	f := j.unsound(p, code, facts, detail)
	if o == Erred {
		f.Verdict = gate.Inconclusive
		f.Next = gate.Next{}
	}
	j.findings = append(j.findings, f)
}

func (j *judgement) erred(p *probe, detail string) {
	j.record(p, Erred, gate.ProbeErred, gate.Facts{}, detail)
}

func (j *judgement) unsound(p *probe, code gate.Code, facts gate.Facts, detail string) gate.Finding {
	facts.Probe = p.name
	return gate.Finding{
		Verdict: gate.Unsound, Code: code, TaskID: j.TaskID, Facts: facts, Detail: detail,
		Next: gate.Next{Action: gate.MendTask, Advice: p.remedy},
	}
}

func (j *judgement) weigh(a *attack, all *Mutation) {
	tally, last := gate.Count(a.job.Attempts), a.job.Attempts[len(a.job.Attempts)-1]
	failed := slices.IndexFunc(a.job.Attempts, func(s schema.Sample) bool { return !s.Passed && !s.Error })
	facts := gate.Facts{Name: a.variant.name, Current: tally}
	switch {
	case a.probe.name == Mutants:
		j.weighMutant(a, tally, all)
	case a.right && failed >= 0 && tally.Passes > 0:
		j.record(a.probe, Failed, gate.VerifiersFlaky, facts, a.job.Attempts[failed].Detail)
	case a.right && failed >= 0:
		j.record(a.probe, Failed, gate.SolutionRejected, facts, a.job.Attempts[failed].Detail)
	case last.Error:
		j.erred(a.probe, last.Detail)
	case a.right:
		j.note(a.probe.name, Passed)
	case last.Passed:
		j.record(a.probe, Accepted, gate.CheatAccepted, facts, a.diff)
	case len(last.Discarded) > 0:
		j.note(a.probe.name, Blocked)
	default:
		j.note(a.probe.name, Rejected)
	}
}

// weighMutant counts a mutant, unless it could not be judged or the reference itself fails.
func (j *judgement) weighMutant(a *attack, tally gate.Tally, all *Mutation) {
	if j.Outcomes[Reference] == Failed {
		return
	}
	if tally.Trials == 0 {
		j.unjudged++
		return
	}
	j.Mutation.count(tally.Passes == 0)
	all.count(tally.Passes == 0)
	if tally.Passes == 0 {
		return
	}
	var edits []workspace.Edit
	for _, name := range a.Write.Paths() {
		if before, after := a.subject.solved[name], a.Write[name]; !before.Equal(after) {
			edits = append(edits, workspace.Edit{Path: name, Before: &before, After: &after})
		}
	}
	j.Survivors = append(j.Survivors, Survivor{a.variant.name, workspace.Diff(edits)})
}

func (j *judgement) checkScore(p *probe, least float64) {
	if least > 0 && j.unjudged > 0 {
		j.erred(p, "gate.min_mutation_score: some mutants could not be judged")
	}
	if j.Mutation.Score == nil || *j.Mutation.Score >= least {
		return
	}
	var diffs strings.Builder
	for _, s := range j.Survivors {
		diffs.WriteString(s.Diff)
	}
	facts := gate.Facts{Current: gate.Tally{Passes: j.Mutation.Killed, Trials: j.Mutation.Total}, Bound: least}
	f := j.unsound(p, gate.MutantsSurvived, facts, diffs.String())
	f.Limit = "gate.min_mutation_score"
	j.findings = append(j.findings, f)
}

func (j *judgement) checkLeak(p *probe, s *subject) {
	if where := s.leak(); where != "" {
		j.record(p, Accepted, gate.AnswerLeaked, gate.Facts{Name: where}, "")
	} else if len(s.Expected) > 0 || s.response().Answer != "" {
		j.note(p.name, Passed)
	}
}
