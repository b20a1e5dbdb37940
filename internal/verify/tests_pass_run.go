package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"evalgate/internal/testresult"
)

// A testRun is what one run of the tests showed.
type testRun struct {
	out   Output
	ended Result // by the exit status alone

	cases   []testresult.Case // distinct, with none that is ignored
	unread  error             // why there are no cases
	excused bool              // an ignored test failed, which accounts for the exit status
	barren  []string          // test files that yielded no test

	suspicions map[string]string // of cheating, by the test's ID
}

func (r testRun) printed() string { return r.out.Stdout + r.out.Stderr }

// runTests runs the tests and reads their results.
func (v *testsPass) runTests(ctx context.Context, w Workspace) (run testRun, err error) {
	for _, name := range v.runner.reportsIn(w) {
		if err := w.Delete(name); err != nil {
			return run, fmt.Errorf("remove the old %s: %w", name, err)
		}
	}
	stdin, parse := "", v.runner.parse
	if v.runner.unittest != nil {
		run.suspicions = map[string]string{}
		stdin, parse = v.runner.unittest.start(run.suspicions)
	}
	var cases []testresult.Case
	if v.runner.report+v.runner.reports == "" {
		stream, finish := parsing(parse)
		run.out, run.ended, err = v.runTo(ctx, w, stdin, stream)
		cases, run.unread = finish()
	} else {
		run.out, run.ended, err = v.run(ctx, w, stdin)
		cases, run.unread = readReports(w, v.runner.reportsIn(w), parse)
	}
	if v.runner.report == reportFile {
		err = errors.Join(err, w.Delete(reportFile))
	}
	if err != nil || run.unread != nil {
		return run, err
	}
	cases = failUnawaited(v.settleScripts(w, relative(w, cases)), run.printed())
	run.barren = v.barren(cases)
	run.cases, run.excused = v.dropIgnored(testresult.Distinct(cases))
	return run, nil
}

// parsing returns a writer whose content is parsed as it comes, and a function that ends it.
func parsing(parse testresult.Parser) (io.Writer, func() ([]testresult.Case, error)) {
	reader, writer := io.Pipe()
	var cases []testresult.Case
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		cases, err = parse(reader)
		_, _ = io.Copy(io.Discard, reader) // so that the command is not held up
	}()
	return writer, func() ([]testresult.Case, error) {
		_ = writer.Close() // a pipe's never fails
		<-done
		return cases, err
	}
}

// reportsIn returns the paths of the runner's reports.
func (r runner) reportsIn(w Workspace) []string {
	if r.report != "" {
		return []string{r.report}
	}
	if r.reports == "" {
		return nil
	}
	names, _ := doublestar.Glob(os.DirFS(string(w.Dir)), r.reports, doublestar.WithNoFollow()) // the glob is valid
	return names
}

func readReports(w Workspace, names []string, parse testresult.Parser) (all []testresult.Case, err error) {
	if len(names) == 0 {
		return nil, errors.New("it wrote no report")
	}
	for _, name := range names {
		cases, err := readReport(w, name, parse)
		if err != nil {
			return nil, err
		}
		all = append(all, cases...)
	}
	return all, nil
}

func readReport(w Workspace, name string, parse testresult.Parser) ([]testresult.Case, error) {
	info, err := w.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a link, a folder or a device, not a regular file", name)
	}
	file, err := os.Open(filepath.Join(string(w.Dir), name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parse(file)
}

// relative takes the workspace's path, which differs in each trial, out of the tests' names.
func relative(w Workspace, cases []testresult.Case) []testresult.Case {
	for i := range cases {
		c := &cases[i]
		for _, name := range []*string{&c.Suite, &c.File, &c.Class, &c.Name} {
			*name = strings.ReplaceAll(*name, string(w.Dir)+"/", "")
		}
	}
	return cases
}

var (
	nodeFile  = regexp.MustCompile(`(^|/)(test(-[^/]+)?|[^/]+[._-]test|test/.+)\.[cm]?[jt]s$`)
	nodeNamed = regexp.MustCompile(`(^|/)(test(-[^/]+)?|[^/]+[._-](test|spec))\.[cm]?[jt]s$`)
)

// settleScripts deals with what Node reports as a passing test, named after its
// file, when that file ran no test. It is a failure, unless the file is a helper.
func (v *testsPass) settleScripts(w Workspace, cases []testresult.Case) []testresult.Case {
	parents := map[string]bool{}
	for _, c := range cases {
		parents[path.Dir(c.Name)] = true
	}
	var kept []testresult.Case
	for _, c := range cases {
		if c.Status != testresult.Passed || parents[c.Name] || !v.isScript(w, c) {
			kept = append(kept, c)
			continue
		}
		_, starts := v.task.Setup[c.Name]
		hidden, isHidden := v.task.Hidden[c.Name]
		meant := nodeNamed.MatchString(c.Name) || hidden.Data.Contains("node:test")
		if (starts || isHidden) && meant && !v.isHelper(c.Name) {
			c.Status, c.Message = testresult.Errored, "no tests ran from this file; it holds none, or it exited early"
			kept = append(kept, c)
		}
	}
	return kept
}

// isScript tells a file that Node ran from a test that is named after a file.
func (v *testsPass) isScript(w Workspace, c testresult.Case) bool {
	ext := path.Ext(c.Name)
	if !strings.HasSuffix(ext, "js") && !strings.HasSuffix(ext, "ts") || c.File != "" && c.File != c.Name {
		return false
	}
	if !nodeFile.MatchString(c.Name) && !nodeNamed.MatchString(c.Name) && !strings.Contains(v.Run.String(), c.Name) {
		return false
	}
	_, err := w.Lstat(c.Name)
	return err == nil || path.IsAbs(c.Name)
}

var unawaited = regexp.MustCompile(`coroutine '(?:[^']*\.)?(test\w*)' was never awaited`)

// failUnawaited fails the async tests that Python says were never run.
func failUnawaited(cases []testresult.Case, printed string) []testresult.Case {
	names := map[string]bool{}
	for _, m := range unawaited.FindAllStringSubmatch(printed, -1) {
		names[m[1]] = true
	}
	for i, c := range cases {
		unsupported := c.Status == testresult.Skipped && strings.Contains(c.Message, "no async plugin installed")
		if unsupported || c.Status == testresult.Passed && len(names) > 0 && names[c.BareName()] {
			cases[i].Status, cases[i].Message = testresult.Failed, "this async test is never awaited"
		}
	}
	return cases
}

// dropIgnored leaves out the tests that count for nothing, and reports whether any of them failed.
func (v *testsPass) dropIgnored(cases []testresult.Case) (kept []testresult.Case, failed bool) {
	type parent struct{ class, name string }
	excused := map[parent]bool{}
	for _, c := range cases {
		// A panic in Go ends the tests that follow, so it cannot count for nothing.
		fatal := v.Format+v.Runner == "go" && strings.Contains(c.Message, "\npanic: ")
		if fatal || !slices.ContainsFunc(v.Ignore, c.Under) {
			kept = append(kept, c)
			continue
		}
		failed = failed || c.Status < testresult.Skipped
		for i := range len(c.Name) {
			if c.Name[i] == '/' {
				above := parent{c.Class, c.Name[:i]}
				excused[above] = excused[above] || c.Status < testresult.Skipped
			}
		}
	}
	for i, c := range kept {
		if c.Inherited && excused[parent{c.Class, c.Name}] { // any other subtest that failed speaks for itself
			kept[i].Status, kept[i].Message = testresult.Passed, ""
		}
	}
	return kept, failed
}
