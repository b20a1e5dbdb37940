package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"evalgate/internal/container"
	"evalgate/internal/redact"
	"evalgate/internal/sandbox"
	"evalgate/internal/shell"
	"evalgate/internal/text"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// images finds the container engine, and each image, when a task first needs it.
type images struct {
	mu      sync.Mutex
	policy  sandbox.Policy
	runtime *container.Runtime
	box     container.Sandbox
	found   map[string]container.Image // by reference, so that a tag that moves cannot change a run
	loans   sync.Map                   // what is lent to images that lack the candidate's program, by their ids
	starts  sync.Map                   // the starting files of Harbor tasks, by image and folder
}

// An imageBox is a sandbox for one task's commands.
type imageBox struct {
	container.Sandbox
	image container.Image
}

// container returns the sandbox for an image. building, if not nil, is called before a build.
func (e *Engine) container(ctx context.Context, spec *schema.Image, building func()) (c imageBox, err error) {
	i := &e.images
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.runtime == nil {
		engine, err := container.FindRuntime(ctx, needs(e.suite, spec))
		if err != nil {
			return c, err
		}
		_ = engine.Sweep(ctx) // another run may be at it too, and the next tries again
		i.runtime, i.box, i.found = engine, engine.Confine(i.policy), map[string]container.Image{}
	}
	image, ok := i.found[spec.Ref]
	if !ok {
		if image, err = i.runtime.Inspect(ctx, spec.Ref); err != nil && spec.Context != nil {
			if building != nil {
				building()
			}
			image, err = e.build(ctx, spec)
		} else if err != nil {
			err = fmt.Errorf("image %q is missing; fetch it with `%s pull %s`%s\n%w",
				spec.Ref, i.runtime.Name, text.ShellWord(spec.Ref), i.runtime.Elsewhere(ctx, spec.Ref), err)
		}
		if err != nil {
			return c, err
		}
		i.found[spec.Ref] = image
	}
	limits := container.Spec{Image: image.ID, CPUs: spec.CPUs, MemoryMB: spec.MemoryMB, Processes: spec.Processes}
	box := i.box.In(limits)
	if loan := i.loan(image.ID); loan != nil {
		box = box.Lend(loan.Binds)
	}
	return imageBox{box, image}, nil
}

// needs lists the images of a whole suite, so that every run of it chooses the same engine, and one more.
func needs(suite *schema.Suite, first *schema.Image) (n container.Needs) {
	all := []*schema.Image{first}
	for _, task := range suite.Tasks {
		all = append(all, task.Image)
	}
	for _, image := range all {
		switch {
		case image == nil:
		case image.Context == nil:
			n.Named = append(n.Named, image.Ref)
		default:
			n.Bases, n.Built = append(n.Bases, bases(image)...), append(n.Built, image.Ref)
		}
	}
	return n
}

func bases(image *schema.Image) []string {
	return container.Bases(image.Context[schema.Dockerfile].Data.String())
}

// proxySecrets are the passwords that an engine gives a build, which may print them or leave them in the image.
func proxySecrets(suite *schema.Suite) []redact.Secret {
	if !slices.ContainsFunc(suite.Tasks, func(t *schema.Task) bool { return t.Image != nil }) {
		return nil
	}
	return redact.Guess(container.Proxies())
}

// build makes an image from the very files that were digested.
func (e *Engine) build(ctx context.Context, spec *schema.Image) (container.Image, error) {
	dir, err := os.MkdirTemp(e.dir, "build")
	if err != nil {
		return container.Image{}, err
	}
	defer os.RemoveAll(dir)
	if err := workspace.Dir(dir).Fill(spec.Context); err != nil {
		return container.Image{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, spec.BuildTimeout.Duration, fmt.Errorf("timed out after %v", spec.BuildTimeout))
	defer cancel()
	if output, err := e.images.runtime.Build(ctx, spec.Ref, dir); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		printed := text.Block(e.keep(strings.TrimSpace(output), maxDetailBytes))
		printed += e.images.runtime.Elsewhere(ctx, bases(spec)...)
		return container.Image{}, fmt.Errorf("its image does not build (%w); mend the Dockerfile\n%s", err, printed)
	}
	return e.images.runtime.Inspect(ctx, spec.Ref)
}

// Prepare builds the images of tasks and checks that each can run the task
// and the candidate, so that no trial is paid for in vain.
func (e *Engine) Prepare(ctx context.Context, spec *schema.Candidate, tasks []*schema.Task, noticef func(string, ...any)) error {
	if err := e.CheckServices(spec, tasks); err != nil {
		return err
	}
	checked := map[string]bool{}
	for _, task := range tasks {
		if task.Image == nil {
			continue
		}
		c, err := e.container(ctx, task.Image, func() { noticef("building the image of task %q", task.ID) })
		if err == nil && task.Harbor != nil {
			err = checkHarbor(spec)
		}
		if err == nil && task.Harbor != nil && e.images.runtime.NoCgroups {
			err = fmt.Errorf("%s cannot pause a container here, as a Harbor task needs; "+
				"use cgroups v2, or an engine that is not rootless", c.Name())
		}
		programs := e.neededPrograms(task, spec)
		if key := fmt.Sprintf("%s %q", c.image.ID, programs); err == nil && !checked[key] {
			checked[key], err = true, e.checkImage(ctx, c, spec, programs)
		}
		if err != nil {
			return fmt.Errorf("%s: task %q: %w", task.Pos, task.ID, err)
		}
	}
	return nil
}

