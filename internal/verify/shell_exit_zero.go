package verify

import (
	"context"
	"strings"

	"evalgate/internal/shell"
	"evalgate/schema"
)

func init() { register[shellExitZero]("shell_exit_zero") }

type shellExitZero struct {
	runs
	Stdout *pattern `json:"stdout"`
}

func (v *shellExitZero) describe(d *Description) {
	v.runs.describe(d)
	d.Secrets = append(d.Secrets, shell.Compared(v.Run)...)
	if v.Stdout != nil {
		literals := patternLiterals(v.Stdout.source)
		d.ReadsOutput = true
		d.Printed = strings.TrimSpace(strings.Join(literals, " "))
		d.Secrets = append(d.Secrets, literals...)
	}
}

func (v *shellExitZero) Verify(ctx context.Context, w Workspace) (Result, error) {
	out, result, err := v.run(ctx, w, "")
	if result.Passed && v.Stdout != nil && !v.Stdout.Match(plainLines([]byte(out.Stdout))) {
		return fail(schema.CauseOutputLacks, "nothing that `%s` printed matches %s\n%s",
			v.Run, v.Stdout.source, out.Stdout), nil
	}
	return result, err
}
