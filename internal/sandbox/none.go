package sandbox

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// None runs commands unconfined, each in a process group of its own.
type None struct{}

// Name implements Sandbox.
func (None) Name() string { return "none" }

// Open implements Sandbox.
func (n None) Open(string) (Cell, error) { return n, nil }

// Close implements Cell.
func (None) Close() error { return nil }

// Run implements Cell.
func (None) Run(ctx context.Context, c Command) (Exit, error) {
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	cmd := exec.CommandContext(limited, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Stdout, c.Stderr
	if c.Stderr == nil {
		cmd.Stderr = c.Stdout
	}
	if c.Stdin != "" {
		stdin, err := os.Open(c.Stdin)
		if err != nil {
			return Exit{}, err
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return Exit{}, err
	}
	_ = cmd.Wait() // ProcessState says how it ended
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	exit := Exit{Code: cmd.ProcessState.ExitCode(), TimedOut: limited.Err() != nil, Elapsed: time.Since(start)}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	return exit, ctx.Err()
}