func (e *Engine) neededPrograms(task *schema.Task, spec *schema.Candidate) []string {
	programs := slices.Clone(task.Requires)
	for _, run := range verify.Describe(task).Commands {
		if task.Prepare == nil && run.String() != "" && !strings.Contains(shell.Strict(run)[0], "/") {
			programs = append(programs, shell.Strict(run)[0])
		}
	}
	if spec.Program != "" && !spec.BuildsProgram() {
		programs = append(programs, programInImage(e.suite, spec))
	}
	if spec.Git {
		programs = append(programs, "git")
	}
	slices.Sort(programs)
	return slices.Compact(programs)
}

// programInImage is a candidate's program as a container finds it.
func programInImage(suite *schema.Suite, spec *schema.Candidate) string {
	if strings.Contains(spec.Program, "/") {
		return suite.Path(spec.Program)
	}
	return spec.Program
}

// checkImage looks in an image for programs. It lends the image the candidate's, if that is missing and may be lent.
func (e *Engine) checkImage(ctx context.Context, c imageBox, spec *schema.Candidate, programs []string) error {
	const script = `for p; do command -v "$p" >/dev/null || echo "$p"; done`
	printed, err := e.askImage(ctx, c.Sandbox, script, programs...)
	if err != nil && c.image.Architecture != runtime.GOARCH {
		return fmt.Errorf("its image is for %s, and this machine is %s: %w", c.image.Architecture, runtime.GOARCH, err)
	} else if err != nil {
		return err
	}
	missing := strings.FieldsFunc(printed, func(r rune) bool { return r == '\n' })
	if lendable(spec) && slices.Equal(missing, []string{spec.Program}) {
		return e.lend(ctx, c, spec)
	}
	if lendable(spec) {
		missing = slices.DeleteFunc(missing, func(program string) bool { return program == spec.Program })
	}
	if len(missing) > 0 {
		return fmt.Errorf("its image lacks %s, which the task or the candidate needs; install that in the image",
			text.Some(missing))
	}
	return nil
}

// askImage runs a short script in a container like the candidate's, and returns what it printed.
func (e *Engine) askImage(ctx context.Context, c container.Sandbox, script string, args ...string) (string, error) {
	dir, err := os.MkdirTemp(e.dir, "check")
	if err != nil {
		return "", err
	}
	cell, err := c.Open(dir)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	argv := append([]string{"/bin/sh", "-c", script, "sh"}, args...)
	exit, err := cell.Run(ctx, sandbox.Command{Argv: argv, Own: true, Timeout: time.Minute, Stdout: &out})
	switch err = errors.Join(err, cell.Close()); {
	case err != nil:
		return "", fmt.Errorf("%w\ncheck that the image has /bin/sh, and that `%s run` works here", err, c.Name())
	case exit.Code != 0:
		return "", fmt.Errorf("a trivial command in its image exited with status %d; "+
			"check the image's /bin/sh and its limits", exit.Code)
	}
	return out.String(), nil
}

// Unenforced says which limits the container engine in use cannot enforce. It is "" if there are none.
func (e *Engine) Unenforced() string {
	e.images.mu.Lock()
	defer e.images.mu.Unlock()
	if e.images.runtime == nil {
		return ""
	}
	return e.images.runtime.Unenforced()
}

// Images returns the id of each image that has been used, by its reference.
func (e *Engine) Images() map[string]string {
	e.images.mu.Lock()
	defer e.images.mu.Unlock()
	if len(e.images.found) == 0 {
		return nil
	}
	ids := map[string]string{}
	for ref, image := range e.images.found {
		ids[ref] = image.ID
	}
	return ids
}

// Sandbox returns the name of what confines the engine's trials.
func (e *Engine) Sandbox() string {
	e.images.mu.Lock()
	defer e.images.mu.Unlock()
	switch {
	case e.images.runtime == nil:
		return e.box.Name()
	case e.suite.AllImages():
		return e.images.runtime.Name
	}
	return e.box.Name() + "+" + e.images.runtime.Name
}

// enter opens the container that a trial's task asks for, if any. leave removes all trace of it.
func (t *episode) enter(ctx context.Context, spec *schema.Image) (leave func() error, err error) {
	if spec == nil {
		return func() error { return nil }, nil
	}
	t.image = spec
	c, err := t.container(ctx, spec, nil)
	if err != nil {
		return nil, err
	}
	if t.task != nil && t.task.Harbor != nil {
		return t.boot(c)
	}
	if t.cell, err = c.Open(t.slot.dir); err != nil {
		return nil, err
	}
	return t.cell.Close, nil
}

// unavailable stands for the native sandbox on a machine that has none, when no task needs it.
type unavailable struct {
	sandbox.None
	err error
}

func (u unavailable) Open(string) (sandbox.Cell, error) { return nil, u.err }
