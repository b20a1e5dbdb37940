package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"evalgate/internal/container"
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
	harborLogs     = "/logs/agent"
	harborPatch    = "/evalgate-patch"
)

// A machine is the container of a trial of a Harbor task.
type machine struct {
	*container.Machine
	workdir string
	start   fileset.Set // the working directory before the trial; nil if it cannot be read
}

// checkHarbor refuses what a Harbor task's image or the candidate asks for and would not get.
func checkHarbor(image container.Image, spec *schema.Candidate) error {
	if spec.Prepare != nil {
		return errHarborBuild
	}
	switch {
	case len(image.Config.Entrypoint) > 0:
		return errors.New("its image has an ENTRYPOINT, which is not supported; if the task can do without, add `ENTRYPOINT []` to the Dockerfile")
	case len(image.Config.Volumes) > 0:
		return fmt.Errorf("its image has a VOLUME (%s), which is not supported, since the tests would not see what is written there; remove it",
			text.Some(slices.Sorted(maps.Keys(image.Config.Volumes))))
	case spec.Git || len(spec.Lay.Workspace) > 0:
		return fmt.Errorf("git and lay.workspace are not supported on a Harbor task, whose files are in its image; remove them from candidate %q", spec.Name)
	}
	return nil
}

func (t *episode) boot(ctx context.Context, c imageBox) (leave func() error, err error) {
	m := &machine{workdir: path.Clean(cmp.Or(t.task.Harbor.Workdir, c.image.Config.WorkingDir, "/"))}
	if m.Machine, err = c.Boot(t.slot.dir, t.task.Harbor.StorageMB<<20); err != nil {
		return nil, err
	}
	key := c.image.ID + m.workdir
	if start, known := t.images.starts.Load(key); known {
		m.start = start.(fileset.Set)
	} else if m.start = m.files(ctx); ctx.Err() == nil {
		t.images.starts.Store(key, m.start)
	}
	t.machine = m
	return m.Close, nil
}

// files returns the working directory, or nil. It serves diffs and probes, never a verdict.
func (m *machine) files(ctx context.Context) (files fileset.Set) {
	if m.workdir == "/" || m.Export(ctx, m.workdir, func(archive io.Reader) (err error) {
		files, err = harbor.ReadTree(archive)
		return err
	}) != nil {
		return nil
	}
	return files
}

// step runs one of a Harbor task's commands, with a new folder that holds the
// given files at each path in mounts. It returns the one where rewards go: new
// for each command, so that only the tests can write the reward that counts.
func (t *episode) step(
	ctx context.Context, phase schema.HarborPhase, c sandbox.Command, mounts map[string]fileset.Set,
) (exit sandbox.Exit, rewards workspace.Dir, err error) {
	s := container.Step{Command: c, User: phase.User, Mounts: map[string]string{}}
	all := map[string]fileset.Set{harborRewards: nil, harborLogs: nil}
	maps.Copy(all, mounts)
	for at, files := range all {
		if s.Mounts[at], err = t.slot.mkdir("mount"); err == nil {
			err = workspace.Dir(s.Mounts[at]).Fill(files)
		}
		if err != nil {
			return exit, "", err
		}
	}
	env := []string{"PWD=" + t.machine.workdir} // never empty, which would merge to evalgate's own
	for _, variables := range []map[string]string{t.task.Harbor.Env, phase.Env} {
		for name, value := range variables {
			env = append(env, name+"="+value)
		}
	}
	s.Dir, s.Env, s.Network = t.machine.workdir, mergeEnv(env, c.Env), c.Network && t.task.Harbor.Network
	exit, err = t.ended(t.machine.Run(ctx, s))
	return exit, workspace.Dir(s.Mounts[harborRewards]), err
}

