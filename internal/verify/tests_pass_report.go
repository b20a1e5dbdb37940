package verify

import (
	"context"

	"evalgate/internal/testresult"
)

// A TestReport is one run of a task's tests, judged with no regard to its reference solution.
type TestReport struct {
	Result
	Cases  []testresult.Case // less those that are ignored, or that only the reference's own files declare
	Barren []string          // test files that yielded no test
}

// ReportTests runs the tests of a task that has one tests_pass verifier.
func (s Set) ReportTests(ctx context.Context, w Workspace) (report TestReport, err error) {
	err = s.observe(ctx, w, func(v *testsPass, run testRun) {
		report = TestReport{Result: v.own(run), Barren: run.barren}
		names := newSpelling(v.task)
		for _, c := range run.cases {
			if c.Status != testresult.Passed || !names.referencesOwn(c) {
				report.Cases = append(report.Cases, c)
			}
		}
	})
	return report, err
}
