package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"evalgate/internal/fileset"
)

// A Container says what a command's container is made from, and its limits.
type Container struct {
	Image     string
	CPUs      float64
	MemoryMB  int64
	Processes int
}

// Containers confines each command to a container of its own, in which the
// image is read-only and the command's folders have the paths that they have outside.
type Containers struct {
	Container
	runtime   *Runtime
	binds     []bind
	root      string // Policy.Root, unless a bind makes it exist
	diskBytes int64
}

// A bind shows a host's path in a container, read-only.
type bind struct {
	from, to string
	own      bool
}

// Confine returns a sandbox for a policy. In gives it an image.
func (r *Runtime) Confine(p Policy) Containers {
	g := newGranter(p, nil)
	g.addNamed(p.Read, false)
	g.addNamed(p.Own, true)
	c := Containers{runtime: r, diskBytes: p.DiskBytes}
	for _, grant := range g.Grants {
		if !grant.ListOnly {
			c.binds = append(c.binds, bind{grant.Path, grant.Path, grant.Own})
		}
	}
	// A path that was named by way of a link must work under that name too.
	for _, name := range slices.Concat(p.Read, p.Own) {
		for _, target := range resolve(name) {
			if g.opens(target, true) && !slices.ContainsFunc(c.binds, func(b bind) bool { return fileset.Within(name, b.to) }) {
				c.binds = append(c.binds, bind{target, name, !g.opens(target, false)})
			}
		}
	}
	makesRoot := func(b bind) bool { return fileset.Within(b.to, p.Root) || fileset.Within(p.Root, b.to) }
	if !slices.ContainsFunc(c.binds, makesRoot) {
		c.root = p.Root
	}
	return c
}

// In returns the sandbox with its image and limits set.
func (c Containers) In(container Container) Containers {
	c.Container = container
	return c
}

// Name implements Sandbox.
func (c Containers) Name() string { return c.runtime.Name }

// Denies implements Sandbox. A path that a container lacks may be the image's to supply.
func (Containers) Denies(string, bool) bool { return false }

// Open implements Sandbox.
func (c Containers) Open(dir string) (Cell, error) { return c.open(dir) }

func (c Containers) open(dir string) (cell *containerCell, err error) {
	cell = &containerCell{Containers: c, dir: dir, prefix: newName()}
	cell.guard, err = startGuard(charge{c.runtime, cell.prefix, dir})
	return cell, err
}

type containerCell struct {
	Containers
	guard  *guard
	dir    string
	prefix string
	named  int
}

func (c *containerCell) Close() error { return c.guard.dismiss() }

func (c *containerCell) newName() string {
	c.named++
	return c.prefix + strconv.Itoa(c.named)
}

// user is who a container's process must be for its files to be this user's.
func (c *containerCell) user() string {
	if c.runtime.Rootless {
		return "0:0"
	}
	return fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
}

func (c *containerCell) Run(ctx context.Context, command Command) (Exit, error) {
	scratch := ":rw,exec,nosuid,nodev,mode=1777"
	if c.diskBytes > 0 {
		scratch += fmt.Sprint(",size=", c.diskBytes)
	}
	name, err := c.create(ctx, c.Image, command, "--read-only", "--tmpfs", "/tmp"+scratch, "--tmpfs", "/var/tmp"+scratch,
		"--user", c.user(), "--cap-drop", "ALL", "--security-opt", "no-new-privileges")
	if err != nil {
		return Exit{}, err
	}
	exit, err := c.attach(ctx, name, command)
	err = errors.Join(err, c.runtime.removeContainer(ctx, name))
	exit.DiskFull = exit.DiskFull || holdMore(command.Write, c.diskBytes)
	return exit, err
}

// create makes the container for a command, and returns its name.
func (c *containerCell) create(ctx context.Context, image string, command Command, flags ...string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	name, memory := c.newName(), fmt.Sprint(c.MemoryMB, "m")
	args := append([]string{
		"create", "--name", name, "--pull", "never", "--interactive", "--log-driver", "none", "--stop-timeout", "0", "--no-healthcheck",
		"--cpus", fmt.Sprint(min(c.CPUs, float64(runtime.NumCPU()))), "--memory", memory, "--memory-swap", memory,
		"--pids-limit", strconv.Itoa(c.Processes), "--security-opt", "label=disable", "--entrypoint", "/bin/sh",
	}, flags...)
	if c.runtime.Name == "podman" {
		args = append(args, "--http-proxy=false") // a proxy's address can hold a password
	}
	if !command.Network {
		args = append(args, "--network", "none")
	}
	if command.Dir != "" {
		args = append(args, "--workdir", command.Dir)
	}
	for _, b := range c.binds {
		if command.Own || !b.own {
			args = append(args, mount(b.from, b.to)+",readonly")
		}
	}
	if command.Own && c.root != "" && len(c.binds) > 0 {
		args = append(args, fmt.Sprintf(`--mount=type=tmpfs,"target=%s",ro`, csvQuote(c.root)))
	}
	for _, dir := range command.Write {
		args = append(args, mount(dir, dir))
	}
	_, err := c.runtime.call(ctx, slices.Concat(args, []string{image, "-c", launcher, "sh"}, command.Argv)...)
	return name, err
}

// mount returns the flag that binds from at to. Its value is a line of CSV.
func mount(from, to string) string {
	return fmt.Sprintf(`--mount=type=bind,"source=%s","target=%s"`, csvQuote(from), csvQuote(to))
}

func csvQuote(s string) string { return strings.ReplaceAll(s, `"`, `""`) }
