package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"evalgate/internal/shell"
	"evalgate/internal/testresult"
	"evalgate/internal/text"
	"evalgate/schema"
)

func init() { register[testsPass]("tests_pass") }

type testsPass struct {
	runs
	Runner   string   `json:"runner"`
	Args     []string `json:"args"`
	Format   string   `json:"format"`
	Report   string   `json:"report"`
	Tests    []string `json:"tests"`
	Ignore   []string `json:"ignore"`
	MinTests int      `json:"min_tests"`

	task   *schema.Task
	index  int // among the task's verifiers
	runner runner
}

var testFormats = map[string]testresult.Parser{
	"junit": testresult.JUnit, "go": testresult.Go, "tap": testresult.TAP,
	"jest": testresult.Jest, "cargo": testresult.Cargo,
}

func (v *testsPass) prepare(task *schema.Task) (err error) {
	v.task = task
	for _, name := range v.Tests {
		if slices.Contains(v.Ignore, name) {
			return fmt.Errorf("%q is in both tests and ignore; remove it from one", name)
		}
	}
	switch own := v.Run.Shell != "" || v.Run.Argv != nil; {
	case v.Runner != "" && (own || v.Format+v.Report != ""):
		return errors.New("runner stands for run, format and report; remove them, and give the runner's arguments in args")
	case v.Runner != "":
		v.runner = runners[v.Runner](v)
	case v.Args != nil:
		return errors.New("args are a runner's arguments; add runner, or put them in run")
	case !own && v.Format+v.Report != "":
		return errors.New("format and report describe run; add run, or remove them to run Python's unittest")
	case !own:
		v.runner, err = unittestRunner(task)
	case v.Format == "":
		return errors.New(`run needs a format: "junit", "go", "tap", "jest" or "cargo"`)
	case v.Format == "junit" && v.Report == "":
		return errors.New(`format "junit" needs report, the path that run writes its XML to`)
	default:
		v.runner = runner{shown: v.Run, parse: testFormats[v.Format], testFile: testFileOf(v.Run)}
		if v.Report != "" {
			v.runner.report = path.Clean(v.Report)
		}
		return nil
	}
	v.stock = true
	v.Run, v.name = v.runner.command, v.runner.shown.String()
	return err
}

func (v *testsPass) describe(d *Description) {
	described := v.runs
	described.Run = v.runner.shown
	described.describe(d)
	d.RunsTests = true
}

func (v *testsPass) Verify(ctx context.Context, w Workspace) (Result, error) {
	run, err := v.runTests(ctx, w)
	if err != nil {
		return Result{}, err
	}
	if run.unread != nil {
		if err := v.checkRunner(ctx, w, run); err != nil {
			return Result{}, err
		}
	}
	if result := v.own(run); !result.Passed {
		return result, nil
	}
	if w.Reference == nil {
		return lesson{}.judge(run), nil
	}
	result, err := v.compare(ctx, w, run, false)
	if err != nil || result.Passed {
		return result, err
	}
	// What an earlier run learnt may be out of date, and the candidate is not to blame for that.
	return v.compare(ctx, w, run, true)
}

// compare holds a run against what the reference solution showed.
func (v *testsPass) compare(ctx context.Context, w Workspace, run testRun, fresh bool) (Result, error) {
	reference, err := w.Reference(ctx, fresh)
	if err != nil {
		return Result{}, err
	}
	learnt := reference[v.index]
	if learnt.Fault != "" {
		return Result{}, ReferenceError{fmt.Errorf(
			"the reference solution fails, so the tests to require are unknown; mend it, or list broken tests in ignore\n%s",
			learnt.Fault)}
	}
	return learnt.judge(run), nil
}

// checkRunner returns an error if a run gave no results because the runner is
// missing, as its output or the same result for the reference solution shows.
func (v *testsPass) checkRunner(ctx context.Context, w Workspace, run testRun) error {
	var why error
	missing := shell.MissingTool(v.runner.shown, run.printed())
	if missing != "" && run.out.Code != 0 && !v.startsWith(missing) {
		why = fmt.Errorf("%s is not installed; install it where `%s` finds it\n%s", missing, v.shown(), run.printed())
	}
	if w.Reference == nil {
		return why
	}
	reference, err := w.Reference(ctx, false)
	if err != nil || !reference[v.index].NoResults {
		return err
	}
	return ReferenceError{cmp.Or(why, fmt.Errorf(
		"`%s` gives no results for the reference solution either; install what it needs, or mend the task\n%s",
		v.shown(), reference[v.index].Fault))}
}

// startsWith reports whether a Python module is among the task's starting files.
func (v *testsPass) startsWith(module string) bool {
	top, _, _ := strings.Cut(module, ".")
	return slices.ContainsFunc(v.task.Setup.Paths(), func(name string) bool {
		return name == top+".py" || strings.HasPrefix(name, top+"/")
	})
}

// own judges a run by itself, with no regard to the reference solution.
func (v *testsPass) own(run testRun) Result {
	if result := v.unbroken(run); !result.Passed {
		return result
	}
	return v.enough(run.cases)
}

// unbroken passes if the run was whole and no test failed.
func (v *testsPass) unbroken(run testRun) Result {
	switch failed := failures(run.cases); {
	case run.out.TimedOut:
		return run.ended
	case !failed.Passed:
		return failed
	case !run.ended.Passed && !run.excused:
		return run.ended
	case run.unread != nil:
		unread := fail(schema.CauseNoResults, "`%s` gave no readable results: %v\n%s", v.shown(), run.unread, run.printed())
		return unread.raising(run.printed())
	case len(run.barren) > 0:
		return fail(schema.CauseNoTests, "no tests ran from %s\nif a file is not meant to hold tests, list it in ignore",
			firstFew(run.barren))
	}
	return pass
}

// failures passes if no test failed.
func failures(cases []testresult.Case) Result {
	var names, details, messages []string
	total := 0
	for _, c := range cases {
		if c.Status < testresult.Skipped {
			names, details = append(names, c.ID()), append(details, c.ID()+": "+c.Message)
			messages = append(messages, c.Message)
		}
		if c.Status < testresult.Skipped || !c.Group {
			total++
		}
	}
	if len(names) == 0 {
		return pass
	}
	return fail(schema.CauseTestsFailed, "%d of %d tests failed: %s\n%s",
		len(names), total, firstFew(names), strings.Join(details, "\n")).raising(strings.Join(messages, "\n"))
}

// enough passes if the tests that the task names or counts passed, given that none failed.
func (v *testsPass) enough(cases []testresult.Case) Result {
	var passed []string
	skipped := 0
	for _, c := range cases {
		if c.Group {
			continue
		}
		if c.Status == testresult.Skipped {
			skipped++
		} else {
			passed = append(passed, c.ID())
		}
	}
	if len(passed)+skipped == 0 {
		return fail(schema.CauseNoTests, "no tests ran")
	}
	for _, name := range v.Tests {
		i := slices.IndexFunc(cases, func(c testresult.Case) bool { return c.Status == testresult.Skipped && c.Is(name) })
		if i >= 0 {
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
		return fail(schema.CauseTestsMissing, "%d passed and %d skipped, but min_tests is %d",
			len(passed), skipped, v.MinTests)
	}
	return pass
}

func firstFew(names []string) string { return text.First(3, names) }
