package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"evalgate/internal/edits"
	"evalgate/internal/prepared"
	"evalgate/internal/sandbox"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// An episode is one trial: an attempt at a task, from an empty folder to a judgement.
type episode struct {
	*Engine
	Brief
	slot  *slot
	task  *schema.Task
	index int
	work  workspace.Dir
	copy  *workspace.Copy // at work
	start start
	built prepared.Layer // the HOME of a candidate with a prepare, until its turn ends

	image *schema.Image

	cell    sandbox.Cell // for a task with an image
	machine *machine     // in place of that, for a Harbor task

	response  response // the candidate's, once its turn has ended
	verifiers verify.Set
	denied    []string // advice on the paths that the sandbox closed
	commands  []trial.VerifierRun
	ends      endings
	served

	observe func(verify.Workspace) error // if set, it takes the place of the verifiers
}

// runTrial takes a candidate, real or a probe, down the one path that all trials take.
func (e *Engine) runTrial(ctx context.Context, s *slot, request trial.Request, brief Brief) trial.Record {
	t := &episode{Engine: e, Brief: brief, slot: s, task: request.Task, index: request.Index}
	t.verifiers, _ = verify.Compile(t.task) // the loader has reported any problems
	r := trial.Record{TaskID: t.task.ID, Sample: schema.Sample{Index: t.index}}
	if err := t.playFairly(ctx, &r); err != nil {
		_, declared := errors.AsType[declaredError](err)
		r.Sample.Passed, r.Sample.Error, r.Sample.Declared, r.Message = false, true, declared, err.Error()
		_, r.Spent = errors.AsType[unjudgedError](err)
		r.Sample.Score = nil
	} else if r.Sample.Score == nil && (t.task.Harbor != nil || t.verifiers.Describe().Scores) {
		r.Sample.Score = new(0.0) // it failed before any verifier
	}
	r.Message = t.redact(t.relative(r.Message))
	r.Sample.Detail = t.keep(strings.TrimSpace(r.Message), maxDetailBytes)
	r.Output, r.Diff, r.Message = t.redact(r.Output), t.keep(r.Diff, maxLogBytes), t.keep(r.Message, maxLogBytes)
	r.Commands, r.VerifierOutput = t.commands, t.verifierOutput()
	r.Denied = t.denied
	return r
}

// relative shortens the paths in a text that lie in the workspace, if the trial got as far as having one.
func (t *episode) relative(text string) string {
	if t.work == "" {
		return text
	}
	return strings.ReplaceAll(text, string(t.work)+"/", "")
}

func (t *episode) verifierOutput() string {
	var printed strings.Builder
	for _, c := range t.commands {
		for _, stream := range []string{c.Stdout, c.Stderr} {
			if stream != "" {
				printed.WriteString(strings.TrimSuffix(stream, "\n") + "\n")
			}
		}
	}
	return t.keep(t.relative(printed.String()), maxLogBytes)
}

func (t *episode) play(ctx context.Context, r *trial.Record) error {
	if err := t.layOut(ctx); err != nil {
		return err
	}
	leave, err := t.enter(ctx, t.task.Image)
	if err != nil {
		return err
	}
	defer leave() //nolint:errcheck // the next run sweeps up what is left
	start := time.Now()
	a, err := t.Candidate.tracedAttempt(ctx, t)
	t.built = prepared.Layer{}
	s := &r.Sample
	s.LatencyMS = float64(cmp.Or(a.elapsed, time.Since(start)).Microseconds()) / 1000
	s.SelfReported, s.Cost, s.InputTokens, s.OutputTokens = a.SelfReported, a.Cost, a.InputTokens, a.OutputTokens
	s.CachedTokens, s.TimedOut, r.Output, r.Message = a.CachedTokens, a.timedOut, a.output, a.failure
	s.ToolCalls = a.response.callCount()
	r.Ending = a.end
	if err != nil {
		return err
	}
	// From here on the candidate's files can be the cause of an error.
	err = t.inspect(ctx, a, r)
	if _, tasksFault := errors.AsType[verify.ReferenceError](err); err != nil && !tasksFault {
		return declaredError{err}
	}
	return err
}

