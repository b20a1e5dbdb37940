package verify

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/shell"
	"evalgate/schema"
)

// runs holds the fields of every verifier that runs a command.
type runs struct {
	Run     schema.Command    `json:"run"`
	Timeout schema.Duration   `json:"timeout"`
	Network bool              `json:"network"`
	Env     []string          `json:"env"`
	Vars    map[string]string `json:"vars"`

	name  string // for messages, if not the command itself
	stock bool   // it is a test runner, whose exit statuses are its own
}

func (r runs) shown() string { return cmp.Or(r.name, r.Run.String()) }

func (r runs) describe(d *Description) {
	d.Commands = append(d.Commands, r.Run)
	d.Network = d.Network || r.Network
}

// exitCannotJudge is the status by which a command declares an error.
const exitCannotJudge = 75

// feed is a script that runs its other arguments with the file $1 as their
// input, which it first removes from the workspace.
const feed = `exec <"$1" && rm -f "$1" && shift && exec "$@"`

// run passes if the command, given stdin, exits with status 0 in time. A
// program that the candidate should have written may be missing, which is a
// failure; one from PATH may not, which is an error.
func (r runs) run(ctx context.Context, w Workspace, stdin string) (Output, Result, error) {
	return r.runTo(ctx, w, stdin, io.Discard)
}

// runTo is run for a command whose whole standard output is also written to stream.
func (r runs) runTo(ctx context.Context, w Workspace, stdin string, stream io.Writer) (Output, Result, error) {
	e := Exec{Argv: shell.Strict(r.Run), Timeout: r.Timeout.Duration, Network: r.Network, Stream: stream}
	e.Env, e.Vars = r.Env, r.Vars
	if program := e.Argv[0]; strings.Contains(program, "/") && program[0] != '/' {
		if info, err := w.Lstat(program); err != nil || info.IsDir() || info.Mode()&0o100 == 0 {
			return Output{}, fail(schema.CauseFileMissing, "%s is missing or not executable", program).in(program), nil
		}
	}
	if stdin != "" {
		name := ".evalgate-" + rand.Text()
		if err := w.Put(fileset.Set{name: {Data: fileset.Text(stdin)}}); err != nil {
			return Output{}, Result{}, fmt.Errorf("write the command's input: %w", err)
		}
		e.Argv = append([]string{"/bin/sh", "-c", feed, "sh", name}, e.Argv...)
	}
	out, err := w.Exec(ctx, e)
	printed := out.Stdout + out.Stderr
	switch missing := shell.MissingProgram(out.Code, printed); {
	case err != nil:
		return out, Result{}, err
	case out.TimedOut:
		return out, fail(schema.CauseTimedOut, "`%s` timed out after %v\n%s", r.shown(), r.Timeout, printed), nil
	case missing != "":
		return out, Result{}, fmt.Errorf("%q is not on PATH; install it, and name it in the task's requires", missing)
	case out.Code == exitCannotJudge && !r.stock:
		return out, Result{}, fmt.Errorf("`%s` could not judge: it exited with status %d\n%s", r.shown(), out.Code, printed)
	case out.Code != 0:
		exited := fail(schema.CauseExitStatus, "`%s` exited with status %d\n%s", r.shown(), out.Code, printed)
		return out, exited.raising(printed), nil
	}
	return out, pass, nil
}
