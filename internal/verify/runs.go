package verify

import (
	"context"
	"fmt"
	"strings"

	"evalgate/internal/shell"
	"evalgate/schema"
)

// runs holds the fields of every verifier that runs a command.
type runs struct {
	Run     schema.Command  `json:"run"`
	Timeout schema.Duration `json:"timeout"`
	Network bool            `json:"network"`
}

func (r runs) exec() Exec {
	return Exec{Argv: shell.Strict(r.Run), Timeout: r.Timeout.Duration, Network: r.Network}
}

// run passes if the command exits with status 0 in time. A program that the
// candidate should have written may be missing, which is a failure; one from
// PATH may not, which is an error.
func (r runs) run(ctx context.Context, w Workspace, e Exec) (Output, Result, error) {
	if program := e.Argv[0]; strings.Contains(program, "/") && program[0] != '/' {
		if info, err := w.Lstat(program); err != nil || info.IsDir() || info.Mode()&0o100 == 0 {
			return Output{}, fail("%s is missing or not executable", program), nil
		}
	}
	out, err := w.Exec(ctx, e)
	printed := out.Stdout + out.Stderr
	switch missing := shell.MissingProgram(out.Code, printed); {
	case err != nil:
		return out, Result{}, err
	case out.TimedOut:
		return out, fail("`%s` timed out after %v\n%s", r.Run, r.Timeout, printed), nil
	case missing != "":
		return out, Result{}, fmt.Errorf("%q is not on PATH; install it, and name it in the task's requires", missing)
	case out.Code != 0:
		return out, fail("`%s` exited with status %d\n%s", r.Run, out.Code, printed), nil
	}
	return out, pass, nil
}
