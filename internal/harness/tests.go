package harness

import (
	"context"

	"evalgate/internal/verify"
	"evalgate/schema"
)

// ReportTests takes a built-in candidate down a trial's path, and returns each test's result.
func (e *Engine) ReportTests(ctx context.Context, task *schema.Task, builtin string) (verify.TestReport, error) {
	verifiers, _ := verify.Compile(task) // the loader has reported any problems
	var report verify.TestReport
	err := e.solve(ctx, task, builtin, verifiers, func(w verify.Workspace) (err error) {
		report, err = verifiers.ReportTests(ctx, w)
		return err
	})
	return report, err
}
