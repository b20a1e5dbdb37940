// Package probe checks that tasks are sound: that their verifiers accept the
// reference solution and reject wrong ones. Probes are candidates, and take
// the same path through the harness as real trials.
package probe

import (
	"context"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/schema"
)

// A check is one probe of one task.
type check struct {
	job      *harness.Job
	mustPass bool
}

func newCheck(task *schema.Task, builtin string) check {
	job := &harness.Job{Task: task, Candidate: harness.Builtin(builtin), More: harness.Fixed(1)}
	return check{job, builtin == schema.ApplyKnownFixes}
}

// Gate runs the probes that come before a gate's trials: doing nothing must
// fail, and the reference solution must pass.
func Gate(ctx context.Context, engine *harness.Engine, tasks []*schema.Task, options harness.Options) ([]gate.Finding, error) {
	var checks []check
	for _, task := range tasks {
		checks = append(checks, newCheck(task, schema.FakeSuccess))
	}
	return run(ctx, engine, append(checks, references(tasks)...), options)
}

// References runs only the reference solutions.
func References(ctx context.Context, engine *harness.Engine, tasks []*schema.Task, options harness.Options) ([]gate.Finding, error) {
	return run(ctx, engine, references(tasks), options)
}

func references(tasks []*schema.Task) []check {
	var checks []check
	for _, task := range tasks {
		if len(task.Expected) > 0 {
			checks = append(checks, newCheck(task, schema.ApplyKnownFixes))
		}
	}
	return checks
}

func run(ctx context.Context, engine *harness.Engine, checks []check, options harness.Options) ([]gate.Finding, error) {
	jobs := make([]*harness.Job, len(checks))
	for i, c := range checks {
		jobs[i] = c.job
	}
	stopped := engine.Run(ctx, jobs, options)
	var findings []gate.Finding
	for _, c := range checks {
		if len(c.job.Attempts) == 0 {
			continue
		}
		last := c.job.Attempts[len(c.job.Attempts)-1]
		f := gate.Finding{Verdict: gate.Unsound, TaskID: c.job.Task.ID, Detail: last.Detail}
		switch {
		case last.Error:
			f.Verdict, f.Message = gate.Inconclusive, "probe "+c.job.Candidate.Info.Name+" erred, so the verifiers are unproven"
		case last.Passed == c.mustPass:
			continue
		case c.mustPass:
			f.Message, f.Remedy = "the reference solution fails", "mend expected/ or the verifiers; the candidate is not to blame"
		default:
			f.Message, f.Remedy = "probe fake_success passed: the verifiers accept the untouched workspace", "make a verifier reject the starting files"
		}
		findings = append(findings, f)
	}
	return findings, stopped
}
