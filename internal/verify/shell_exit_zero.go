package verify

import "context"

func init() { register[shellExitZero]("shell_exit_zero") }

type shellExitZero struct{ runs }

func (v *shellExitZero) Verify(ctx context.Context, w Workspace) (Result, error) {
	_, result, err := v.run(ctx, w, v.exec())
	return result, err
}
