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
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"evalgate/internal/scratch"
)

// EngineVariable names the container engine's program, in place of the one that FindRuntime would choose.
const EngineVariable = "EVALGATE_CONTAINER_ENGINE"

// engineTimeout bounds each call that does not run a user's command.
const engineTimeout = 10 * time.Minute

// A Runtime is a container engine: podman or Docker, by way of its command line.
type Runtime struct {
	Name     string // "podman" or "docker"
	Path     string
	Rootless bool // root in a container is this user outside

	NoCgroups  bool // so that it can neither limit nor pause a container
	unenforced []limit
	other      *Runtime // the engine that was passed over, if one answered

	images, accounts sync.Map // what has been read of images, by their ids or names that do not move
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

func (r *Runtime) identify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // a daemon that hangs must not hold up the other engine
	defer cancel()
	var answer info
	out, err := r.output(ctx, nil, "info", "--format", "{{json .}}")
	if err == nil {
		err = json.Unmarshal(out, &answer)
	}
	if err == nil && len(answer.ServerErrors) > 0 {
		err = errors.New(answer.ServerErrors[0])
	}
	if err != nil {
		return fmt.Errorf("the container engine does not answer: %w\nstart it, or name another in %s", err, EngineVariable)
	}
	r.learn(answer)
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
	return r.callWith(ctx, nil, args...)
}

// callWith is call with the client's environment, or nil for this process's.
func (r *Runtime) callWith(ctx context.Context, env []string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engineTimeout)
	defer cancel()
	return r.output(ctx, env, args...)
}

func (r *Runtime) output(ctx context.Context, env []string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Env, cmd.Stderr = env, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %s", filepath.Base(r.Path), args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return out, nil
}

// An Image is one that the engine has.
type Image struct {
	ID           string
	Architecture string
	Config       struct {
		Env        []string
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
