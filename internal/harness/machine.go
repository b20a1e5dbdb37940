package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"evalgate/internal/container"
	"evalgate/internal/fileset"
	"evalgate/internal/harbor"
	"evalgate/internal/sandbox"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A machine is the container of a trial of a Harbor task.
type machine struct {
	*container.Machine
	image   container.Image
	workdir string
	start   fileset.Set // the working directory before the trial; nil if it cannot be read

	tests, rewards workspace.Dir       // on the host, and for the tests alone
	examiner       *container.Examiner // nil until they first run
}

func (t *episode) boot(c imageBox) (leave func() error, err error) {
	booted, err := c.Boot(t.slot.dir, t.task.Harbor.StorageMB<<20)
	if err != nil {
		return nil, err
	}
	workdir := path.Clean(cmp.Or(t.task.Harbor.Workdir, c.image.Config.WorkingDir, "/"))
	t.machine = &machine{Machine: booted, image: c.image, workdir: workdir}
	return booted.Close, nil
}

// makeFolders makes the folders that Harbor does, and those given. It prints a word if the image has tests of its own.
const makeFolders = `set -e; logs="/logs/agent /logs/artifacts ` + harborRewards + `"
mkdir -p $logs "$@"; chmod 777 $logs; [ ! -d ` + harborTests + ` ] || echo tests`

// startMachine starts the container for the candidate's command, and gives it the task's files.
func (t *episode) startMachine(ctx context.Context, c sandbox.Command, folders ...string) error {
	m, h := t.machine, t.task.Harbor
	err := m.Start(ctx, container.Setup{
		Entrypoint: m.image.Config.Entrypoint, Env: assignments(h.Env),
		Write: c.Write, Own: c.Own, Network: h.Network, Withhold: !c.Network || h.AgentOffline,
	})
	if err != nil {
		return err
	}
	hasTests, err := m.Ask(ctx, "0:0", makeFolders, append(folders, m.workdir)...)
	if err != nil {
		return fmt.Errorf("set up the container: %w\nthe image needs sleep, and an ENTRYPOINT must not exit", err)
	}
	if err := m.Upload(ctx, m.workdir, h.Upload); err != nil {
		return err
	}
	m.start = t.startingFiles(ctx)
	tests, err := t.slot.mkdir("tests")
	if err != nil {
		return err
	}
	m.tests = workspace.Dir(tests)
	if hasTests == "" {
		return nil
	}
	return m.Download(ctx, harborTests, tests) // now, while they are the image's
}

// startingFiles reads the working directory once for all the trials that start alike.
func (t *episode) startingFiles(ctx context.Context) fileset.Set {
	m := t.machine
	if len(m.image.Config.Entrypoint) > 0 { // which may write other files each time
		return m.files(ctx)
	}
	key := Hash(m.image.ID, m.workdir, hashFiles(t.task.Harbor.Upload))
	if start, known := t.images.starts.Load(key); known {
		return start.(fileset.Set)
	}
	start := m.files(ctx)
	if ctx.Err() == nil {
		t.images.starts.Store(key, start)
	}
	return start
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

// moveIn copies a folder into the user's home, and prints where that is. It prints nothing for a user who has none.
const moveIn = `[ "$HOME" != / ] && [ -d "$HOME" ] && [ -w "$HOME" ] || exit 0
cd "$1" || exit
for name in * .[!.]*; do [ ! -e "$name" ] || cp -RP "./$name" "$HOME/" || exit; done
printf %s "$HOME"`

// runOnMachine is the turn of a candidate that is a process. The image's own folders take the place of home and tmp.
func (t *episode) runOnMachine(ctx context.Context, c sandbox.Command, home, tmp string) (sandbox.Exit, error) {
	phase := t.task.Harbor.Agent
	c.Write = append(c.Write, home)
	if err := t.startMachine(ctx, c); err != nil {
		return sandbox.Exit{}, err
	}
	own, err := t.machine.Ask(ctx, phase.User, moveIn, home)
	if err != nil {
		return sandbox.Exit{}, fmt.Errorf("prepare its home folder: %w", err)
	}
	moved := strings.NewReplacer(home, cmp.Or(own, home), tmp, "/tmp")
	c.Env = slices.Concat(c.Env, []string{"HOME=" + home, "TMPDIR=" + tmp})
	for i, variable := range c.Env {
		c.Env[i] = moved.Replace(variable)
	}
	return t.takeTurn(ctx, phase, c)
}

// takeTurn runs the candidate's command, and then freezes what it left running until the tests start.
func (t *episode) takeTurn(ctx context.Context, phase schema.HarborPhase, c sandbox.Command) (sandbox.Exit, error) {
	m := t.machine
	exit, err := m.Run(ctx, container.Step{Command: t.inPhase(phase, c), User: phase.User})
	if err == nil && !exit.DiskFull {
		exit.DiskFull, err = m.Freeze(ctx)
		if err != nil {
			err = declaredError{err} // the candidate can end its container
		}
	}
	exit.TimedOut = exit.TimedOut && !exit.DiskFull // a time-out is still judged, and a full disk is not
	return t.ended(exit, err)
}

// inPhase gives a command the task's working directory and variables.
func (t *episode) inPhase(phase schema.HarborPhase, c sandbox.Command) sandbox.Command {
	c.Dir = t.machine.workdir
	env := []string{"PWD=" + c.Dir} // never empty, which would merge to evalgate's own
	c.Env = mergeEnv(env, assignments(t.task.Harbor.Env), assignments(phase.Env), c.Env)
	return c
}

func assignments(variables map[string]string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}

// examine starts the container of the tests, which alone has their files and the folder for their reward.
func (t *episode) examine(ctx context.Context) error {
	m, h := t.machine, t.task.Harbor
	rewards, err := t.slot.mkdir("rewards")
	if err != nil {
		return err
	}
	m.rewards = workspace.Dir(rewards)
	if err := m.tests.Put(h.Tests); err != nil {
		return err
	}
	user, _, _ := strings.Cut(cmp.Or(h.Verifier.User, m.image.Config.User, "root"), ":")
	m.examiner, err = m.Examine(ctx, container.Exam{
		User: h.Verifier.User, Root: user == "root" || user == "0",
		Private: map[string]string{harborTests: string(m.tests), harborRewards: rewards},
	})
	return err
}
