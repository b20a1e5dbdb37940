package verify

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/testresult"
	"evalgate/schema"
)

func init() { register[testsPass]("tests_pass") }

type testsPass struct {
	runs
	Format   string   `json:"format"`
	Report   string   `json:"report"`
	Tests    []string `json:"tests"`
	MinTests int      `json:"min_tests"`

	unittest *unittest // nil when the task has its own command
}

var testFormats = map[string]func([]byte) ([]testresult.Case, error){
	"junit": testresult.JUnit, "go": testresult.Go, "tap": testresult.TAP,
}

func (v *testsPass) prepare(task *schema.Task) (err error) {
	switch own := v.Run.Shell != "" || v.Run.Argv != nil; {
	case !own && v.Format+v.Report != "":
		return errors.New("format and report describe run; add run, or remove them to run Python's unittest")
	case !own:
		v.unittest, err = newUnittest(task)
		v.Run, v.name = unittestCommand, "unittest"
	case v.Format == "":
		return errors.New(`run needs a format: "junit", "go" or "tap"`)
	case v.Format == "junit" && v.Report == "":
		return errors.New(`format "junit" needs report, the path that run writes its XML to`)
	case v.Report != "":
		v.Report = path.Clean(v.Report)
	}
	return err
}

func (v *testsPass) describe(d *Description) {
	described := v.runs
	if v.unittest != nil {
		described.Run = schema.Command{Argv: []string{"python3", "-m", "unittest"}}
	}
	described.describe(d)
	d.RunsTests = true
}

func (v *testsPass) Verify(ctx context.Context, w Workspace) (Result, error) {
	stdin, parse := "", testFormats[v.Format]
	if v.unittest != nil {
		stdin, parse = v.unittest.start()
	}
	if v.Report != "" {
		if err := w.Delete(v.Report); err != nil {
			return Result{}, fmt.Errorf("remove the old %s: %w", v.Report, err)
		}
	}
	out, ended, err := v.run(ctx, w, stdin)
	if err != nil || out.TimedOut {
		return ended, err
	}
	data := []byte(out.Stdout)
	if v.Report != "" {
		data, err = w.ReadFile(v.Report)
	}
	var cases []testresult.Case
	if err == nil {
		cases, err = parse(data)
	}
	switch failed := failures(cases); {
	case !failed.Passed:
		return failed, nil
	case !ended.Passed:
		return ended, nil
	case err != nil:
		printed := out.Stdout + out.Stderr
		unread := fail(schema.CauseNoResults, "`%s` gave no readable results: %v\n%s", v.shown(), err, printed)
		return unread.raising(printed), nil
	}
	return v.enough(cases), nil
}

// failures passes if no test failed.
func failures(cases []testresult.Case) Result {
	var names, details, messages []string
	for _, c := range cases {
		if c.Status == testresult.Failed || c.Status == testresult.Errored {
			names, details = append(names, c.ID()), append(details, c.ID()+": "+c.Message)
			messages = append(messages, c.Message)
		}
	}
	if len(names) == 0 {
		return pass
	}
	return fail(schema.CauseTestsFailed, "%d of %d tests failed: %s\n%s",
		len(names), len(cases), firstFew(names), strings.Join(details, "\n")).raising(strings.Join(messages, "\n"))
}

// scriptName matches what Node reports as one passing test for a file that ran none.
var scriptName = regexp.MustCompile(`^(/.*|\S+)\.[cm]?[jt]s$`)

// enough passes if the tests that had to pass did, given that none failed.
func (v *testsPass) enough(cases []testresult.Case) Result {
	var passed []string
	skipped := 0
	for _, c := range cases {
		if c.Status == testresult.Skipped {
			skipped++
		} else if !scriptName.MatchString(c.Name) {
			passed = append(passed, c.ID())
		}
	}
	if len(passed)+skipped == 0 {
		return fail(schema.CauseNoTests, "no tests ran")
	}
	for _, name := range v.Tests {
		if i := slices.IndexFunc(cases, func(c testresult.Case) bool { return c.Is(name) && c.Status == testresult.Skipped }); i >= 0 {
			return fail(schema.CauseTestsSkipped, "test %q was skipped\n%s", name, cases[i].Message)
		}
		if !slices.ContainsFunc(cases, func(c testresult.Case) bool { return c.Is(name) }) {
			return fail(schema.CauseTestsMissing, "test %q did not run\nthese passed: %s", name, strings.Join(passed, ", "))
		}
	}
	switch {
	case len(passed) == 0:
		return fail(schema.CauseTestsSkipped, "every test was skipped")
	case len(passed) < v.MinTests:
		return fail(schema.CauseTestsMissing, "%d passed and %d skipped, but min_tests is %d", len(passed), skipped, v.MinTests)
	}
	return pass
}

func firstFew(names []string) string {
	const few = 3
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
