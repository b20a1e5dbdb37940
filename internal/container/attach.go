package container

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
)

// launcher is a container's first process, whose end is the end of all the
// others. It reads the variables from the first line of its input, so that
// they are on no command line and in nothing that the engine stores, and
// prints one byte to show that the container has started.
const launcher = `nl='
'; IFS= read -r settings || exit; eval "$settings"; unset settings; trap : INT; printf .; (exec "$@"); exit $?`

// launch returns the arguments that run a command by way of launcher.
func launch(c sandbox.Command) []string {
	return append([]string{"/bin/sh", "-c", launcher, "sh"}, c.Argv...)
}

// settings returns the line that launcher reads.
func settings(c sandbox.Command) string {
	quote := strings.NewReplacer(`'`, `'\''`, "\n", `'"$nl"'`).Replace
	line := ":"
	for _, variable := range c.Env {
		line += "; export '" + quote(variable) + "'"
	}
	if c.Stderr == nil {
		line += "; exec 2>&1"
	}
	return line + "\n"
}

// An announcer passes a container's output on, less the launcher's byte.
type announcer struct {
	to      io.Writer
	started chan struct{}
	seen    atomic.Bool
	instead head // what came in place of that byte: Docker says here why it could not run a command
}

func (a *announcer) Write(p []byte) (int, error) {
	if !a.seen.Load() && (a.instead.kept.Len() > 0 || !bytes.HasPrefix(p, []byte("."))) {
		return a.instead.Write(p)
	}
	rest := p
	if len(p) > 0 && !a.seen.Swap(true) {
		close(a.started)
		rest = p[1:]
	}
	if len(rest) > 0 {
		_, _ = a.to.Write(rest) // the command must not block on a writer that fails
	}
	return len(p), nil
}

// A head keeps the start of what is written to it.
type head struct{ kept bytes.Buffer }

func (h *head) Write(p []byte) (int, error) {
	h.kept.Write(p[:min(len(p), 4096-h.kept.Len())])
	return len(p), nil
}

// attach starts a container and waits for its end.
func (c *cell) attach(ctx context.Context, name string, command sandbox.Command) (sandbox.Exit, error) {
	return c.follow(ctx, process{container: name, client: []string{"start", "--attach", "--interactive", name}}, command)
}

// A process is a launcher in a container.
type process struct {
	container string
	client    []string // the engine's arguments that start it
	stop      []string // those that end it at its time limit; without them, or if they fail, the container is ended
}

// stopTimeout bounds a process's stop.
const stopTimeout = 30 * time.Second

// follow starts a process and waits for its end.
func (c *cell) follow(ctx context.Context, p process, command sandbox.Command) (sandbox.Exit, error) {
	stdin, err := os.Open(cmp.Or(command.Stdin, os.DevNull))
	if err != nil {
		return sandbox.Exit{}, err
	}
	defer stdin.Close()
	// The client ends with the container. This is for an engine that hangs.
	limit, abandon := context.WithTimeout(context.WithoutCancel(ctx), command.Timeout+engineTimeout)
	defer abandon()
	stdout, complaint := &announcer{to: cmp.Or(command.Stdout, io.Discard), started: make(chan struct{})}, &head{}
	client := c.runtime.command(limit, p.client...)
	client.Dir = c.dir // podman leaves a file here when a container runs out of memory
	client.Stdin = io.MultiReader(strings.NewReader(settings(command)), stdin)
	client.Stdout, client.Stderr = stdout, io.MultiWriter(complaint, cmp.Or(command.Stderr, io.Discard))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = client.Run()
	}()
	var exit sandbox.Exit
	select {
	case <-stdout.started:
		exit = c.watch(ctx, p, command, ended)
	case <-ended:
	}
	switch {
	case ctx.Err() != nil:
		return exit, ctx.Err()
	case !stdout.seen.Load():
		said := strings.TrimSpace(stdout.instead.kept.String() + complaint.kept.String())
		return exit, fmt.Errorf("the container did not start: %s", cmp.Or(said, fmt.Sprint(err)))
	case !client.ProcessState.Exited():
		return exit, errors.Join(errors.New("the container engine's client was killed"), err)
	}
	exit.Code = client.ProcessState.ExitCode()
	return exit, nil
}

// watch returns once a process has ended, ending it if need be.
func (c *cell) watch(
	ctx context.Context, p process, command sandbox.Command, ended <-chan struct{},
) (exit sandbox.Exit) {
	start, deadline, disk := time.Now(), time.After(command.Timeout), time.After(sandbox.DiskCheck)
	for !exit.TimedOut && !exit.DiskFull && ctx.Err() == nil {
		select {
		case <-ended:
			return sandbox.Exit{Elapsed: time.Since(start)}
		case <-ctx.Done():
		case <-deadline:
			exit.TimedOut = true
		case <-disk:
			began := time.Now()
			exit.DiskFull = scratch.HoldMore(command.Write, c.diskBytes)
			disk = time.After(max(sandbox.DiskCheck, 20*time.Since(began)))
		}
	}
	exit.Elapsed = time.Since(start)
	name := p.container
	if exit.TimedOut && p.stop != nil {
		patient, cancel := context.WithTimeout(ctx, stopTimeout)
		defer cancel()
		_ = c.runtime.command(patient, p.stop...).Run() // ended tells
		select {
		case <-ended:
			return exit
		case <-patient.Done():
		}
	}
	// Either call fails if the container has ended meanwhile.
	polite, cancel := context.WithTimeout(context.WithoutCancel(ctx), sandbox.Grace)
	defer cancel()
	if !exit.DiskFull {
		_ = c.runtime.command(polite, "exec", name, "/bin/sh", "-c", "kill -s TERM -- -1 || kill -TERM -1").Run()
		select {
		case <-ended:
			return exit
		case <-polite.Done():
		}
	}
	_, _ = c.runtime.call(ctx, "kill", name)
	<-ended
	return exit
}