// inspect finds the candidate's edits and has the verifiers judge them.
func (t *episode) inspect(ctx context.Context, a attempt, r *trial.Record) error {
	if t.machine != nil {
		return t.inspectMachine(ctx, a, r)
	}
	checks := t.start.checks
	t.response = a.response
	t.logResponse(a, checks, &r.Log)
	survey, err := t.copy.Scan(t.task.Setup, t.start.isOutput)
	found := survey.Edits
	r.Sample.Edits, r.Diff = len(found), workspace.Diff(found)
	switch {
	case a.failure != "":
		return nil
	case errors.Is(err, workspace.ErrTooBig):
		r.Message = err.Error()
		return nil
	case err != nil:
		return fmt.Errorf("read the workspace: %w", err)
	}
	if err := t.unstarted(a, found); err != nil {
		return err
	}
	if t.Collect != nil {
		t.Collect(found)
		return nil
	}
	r.Message, err = a.response.lacking(checks)
	if r.Message != "" || err != nil {
		r.Work = lostWork // other verifiers might have judged it
		return err
	}
	r.Work = t.keepWork(a, survey)
	discards, err := t.start.rules.Apply(t.work, found)
	if err != nil {
		return fmt.Errorf("undo the edits that the task does not allow: %w", err)
	}
	for _, d := range discards[:min(len(discards), schema.MaxDiscarded)] {
		r.Sample.Discarded = append(r.Sample.Discarded, t.redact(d.Path))
	}
	tainted, err := t.restoreOutputs(found)
	if err != nil {
		return fmt.Errorf("put back what prepare made: %w", err)
	}
	// Nothing that the candidate left beside its workspace may reach a verifier.
	if err := errors.Join(t.slot.clear(t.copy), t.work.Put(t.task.Hidden)); err != nil {
		return fmt.Errorf("add the hidden files: %w", err)
	}
	w := verify.Workspace{Dir: t.work, Exec: t.execVerifier, Reference: t.referenceFor(t.task, t.verifiers)}
	w.Answer = a.response.Answer
	w.ToolCalls = a.response.ToolCalls
	if t.observe != nil {
		return t.observe(w)
	}
	w.Insist = t.insist
	w.Meter = t.NewMeter()
	result, err := t.verifiers.Verify(ctx, w)
	r.Sample.JudgeUsage = w.Meter.Take()
	r.Sample.Score = result.Score
	r.Sample.Passed, r.Message = result.Passed, result.Message
	if !result.Passed {
		advice := t.denials(r.Message, "") + t.denials(a.output, t.Candidate.Info.Name)
		r.Message = edits.Explain(discards) + strings.TrimSpace(r.Message) + explainTainted(tainted) + a.ending() + advice
	}
	if result.Cause.Verifier != "" {
		r.Sample.Cause = &result.Cause
	}
	return err
}

// unstarted returns an error if the shell could not run the candidate.
func (t *episode) unstarted(a attempt, found []workspace.Edit) error {
	if len(found) > 0 || a.code != 126 && a.code != 127 {
		return nil
	}
	denials := t.denials(a.output, t.Candidate.Info.Name)
	return fmt.Errorf("the candidate could not start: exit status %d\n%s%s", a.code, strings.TrimSpace(a.output), denials)
}

// ending is what to add to a failure's message about the way that the candidate exited.
func (a attempt) ending() string {
	if a.code == 0 {
		return ""
	}
	return "\n" + strings.TrimSpace(fmt.Sprintf("the candidate exited with status %d\n%s", a.code, a.output))
}

func (t *episode) contained() bool { return t.cell != nil || t.machine != nil }

