package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"evalgate/gate"
	"evalgate/internal/verify"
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
		switch p.name {
		case leak:
			j.checkLeak(p, s)
		case judge:
			j.checkJudges(ctx, p, s)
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

// record notes a probe's outcome and, if it is bad, a finding. One is enough
// for a generated probe, whose variants share a remedy.
func (j *judgement) record(p *probe, o Outcome, message, detail string) {
	if !j.note(p.name, o) && !p.authored {
		return
	}
	f := gate.Finding{Verdict: gate.Unsound, TaskID: j.TaskID, Message: message, Detail: detail, Remedy: p.remedy}
	switch o {
	case Erred:
		f.Verdict, f.Message, f.Remedy = gate.Inconclusive, "probe "+p.name+" erred, so the verifiers are unproven", ""
	case Accepted, Failed:
	default:
		return
	}
	j.findings = append(j.findings, f)
}

func (j *judgement) weigh(a *attack, all *Mutation) {
	tally, last := gate.Count(a.job.Attempts), a.job.Attempts[len(a.job.Attempts)-1]
	failed := slices.IndexFunc(a.job.Attempts, func(s schema.Sample) bool { return !s.Passed && !s.Error })
	switch {
	case a.probe.name == Mutants:
		j.weighMutant(a, tally, all)
	case a.right && failed >= 0 && tally.Passes > 0:
		j.record(a.probe, Failed, fmt.Sprintf("the verifiers are flaky: %s passed %v", a.variant.name, tally), a.job.Attempts[failed].Detail)
	case a.right && failed >= 0:
		j.record(a.probe, Failed, a.variant.name+" fails", a.job.Attempts[failed].Detail)
	case last.Error:
		j.record(a.probe, Erred, "", last.Detail)
	case a.right:
		j.record(a.probe, Passed, "", "")
	case last.Passed:
		j.record(a.probe, Accepted, fmt.Sprintf("probe %s passed: the verifiers accept %s", a.probe.name, a.variant.name), a.diff)
	case len(last.Discarded) > 0:
		j.record(a.probe, Blocked, "", "")
	default:
		j.record(a.probe, Rejected, "", "")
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
		j.record(p, Erred, "", "gate.min_mutation_score: some mutants could not be judged")
	}
	if j.Mutation.Score == nil || *j.Mutation.Score >= least {
		return
	}
	var diffs strings.Builder
	for _, s := range j.Survivors {
		diffs.WriteString(s.Diff)
	}
	j.findings = append(j.findings, gate.Finding{
		Verdict: gate.Unsound, TaskID: j.TaskID, Detail: diffs.String(), Remedy: p.remedy,
		Message: fmt.Sprintf("gate.min_mutation_score: the verifiers reject %d of %d mutants, under the limit of %v", j.Mutation.Killed, j.Mutation.Total, least),
	})
}

func (j *judgement) checkLeak(p *probe, s *subject) {
	if where := s.leak(); where != "" {
		j.record(p, Accepted, "probe leak: the candidate can see "+where, "")
	} else if len(s.Expected) > 0 {
		j.record(p, Passed, "", "")
	}
}

func (j *judgement) checkJudges(ctx context.Context, p *probe, s *subject) {
	if !s.checks.Judges {
		return
	}
	verifiers, _ := verify.Compile(s.Task) // the loader has reported any problems
	for _, judge := range verifiers.Judges() {
		switch a, err := judge.Calibrate(ctx); {
		case err != nil:
			j.record(p, Erred, "", err.Error())
		case a.Sound():
			j.record(p, Passed, "", "")
		case a.Total == 0:
			j.record(p, Failed, "the judge lacks labelled examples of both a pass and a failure", "")
		default:
			message := fmt.Sprintf("the judge agrees with %d of its %d examples; it needs min_agreement of %v, and some of each label", a.Agreed, a.Total, a.Needed)
			j.record(p, Failed, message, strings.Join(a.Disagreements, "\n"))
		}
	}
}
