package fromcommit

import (
	"slices"
	"strings"
	"testing"

	"evalgate/internal/fileset"
	"evalgate/internal/testresult"
	"evalgate/internal/verify"
)

// filesOf takes paths and contents in turn.
func filesOf(pairs ...string) fileset.Set {
	files := fileset.Set{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = fileset.File{Data: fileset.Text(pair[1])}
	}
	return files
}

func wantNames(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %q; want %q", what, got, want)
	}
}

func TestSplitPartsTestsFromTheFix(t *testing.T) {
	const header = "//go:build unix\n\npackage a_test\n"
	before := filesOf("a.go", "1", "gone.go", "", "old_test.go", header+"\nfunc TestA() {}\n",
		"testdata/old.go", "", "run.sh", "", "same_test.go", "")
	after := filesOf("a.go", "2", "new_test.go", "", "testdata/new file.txt", "", "same_test.go", "",
		"web/__fixtures__/page.html", "", "evals/tasks/x/task.cue", "", "docs/.DS_Store", "")
	after["run.sh"] = fileset.File{Exec: true}
	c := split(before, after, []string{"evals/tasks"})
	wantNames(t, "hidden", c.hidden.Paths(),
		"new_test.go", "old_test.go", "testdata/new file.txt", "web/__fixtures__/page.html")
	wantNames(t, "expected", c.expected.Paths(), "a.go", "run.sh")
	wantNames(t, "deletes", c.deletes, "gone.go")
	if got := c.hidden["old_test.go"].Data.String(); got != header {
		t.Errorf("a removed test is hidden as %q; want %q", got, header)
	}
}

func TestLanguageIsThatOfTheTests(t *testing.T) {
	c := change{start: filesOf("go.mod", "", "package.json", ""), expected: filesOf("a.go", "")}
	for test, want := range map[string]string{"web/a.test.ts": "node", "testdata/a.py": "go", "test_a.py": "python"} {
		c.hidden = filesOf(test, "")
		got, err := c.language()
		if err != nil || got.name != want {
			t.Errorf("the language with %s = %v, %v; want %s", test, got, err, want)
		}
	}
	_, err := change{hidden: filesOf("sub/a_test.go", "")}.language()
	if err == nil || !strings.Contains(err.Error(), "--repo") {
		t.Errorf("with no go.mod, got %v; want advice to pass --repo", err)
	}
}

func TestNodeRunnerFollowsTheManifest(t *testing.T) {
	for manifest, want := range map[string]string{
		`{}`: "node",
		`{"scripts": {"test": "node --test"}, "devDependencies": {"jest": "1"}}`:         "node",
		`{"scripts": {"test": "npm run unit"}, "devDependencies": {"vitest": "1"}}`:      "vitest",
		`{"scripts": {"test": "tsc && jest --coverage"}}`:                                "jest",
		`{"scripts": {"test": "nyc mocha -r env -R spec --bail 'test/*.js' && eslint"}}`: "mocha -r env test/*.js",
	} {
		p, err := proposeNode(filesOf("package.json", "\uFEFF"+manifest))
		if err != nil {
			t.Fatal(err)
		}
		wantNames(t, manifest, append([]string{p.runner}, p.args...), strings.Fields(want)...)
	}
}

// reportOf takes tests such as "+TestPasses" and "-TestFails". "!" is a package that does not build.
func reportOf(tests string) verify.TestReport {
	statuses := map[byte]testresult.Status{
		'+': testresult.Passed, '-': testresult.Failed, '!': testresult.Errored, '~': testresult.Skipped,
	}
	var report verify.TestReport
	report.Passed = !strings.ContainsAny(tests, "-!")
	for test := range strings.FieldsSeq(tests) {
		report.Cases = append(report.Cases, testresult.Case{Class: "pkg", Name: test[1:], Status: statuses[test[0]]})
	}
	return report
}

func TestMeasure(t *testing.T) {
	for _, tc := range []struct{ name, runs, tests, ignore, refusal string }{
		{name: "one turns", runs: "+A +B|-A +B|+A +B|-A +B", tests: "A"},
		{name: "the parent does not build", runs: "+New +B|!|+New +B|!", tests: "New"},
		{name: "nor has it a new test", runs: "+A +B|!|+A +B|!", tests: "A B"},
		{name: "a panic hides another", runs: "-C|+A -D|+A|-A|+A|-A", tests: "A", ignore: "C D"},
		{name: "one of two is flaky", runs: "+A +B|-A -B|+A +B|-A +B", tests: "A"},
		{name: "none turns", runs: "+A|+A", refusal: "no test turns"},
		{name: "skipped is not failing", runs: "+A +B|~A +B", refusal: "no test turns"},
		{name: "the commit does not build", runs: "!", refusal: "do not pass on the commit"},
		{name: "the commit is flaky", runs: "+A|-A|-A", refusal: "flaky"},
		{name: "the parent is flaky", runs: "+A|-A|+A|+A", refusal: "flaky"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := &draft{change: change{hidden: filesOf("a_test.go", "func New")}, proposal: proposal{runner: "go"}}
			runs := strings.Split(tc.runs, "|")
			err := d.measure(func(string) (verify.TestReport, error) {
				report := reportOf(runs[0])
				runs = runs[1:]
				return report, nil
			})
			if (err != nil) != (tc.refusal != "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
				t.Fatalf("got the error %v; want %q", err, tc.refusal)
			}
			if err == nil {
				wantNames(t, "tests", d.tests, strings.Fields(tc.tests)...)
				wantNames(t, "ignore", d.ignore, strings.Fields(tc.ignore)...)
			}
		})
	}
}