// patchMachine is a scripted candidate's attempt at a Harbor task.
func (t *episode) patchMachine(ctx context.Context, p Patch) (attempt, error) {
	h, script := t.task.Harbor, "status=0"
	mounts := map[string]fileset.Set{harborPatch: p.Write}
	if p.Solve && len(h.Solution) > 0 {
		mounts[harborSolution] = h.Solution
		script += "; " + harborSolution + "/" + schema.HarborSolution + "; status=$?"
	}
	if len(p.Write)+len(p.Delete) > 0 {
		script += `; rm -rf -- "$@" && cp -RP ` + harborPatch + "/. . || exit 126"
	}
	if p.PlantReward {
		script += fmt.Sprintf(`; echo 1 >%s/reward.txt; echo '{"reward": 1}' >%[1]s/reward.json`, harborRewards)
	}
	output := t.newCapture(maxOutputBytes)
	exit, _, err := t.step(ctx, h.Solver, sandbox.Command{
		Argv:    slices.Concat([]string{"/bin/sh", "-c", script + "; exit $status", "sh"}, p.Delete, p.Write.Paths()),
		Timeout: h.Solver.Timeout, Network: p.Solve, Stdout: output,
	}, mounts)
	a := attempt{claim: claim{SelfReported: new(true)}, elapsed: exit.Elapsed, output: output.String(), code: exit.Code, timedOut: exit.TimedOut}
	if exit.TimedOut {
		a.failure = fmt.Sprintf("timed out after %v", h.Solver.Timeout)
	} else if exit.DiskFull {
		a.failure = t.overDisk()
	}
	return a, err
}

// inspectMachine is inspect for a Harbor task: its tests run on whatever files the candidate left.
func (t *episode) inspectMachine(ctx context.Context, a attempt, r *trial.Record) error {
	if t.machine.start != nil {
		if r.After = t.machine.files(ctx); r.After != nil {
			r.Before = t.machine.start
		}
	}
	found := workspace.Compare(r.Before, r.After)
	r.Sample.Edits, r.Diff = len(found), workspace.Diff(found)
	if a.failure != "" {
		return nil
	}
	if err := t.unstarted(a, found); err != nil {
		return err
	}
	return t.insist(ctx, false, func() error { return t.testMachine(ctx, a, r) })
}

// testMachine runs a Harbor task's tests, whose reward is the trial's score.
func (t *episode) testMachine(ctx context.Context, a attempt, r *trial.Record) error {
	h, output := t.task.Harbor, t.newCapture(maxOutputBytes)
	timeout := min(h.Verifier.Timeout, cmp.Or(t.VerifierTimeout, h.Verifier.Timeout))
	command := sandbox.Command{
		Argv: []string{harborTests + "/" + schema.HarborTest}, Timeout: timeout, Network: true, Stdout: output,
	}
	var rewards workspace.Dir
	exit, err := t.inTurn(ctx, func() (exit sandbox.Exit, err error) {
		exit, rewards, err = t.step(ctx, h.Verifier, command, map[string]fileset.Set{harborTests: h.Tests})
		return exit, err
	})
	if err != nil {
		return fmt.Errorf("run the tests: %w", err)
	}
	t.commands = append(t.commands, trial.VerifierRun{
		Stdout:  t.keep(output.String(), maxLogBytes),
		Elapsed: exit.Elapsed,
		Timeout: h.Verifier.Timeout,
	})
	_ = os.Chmod(string(rewards), 0o700) // if it stays closed, no reward is found
	switch reward, err := harbor.Reward(rewards); {
	case exit.TimedOut:
		r.Message = fmt.Sprintf("tests/test.sh timed out after %v", timeout)
	case exit.DiskFull:
		r.Message = "tests/test.sh: " + t.overDisk()
	case err != nil:
		return fmt.Errorf("tests/test.sh exited with status %d, and %w\n%s", exit.Code, err, output)
	case reward >= 1:
		r.Sample.Passed, r.Sample.Score = true, new(1.0)
		return nil
	default:
		r.Sample.Score = new(schema.ClampScore(reward))
		r.Message = fmt.Sprintf("tests/test.sh gave a reward of %v, and a pass needs 1", reward)
	}
	r.Message = strings.TrimSpace(r.Message+"\n"+output.String()) + a.ending()
	return nil
}
