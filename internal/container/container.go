// Package container runs commands in podman or Docker: as a sandbox for a task
// with an image, and as a machine that keeps its files for a Harbor task.
package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
)

// A Spec says what a command's container is made from, and its limits. CPUs and MemoryMB are 0 for none.
type Spec struct {
	Image     string
	CPUs      float64
	MemoryMB  int64
	Processes int
}

// A Sandbox confines each command to a container of its own, in which the
// image is read-only and the command's folders have the paths that they have outside.
type Sandbox struct {
	Spec
	runtime   *Runtime
	binds     []sandbox.Bind
	lent      []sandbox.Bind
	root      string // Policy.Root, unless a bind makes it exist
	diskBytes int64
}

// Confine returns a sandbox for a policy. In gives it an image.
func (r *Runtime) Confine(p sandbox.Policy) Sandbox {
	c := Sandbox{runtime: r, binds: p.Binds(), diskBytes: p.DiskBytes}
	makesRoot := func(b sandbox.Bind) bool { return fileset.Within(b.To, p.Root) || fileset.Within(p.Root, b.To) }
	if !slices.ContainsFunc(c.binds, makesRoot) {
		c.root = p.Root
	}
	return c
}

// In returns the sandbox with its image and limits set.
func (c Sandbox) In(spec Spec) Sandbox {
	c.Spec = spec
	return c
}

// Lend returns the sandbox with further mounts, in place of any that it was lent before.
func (c Sandbox) Lend(binds []sandbox.Bind) Sandbox {
	c.lent = binds
	return c
}

// Name implements sandbox.Sandbox.
func (c Sandbox) Name() string { return c.runtime.Name }

// Denies implements sandbox.Sandbox. A path that a container lacks may be the image's to supply.
func (Sandbox) Denies(string, bool) bool { return false }

// Open implements sandbox.Sandbox.
func (c Sandbox) Open(dir string) (sandbox.Cell, error) { return c.open(dir) }

func (c Sandbox) open(dir string) (*cell, error) {
	prefix := newName()
	guard, err := startGuard(charge{c.runtime, prefix, dir})
	return &cell{Sandbox: c, guard: guard, dir: dir, prefix: prefix}, err
}

type cell struct {
	Sandbox
	guard  *guard
	dir    string
	prefix string
	named  int
}

func (c *cell) Close() error { return c.guard.dismiss() }

func (c *cell) newName() string {
	c.named++
	return c.prefix + strconv.Itoa(c.named)
}

// user is who a container's process must be for its files to be this user's.
func (c *cell) user() string {
	if c.runtime.Rootless {
		return "0:0"
	}
	return fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
}

func (c *cell) Run(ctx context.Context, command sandbox.Command) (sandbox.Exit, error) {
	if c.runtime.Name == "podman" {
		return c.run(ctx, command)
	}
	dir, err := os.MkdirTemp(c.dir, "accounts")
	if err != nil {
		return sandbox.Exit{}, err
	}
	defer os.RemoveAll(dir)
	flags, err := c.nameUser(ctx, dir, command.Env)
	if err != nil {
		return sandbox.Exit{}, err
	}
	return c.run(ctx, command, flags...)
}

func (c *cell) run(ctx context.Context, command sandbox.Command, flags ...string) (sandbox.Exit, error) {
	tmpfs := ":rw,exec,nosuid,nodev,mode=1777"
	if c.diskBytes > 0 {
		tmpfs += fmt.Sprint(",size=", c.diskBytes)
	}
	flags = append(flags, "--read-only", "--tmpfs", "/tmp"+tmpfs, "--tmpfs", "/var/tmp"+tmpfs,
		"--user", c.user(), "--cap-drop", "ALL", "--security-opt", "no-new-privileges")
	name, err := c.create(ctx, c.Image, command, flags...)
	if err != nil {
		return sandbox.Exit{}, err
	}
	exit, err := c.attach(ctx, name, command)
	err = errors.Join(err, c.runtime.removeContainer(ctx, name))
	exit.DiskFull = exit.DiskFull || scratch.HoldMore(command.Write, c.diskBytes)
	return exit, err
}

// create makes the container for a command, and returns its name.
func (c *cell) create(ctx context.Context, image string, command sandbox.Command, flags ...string) (string, error) {
	return c.createWith(ctx, image, launch(command), command, flags...)
}

// createWith is create for a container whose first process is given.
func (c *cell) createWith(
	ctx context.Context, image string, first []string, command sandbox.Command, flags ...string,
) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	unproxied, env, err := c.runtime.withoutProxies(ctx, image)
	if err != nil {
		return "", err
	}
	name := c.newName()
	args := slices.Concat([]string{
		"create", "--name", name, "--pull", "never", "--interactive", "--log-driver", "none", "--stop-timeout", "0", "--no-healthcheck",
		"--security-opt", "label=disable", "--entrypoint", first[0],
	}, c.limitFlags(), unproxied, flags)
	if !command.Network {
		args = append(args, "--network", "none")
	}
	if command.Dir != "" {
		args = append(args, "--workdir", command.Dir)
	}
	for _, b := range slices.Concat(c.binds, c.lent) {
		if command.Own || !b.Own {
			args = append(args, mount(b.From, b.To)+",readonly")
		}
	}
	if command.Own && c.root != "" && len(c.binds) > 0 {
		args = append(args, fmt.Sprintf(`--mount=type=tmpfs,"target=%s",ro`, csvQuote(c.root)))
	}
	for _, dir := range command.Write {
		args = append(args, mount(dir, dir))
	}
	_, err = c.runtime.callWith(ctx, env, slices.Concat(args, []string{image}, first[1:])...)
	return name, err
}

// mount returns the flag that binds from at to. Its value is a line of CSV.
func mount(from, to string) string {
	return fmt.Sprintf(`--mount=type=bind,"source=%s","target=%s"`, csvQuote(from), csvQuote(to))
}

func csvQuote(s string) string { return strings.ReplaceAll(s, `"`, `""`) }
