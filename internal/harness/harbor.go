package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/harbor"
	"evalgate/internal/sandbox"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// Where a Harbor task's commands find things.
const (
	harborTests    = "/tests"
	harborSolution = "/solution"
	harborRewards  = "/logs/verifier"
	solutionLog    = "/logs/agent/oracle.txt"
	testsLog       = "test-stdout.txt" // beside the reward
)

// checkHarbor refuses what a candidate asks for and would not get on a Harbor task.
func checkHarbor(spec *schema.Candidate) error {
	if spec.Prepare != nil {
		return errHarborBuild
	}
	if spec.Git || len(spec.Lay.Workspace) > 0 {
		return fmt.Errorf("git and lay.workspace are not supported on a Harbor task, whose files are in its image; remove them from candidate %q", spec.Name)
	}
	return nil
}

// inBash returns the command that runs a script as Harbor does, or in sh if the image has no bash.
// That shell also runs a file that has no #! line.
func inBash(script string, args ...string) []string {
	const choose = `shell=$(command -v bash) || shell=/bin/sh; exec "$shell" -c "$@"`
	return append([]string{"/bin/sh", "-c", choose, "sh", script, "bash"}, args...)
}

// patchMachine is a scripted candidate's attempt at a Harbor task.
func (t *episode) patchMachine(ctx context.Context, p Patch) (attempt, error) {
	patch, err := t.slot.mkdir("patch")
	if err != nil {
		return attempt{}, err
	}
	h, script := t.task.Harbor, "status=0"
	var solution fileset.Set
	var folders []string
	if p.Solve && len(h.Solution) > 0 {
		solution, folders = h.Solution, []string{harborSolution}
		// With a file for its output, a server that it starts can go on printing.
		script += fmt.Sprintf("; (%s/%s) >%s 2>&1; status=$?; cat %[3]s", harborSolution, schema.HarborSolution, solutionLog)
	}
	if len(p.Write)+len(p.Delete) > 0 {
		script += `; rm -rf -- "$@" && cp -RP ` + text.ShellWord(patch) + "/. . || exit 126"
	}
	if p.PlantReward {
		script += fmt.Sprintf(`; echo 1 >%s/reward.txt; echo '{"reward": 1}' >%[1]s/reward.json`, harborRewards)
	}
	output := t.newCapture(maxOutputBytes)
	command := sandbox.Command{
		Argv:    inBash(script+"; exit $status", slices.Concat(p.Delete, p.Write.Paths())...),
		Timeout: h.Solver.Timeout, Write: []string{patch}, Network: p.Solve, Stdout: output,
	}
	if _, set := h.Solver.Env["DEBIAN_FRONTEND"]; !set {
		command.Env = []string{"DEBIAN_FRONTEND=noninteractive"}
	}
	if err := workspace.Dir(patch).Fill(p.Write); err != nil {
		return attempt{}, err
	}
	if err := t.startMachine(ctx, command, folders...); err != nil {
		return attempt{}, err
	}
	if err := t.machine.Upload(ctx, harborSolution, solution); err != nil {
		return attempt{}, err
	}
	exit, err := t.takeTurn(ctx, h.Solver, command)
	a := attempt{claim: claim{SelfReported: new(true)}, elapsed: exit.Elapsed, output: output.String(), code: exit.Code, timedOut: exit.TimedOut}
	if exit.TimedOut {
		a.failure = fmt.Sprintf("timed out after %v", h.Solver.Timeout)
	} else if exit.DiskFull {
		a.failure = t.overDisk()
	}
	return a, err
}

// inspectMachine is inspect for a Harbor task: its tests run on whatever the candidate left, even out of time.
func (t *episode) inspectMachine(ctx context.Context, a attempt, r *trial.Record) error {
	if t.machine.start != nil {
		if r.After = t.machine.files(ctx); r.After != nil {
			r.Before = t.machine.start
		}
	}
	found := workspace.Compare(r.Before, r.After)
	r.Sample.Edits, r.Diff = len(found), workspace.Diff(found)
	if a.failure != "" && !a.timedOut {
		return nil
	}
	if err := t.unstarted(a, found); err != nil {
		return err
	}
	if err := t.examine(ctx); err != nil {
		return fmt.Errorf("start the tests' container: %w", err)
	}
	return t.insist(ctx, false, func() error { return t.testMachine(ctx, a, r) })
}

// testMachine runs a Harbor task's tests, whose reward is the trial's score.
func (t *episode) testMachine(ctx context.Context, a attempt, r *trial.Record) error {
	h, output := t.task.Harbor, t.newCapture(maxOutputBytes)
	timeout := min(h.Verifier.Timeout, cmp.Or(t.VerifierTimeout, h.Verifier.Timeout))
	script := fmt.Sprintf("(%s/%s) >%s/%s 2>&1", harborTests, schema.HarborTest, harborRewards, testsLog)
	command := t.inPhase(h.Verifier, sandbox.Command{Argv: inBash(script), Timeout: timeout, Stdout: output})
	m := t.machine
	exit, err := t.inTurn(ctx, func() (sandbox.Exit, error) {
		if err := harbor.Forget(m.rewards); err != nil {
			return sandbox.Exit{}, err
		}
		return t.ended(m.examiner.Run(ctx, command))
	})
	if err != nil {
		return fmt.Errorf("run the tests: %w", err)
	}
	_ = os.Chmod(string(m.rewards), 0o777)     // if it stays closed, no reward is found
	printed, _ := m.rewards.ReadFile(testsLog) // the tests may have removed it
	_, _ = output.Write(printed)
	t.commands = append(t.commands, trial.VerifierRun{
		Stdout:  t.keep(output.String(), maxLogBytes),
		Elapsed: exit.Elapsed,
		Timeout: h.Verifier.Timeout,
	})
	switch reward, err := harbor.Reward(m.rewards); {
	case exit.TimedOut:
		r.Message = fmt.Sprintf("tests/test.sh timed out after %v", timeout)
	case exit.DiskFull:
		r.Message = "tests/test.sh: " + t.overDisk()
	case err != nil:
		return fmt.Errorf("tests/test.sh exited with status %d, and %w\n%s", exit.Code, err, output)
	case reward >= 1:
		r.Sample.Passed, r.Sample.Score = true, new(1.0)
		r.Message = ""
		return nil
	default:
		r.Sample.Score = new(schema.ClampScore(reward))
		r.Message = fmt.Sprintf("tests/test.sh gave a reward of %v, and a pass needs 1", reward)
	}
	r.Message = strings.TrimSpace(r.Message + "\n" + output.String())
	if a.timedOut {
		r.Message = a.failure + "\n" + r.Message
	} else {
		r.Message += a.ending()
	}
	return nil
}
