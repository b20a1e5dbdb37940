package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// checkJudges holds a task's judges to their labelled examples.
func (c *campaign) checkJudges(ctx context.Context, j *judgement, p *probe, s *subject) {
	for i, model := range judgesOf(s.Task) {
		exam := fmt.Sprint(p.name, i)
		if c.Memory.passed(s.Task, exam) {
			c.reused++
			j.note(p.name, Passed)
			continue
		}
		refused := c.Budget.Afford()
		if refused != nil {
			c.stopped = cmp.Or(c.stopped, refused)
			j.note(p.name, NotRun)
			return
		}
		a, err := model.Calibrate(ctx, c.exam)
		used := c.exam.Meter.Take()
		c.Budget.Charge(used)
		c.used = c.used.Plus(used)
		switch {
		case err != nil:
			j.erred(p, err.Error())
		case a.Sound():
			c.Memory.pass(s.Task, exam)
			j.note(p.name, Passed)
		case a.Total == 0:
			j.record(p, Failed, gate.JudgeUnlabelled, gate.Facts{}, "")
		default:
			facts := gate.Facts{Current: gate.Tally{Passes: a.Agreed, Trials: a.Total}, Bound: a.Needed}
			j.record(p, Failed, gate.JudgeDisagrees, facts, strings.Join(a.Disagreements, "\n"))
		}
	}
}

// Unlabelled returns what a gate's probes would find of judges that lack examples. It asks none of them.
func Unlabelled(suite *schema.Suite) (findings []gate.Finding) {
	p := &catalog[slices.IndexFunc(catalog, func(p probe) bool { return p.name == judge })]
	c := campaign{Plan: GatePlan(suite.Gate)}
	for _, task := range suite.Tasks {
		if !c.wants(p, &subject{Task: task}) || gate.Quarantined(suite.Gate, task) {
			continue
		}
		if slices.ContainsFunc(judgesOf(task), func(j verify.Judge) bool { return !j.Labelled() }) {
			j := judgement{TaskReport: TaskReport{TaskID: task.ID}}
			findings = append(findings, j.unsound(p, gate.JudgeUnlabelled, gate.Facts{}, ""))
		}
	}
	return findings
}

func judgesOf(task *schema.Task) []verify.Judge {
	if !task.HasJudge() {
		return nil
	}
	verifiers, _ := verify.Compile(task) // the loader has reported any problems
	return verifiers.Judges()
}