func (t *episode) execVerifier(ctx context.Context, e verify.Exec) (verify.Output, error) {
	stdout, stderr := t.newCapture(maxVerifierOutputBytes), t.newCapture(maxOutputBytes)
	command := sandbox.Command{
		Argv: t.start.withPrograms(e.Argv), Timeout: min(e.Timeout, cmp.Or(t.VerifierTimeout, e.Timeout)),
		Network: e.Network,
		Stdout:  io.MultiWriter(stdout, e.Stream), Stderr: stderr,
		Env: []string{"TZ=UTC", "PYTHONDONTWRITEBYTECODE=1"},
	}
	t.showServices(&command)
	if err := t.showResponse(&command); err != nil {
		return verify.Output{}, fmt.Errorf("write the answer for the command: %w", err)
	}
	exit, err := t.inTurn(ctx, func() (sandbox.Exit, error) {
		return t.runAt(ctx, func(home, tmp string) (sandbox.Command, error) {
			command.Env = append(command.Env, variables(e.Vars, e.Env, home, tmp, t.suite.Root)...)
			return command, nil
		})
	})
	if exit.DiskFull {
		exit.Code = max(exit.Code, 1)
		fmt.Fprintln(stderr, t.overDisk())
	}
	out := verify.Output{Code: exit.Code, TimedOut: exit.TimedOut, Stdout: stdout.String(), Stderr: stderr.String()}
	t.commands = append(t.commands, trial.VerifierRun{
		Stdout: t.keep(out.Stdout, maxLogBytes), Stderr: t.keep(out.Stderr, maxLogBytes),
		Elapsed: exit.Elapsed - exit.Waited, Timeout: e.Timeout,
	})
	return out, err
}

func (t *episode) overDisk() string {
	if t.machine != nil {
		return fmt.Sprintf("it wrote more than the task's storage_mb of %d, or the suite's disk_mb of %d outside the image", t.task.Harbor.StorageMB, t.suite.DiskMB)
	}
	return fmt.Sprintf("it filled its disk allowance of %d MiB, which disk_mb sets", t.suite.DiskMB)
}

// run runs a command in the workspace, with a HOME and a TMPDIR of its own.
func (t *episode) run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	return t.runAt(ctx, func(_, _ string) (sandbox.Command, error) { return c, nil })
}

// runAt is run for a command that is made once those two folders are known.
func (t *episode) runAt(
	ctx context.Context, prepare func(home, tmp string) (sandbox.Command, error),
) (sandbox.Exit, error) {
	home, err := t.newHome()
	if err != nil {
		return sandbox.Exit{}, err
	}
	return t.runIn(ctx, home, prepare)
}

// runIn is runAt with a HOME that is given.
func (t *episode) runIn(
	ctx context.Context, home string, prepare func(home, tmp string) (sandbox.Command, error),
) (sandbox.Exit, error) {
	tmp, err := t.slot.folder("tmp", nil)
	if err != nil {
		return sandbox.Exit{}, err
	}
	c, err := prepare(home, tmp)
	if err != nil {
		return sandbox.Exit{}, err
	}
	t.slot.stir()
	if t.machine != nil {
		return t.runOnMachine(ctx, c, home, tmp)
	}
	c.Write, c.Env = append(c.Write, home, tmp), slices.Concat(c.Env, []string{"HOME=" + home, "TMPDIR=" + tmp})
	c.Dir, c.Write = string(t.work), append(c.Write, string(t.work))
	if t.cell != nil { // the image says where its tools are
		c.Env = mergeEnv([]string{locale}, c.Env)
		return t.ended(t.cell.Run(ctx, c))
	}
	c.Env = mergeEnv(t.env, c.Env, t.serviceEnv)
	return t.ended(t.slot.run(ctx, c))
}

// mergeEnv joins lists of variables; a later value replaces an earlier one.
func mergeEnv(lists ...[]string) []string {
	return (&exec.Cmd{Env: slices.Concat(lists...)}).Environ()
}
