package container

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"evalgate/internal/scratch"
)

// EngineVariable names the container engine's program, in place of the first of podman and docker on PATH.
const EngineVariable = "EVALGATE_CONTAINER_ENGINE"

// engineTimeout bounds each call that does not run a user's command.
const engineTimeout = 10 * time.Minute

// A Runtime is a container engine: podman or Docker, by way of its command line.
type Runtime struct {
	Name     string // "podman" or "docker"
	Path     string
	Rootless bool // root in a container is this user outside
}

// FindRuntime returns this machine's container engine, once it has answered.
func FindRuntime(ctx context.Context) (*Runtime, error) {
	names := []string{"podman", "docker"}
	if name := os.Getenv(EngineVariable); name != "" {
		names = []string{name}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return NewRuntime(ctx, path)
		}
	}
	return nil, fmt.Errorf("no container engine: %s is not on PATH; install podman or Docker, or name its program in %s", strings.Join(names, " or "), EngineVariable)
}

// NewRuntime returns the engine whose program is at path, once it has answered.
func NewRuntime(ctx context.Context, path string) (*Runtime, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	r := &Runtime{Path: path}
	return r, r.identify(ctx)
}

// identify goes by the engine's answer, since a program named docker may be podman.
func (r *Runtime) identify(ctx context.Context) error {
	var info struct {
		SecurityOptions []string // Docker
		ServerErrors    []string
		Host            *struct { // podman
			CgroupVersion string
			Security      struct{ Rootless bool }
		}
	}
	out, err := r.call(ctx, "info", "--format", "{{json .}}")
	if err == nil {
		err = json.Unmarshal(out, &info)
	}
	if err == nil && len(info.ServerErrors) > 0 {
		err = errors.New(info.ServerErrors[0])
	}
	if err != nil {
		return fmt.Errorf("the container engine does not answer: %w\nstart it, or name another in %s", err, EngineVariable)
	}
	r.Name, r.Rootless = "docker", slices.Contains(info.SecurityOptions, "name=rootless")
	if info.Host != nil {
		if r.Name, r.Rootless = "podman", info.Host.Security.Rootless; r.Rootless && info.Host.CgroupVersion == "v1" {
			return errors.New("rootless podman cannot limit a container under cgroups v1; boot with cgroups v2, or use Docker")
		}
	}
	return nil
}

// command is in a process group of its own, so that an interrupt reaches evalgate alone.
func (r *Runtime) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.Path, args...)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 5*time.Second
	return cmd
}

// call is not cut short by ctx: an engine that is killed halfway leaves things behind.
func (r *Runtime) call(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engineTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %s", filepath.Base(r.Path), args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return out, nil
}

// An Image is one that the engine has.
type Image struct {
	ID     string
	Config struct {
		WorkingDir string
		Entrypoint []string
		User       string
	}
}

// Inspect describes an image. It never pulls one.
func (r *Runtime) Inspect(ctx context.Context, ref string) (Image, error) {
	var images []Image
	out, err := r.call(ctx, "image", "inspect", "--", ref)
	if err == nil {
		err = json.Unmarshal(out, &images)
	}
	if err != nil || len(images) == 0 {
		return Image{}, cmp.Or(err, errors.New("no such image"))
	}
	images[0].ID = "sha256:" + strings.TrimPrefix(images[0].ID, "sha256:")
	return images[0], nil
}

// Build builds the Dockerfile in dir. It returns what the engine printed.
func (r *Runtime) Build(ctx context.Context, tag, dir string) (string, error) {
	cmd := r.command(ctx, "build", "--force-rm", "--tag", tag, "--file", filepath.Join(dir, "Dockerfile"), dir)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// namePrefix begins the names of the containers and images that are made by
// this user's processes here: those whose ids mean something to this one.
func namePrefix() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("%s%.6x-", scratch.Prefix, sha256.Sum256(fmt.Append(nil, host, namespace, os.Geteuid())))
}

// newName returns a name that says which process owns it.
func newName() string {
	return fmt.Sprintf("%s%d-%s-", namePrefix(), os.Getpid(), strings.ToLower(rand.Text()[:10]))
}

// Sweep removes the containers and snapshots of processes that have died.
func (r *Runtime) Sweep(ctx context.Context) error {
	prefix := namePrefix()
	return r.removeAll(ctx, func(name string) bool {
		rest, ours := strings.CutPrefix(name, prefix)
		owner, _, _ := strings.Cut(rest, "-")
		pid, err := strconv.Atoi(owner)
		return ours && err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
	})
}

// localImages begins the name of an image that no registry is ever asked for.
const localImages = "localhost/"

func (r *Runtime) removeAll(ctx context.Context, doomed func(name string) bool) error {
	containers, psErr := r.call(ctx, "ps", "--all", "--format", "{{.Names}}")
	images, imagesErr := r.call(ctx, "images", "--format", "{{.Repository}}")
	err := errors.Join(psErr, imagesErr)
	for name := range strings.FieldsSeq(string(containers)) {
		if doomed(name) {
			err = errors.Join(err, r.removeContainer(ctx, name))
		}
	}
	for name := range strings.FieldsSeq(string(images)) {
		if doomed(strings.TrimPrefix(name, localImages)) {
			err = errors.Join(err, r.removeImage(ctx, name))
		}
	}
	return err
}

func (r *Runtime) removeContainer(ctx context.Context, name string) error {
	_, err := r.call(ctx, "rm", "--force", "--volumes", name)
	return err
}

func (r *Runtime) removeImage(ctx context.Context, name string) error {
	_, err := r.call(ctx, "rmi", "--no-prune", name)
	return err
}
