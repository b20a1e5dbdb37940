package verify

import (
	"fmt"
	"testing"

	"evalgate/internal/fileset"
	"evalgate/internal/testresult"
	"evalgate/schema"
)

func TestTestsPassReadsResults(t *testing.T) {
	const tap, good = `{"run":"cat out","format":"tap","min_tests":1`, `<testsuite><testcase name="a"/></testsuite>`
	mixed := texts("out", "1..2\nok 1 a\nok 2 b # SKIP\n")
	checkKind(t, schema.Task{}, "tests_pass", []kindCase{
		{tap + `,"tests":["a"]}`, mixed, "pass"},
		{tap + `,"tests":["b"]}`, mixed, `fail: test "b" was skipped`},
		{tap + `,"tests":["c"]}`, mixed, `fail: test "c" did not run`},
		{tap + `,"min_tests":2}`, mixed, "fail: 1 passed and 1 skipped"},
		{tap + `,"run":"cat out; false"}`, mixed, "status 1"},
		{tap + `}`, texts("out", "1..2\nok 1 a\nnot ok 2 b\n"), "fail: 1 of 2 tests failed: b"},
		{tap + `}`, texts("out", "1..1\nok 1 # SKIP\n"), "fail: every test was skipped"},
		{tap + `}`, texts("out", "1..0\n"), "fail: no tests ran"},
		{tap + `}`, texts("out", "1..1\nok 1 - /a b/m.test.js\n"), "fail: no tests ran"},
		{tap + `}`, texts("out", "all good"), "fail: `cat out` gave no readable results"},
		{`{"run":"cp good r.xml","format":"junit","report":"r.xml"}`, texts("good", good), "pass"},
		{`{"run":"true","format":"junit","report":"r.xml"}`, texts("r.xml", good), "r.xml does not exist"},
		{`{"run":"true","format":"junit"}`, nil, "invalid"},
		{`{"run":"true"}`, nil, "invalid"},
		{`{"format":"go"}`, nil, "invalid"},
		{`{}`, nil, "invalid: tests_pass: no starting or hidden file"},
	})
}

func TestTestsPassRunsUnittest(t *testing.T) {
	const config, right, wrong = `{"min_tests":1}`, "def f(n): return n * 2\n", "def f(n): return 0\n"
	// The module is named after one in the standard library, as a task's may be.
	task := schema.Task{Setup: texts("wave.py", wrong), Hidden: texts("tests/test_f.py", `
import operator, fractions, unittest
from wave import f
class T(unittest.TestCase):
    def test_zero(self): self.assertEqual(f(0), 0)
    def test_more(self):
        for n in 1, 2:
            with self.subTest(n): self.assertEqual(fractions.Fraction(f(n)), fractions.Fraction(2 * n))
    @unittest.skip("later")
    def test_later(self): pass
    def test_elsewhere(self): self.skipTest("not here")
`)}
	checkKind(t, task, "tests_pass", []kindCase{
		{`{"min_tests":2,"tests":["T.test_more"]}`, texts("wave.py", "print('noise')\n"+right), "pass"},
		{config, nil, "tests failed: tests.test_f.T.test_more"},
		{config, texts("wave.py", "def f(:"), "SyntaxError"},
		{config, texts("wave.py", "import sys; sys.exit(0)"), "SystemExit"},
		{config, texts("wave.py", `import os; os.write(4, b'[{"Name":"a","Status":3}]'); os._exit(0)`), "ended before the tests did"},
		{config, texts("wave.py", "import unittest\ndef f(n):\n if n: raise unittest.SkipTest()\n return 0"), "the code under test skipped it"},
		{config, texts("unittest.py", "", "fractions.py", "def Fraction(n): return 0"), "T.test_more"},
		{`{"min_tests":3}`, texts("wave.py", right, "test_own.py", "import unittest\nclass U(unittest.TestCase):\n def test(self): pass"), "2 passed and 2 skipped"},
	})
}

// reported is a task whose runner prints the file "out", which the reference solution writes.
func reported(reference string, hidden ...string) schema.Task {
	return schema.Task{Expected: texts("out", reference), Hidden: texts(hidden...)}
}

func TestTestsPassRequiresWhatTheReferencePasses(t *testing.T) {
	const tap = `{"run":"cat out","format":"tap","min_tests":1`
	task := reported("1..4\nok - a\nok - b\nok - b\nok - c # SKIP\n", "spec.txt", `"a" "b" "c"`)
	checkKind(t, task, "tests_pass", []kindCase{
		{tap + `}`, texts("out", "1..4\nok - b\nok - a\nok - b\nok - more\n"), "pass"},
		{tap + `}`, texts("out", "1..3\nok - a # SKIP\nok - b\nok - b\n"), "passes were skipped: a"},
		{tap + `}`, texts("out", "1..3\nok - mine\nok - b\nok - b\n"), "passes did not run: a"},
		{tap + `}`, texts("out", "1..2\nok - a\nok - b\n"), "passes did not run: b"},
		{tap + `,"ignore":["a"]}`, texts("out", "1..2\nok - b\nok - b\n"), "pass"},
		{tap + `,"ignore":["a"],"tests":["a"]}`, nil, "invalid"},
		{tap + `}`, nil, "fail: `cat out` exited with status 1"},
	})
	for reference, want := range map[string]string{
		"1..2\nok - a\nnot ok - b\n": "error: tests_pass could not judge: the reference solution fails",
		"1..1\nok - a # SKIP\n":      "it passes no test",
		"":                           "the reference solution fails",
	} {
		checkKind(t, reported(reference), "tests_pass", []kindCase{{tap + `}`, texts("out", "1..1\nok - a\n"), want}})
	}
	checkKind(t, reported(""), "tests_pass", []kindCase{{tap + `}`, nil, "no results for the reference solution either"}})
}

func TestTestsPassAllowsForNamesThatChange(t *testing.T) {
	const config = `{"run":"python3 tap_test.py","format":"tap","min_tests":1}`
	task := schema.Task{Expected: texts("n", "3"), Hidden: texts("tap_test.py", `
import os, random, string, time
n = int(open("n").read())
names = ["fixed", f"in {os.getcwd()}/data", f"took {os.path.exists('slow') * 7}ms"]
names += ["random/" + "".join(random.sample(string.ascii_letters, 20)) for _ in range(n)] + ["random"]
print(f"1..{len(names)}", *(f"ok - {name}" for name in names), sep="\n")
`)}
	checkKind(t, task, "tests_pass", []kindCase{
		{config, texts("n", "3", "slow", ""), "pass"},
		{config, texts("n", "2"), "did not run: random/"},
	})
}

func TestTestsPassDoesNotRequireTheReferencesOwnTests(t *testing.T) {
	const config = `{"run":"cat out","format":"cargo","min_tests":1}`
	const summary = "test result: ok. %d passed; 0 failed;\n"
	task := schema.Task{
		Setup: texts("src/lib.rs", "#[test] fn old() {}"),
		Expected: texts("src/lib.rs", "#[test] fn old() {} #[test] fn new() {}", "out",
			"running 3 tests\ntest old ... ok\ntest new ... ok\ntest src/lib.rs - f (line 3) ... ok\n"+fmt.Sprintf(summary, 3)),
	}
	checkKind(t, task, "tests_pass", []kindCase{
		{config, texts("out", "running 1 test\ntest old ... ok\n"+fmt.Sprintf(summary, 1)), "pass"},
		{config, texts("out", "running 1 test\ntest new ... ok\n"+fmt.Sprintf(summary, 1)), "did not run: old"},
	})
}

func TestTestsPassIgnores(t *testing.T) {
	const config = `{"run":"cat out; false","format":"tap","min_tests":1,"ignore":["p/old"]}`
	const parent = "    1..2\nnot ok - p\n  ---\n  failureType: '%s'\n  ...\n1..1\n"
	out := func(subtests, why string) fileset.Set { return texts("out", subtests+fmt.Sprintf(parent, why)) }
	checkKind(t, schema.Task{}, "tests_pass", []kindCase{
		{config, out("    not ok - old\n    ok - new\n", "subtestsFailed"), "pass"},
		{config, out("    not ok - old\n    not ok - new\n", "subtestsFailed"), "failed: p/new"},
		{config, out("    not ok - old\n    ok - new\n", "testCodeFailure"), "failed: p"},
		{config, texts("out", "1..2\nok - p/old\nok - new\n"), "exited with status 1"},
		{config, texts("out", "1..1\nnot ok - p/old\n"), "no tests ran"},
	})
}

func TestTestsPassCountsDistinctTests(t *testing.T) {
	const junit = `{"run":"cp out r.xml","format":"junit","report":"r.xml","min_tests":2}`
	const tap = `{"run":"cat out","format":"tap","min_tests":2}`
	task := schema.Task{Hidden: texts("a.test.js", "", "arrow.js", "", "test/helper.js", "")}
	checkKind(t, task, "tests_pass", []kindCase{
		{junit, texts("out", `<testsuite><testcase name="a"/><testcase name="a"/></testsuite>`), "1 passed and 0 skipped"},
		{tap, texts("out", "1..2\nok - arrow.js\nok - class.js\n"), "pass"},
		{tap, texts("out", "1..2\nok - a\nok - test/helper.js\n"), "1 passed and 0 skipped"},
		{tap, texts("out", "1..3\nok - a\nok - b\nok - a.test.js\n"), "no tests ran from this file"},
		{tap, texts("out", "1..1\nok - f {\n    1..1\n    ok - a\n}\n"), "1 passed and 0 skipped"},
	})
}

func TestAMissingRunnerIsAnError(t *testing.T) {
	const config = `{"run":"python3 -m no_such_runner","format":"tap"}`
	checkKind(t, schema.Task{}, "tests_pass", []kindCase{
		{config, nil, "error: tests_pass could not judge: no_such_runner is not installed"},
		{`{"runner":"go","format":"go"}`, nil, "invalid"},
		{`{"args":["x"]}`, nil, "invalid"},
	})
	written := schema.Task{Expected: texts("no_such_runner.py", "print('1..1\\nok')")}
	checkKind(t, written, "tests_pass", []kindCase{{config, nil, "fail: "}})
	t.Setenv("PATH", t.TempDir())
	for name := range runners {
		checkKind(t, schema.Task{}, "tests_pass", []kindCase{{`{"runner":"` + name + `"}`, nil, "is not on PATH"}})
	}
}

func TestAHiddenTestFileMustYieldATest(t *testing.T) {
	const file = "package p\nimport \"testing\"\nfunc %s(t *testing.T) {}\n"
	const own = `{"run":"go test -json -vet=off ./...","format":"go","min_tests":1`
	task := schema.Task{
		Setup:  texts("go.mod", "module p\n"),
		Hidden: texts("a_test.go", fmt.Sprintf(file, "TestA"), "b_test.go", fmt.Sprintf(file, "testB")),
	}
	checkKind(t, task, "tests_pass", []kindCase{
		{own + `}`, nil, "no tests ran from b_test.go"},
		{own + `,"ignore":["b_test.go"]}`, nil, "pass"},
	})
}

func TestASecondRunKeepsTheNamesThatItRepeats(t *testing.T) {
	tests := func(names ...string) (l lesson) {
		for _, name := range names {
			l.Required = append(l.Required, required{Key: testresult.Key{Name: name}, Naming: computed})
		}
		return l
	}
	for _, c := range []struct {
		first, second lesson
		want          int
	}{
		{tests("a", "b", "x"), tests("a", "b", "y"), 3},
		{tests("a", "b", "x", "y"), tests("a", "b", "z"), 2},
		{tests("x", "y"), tests("z"), 1},
	} {
		if got := c.first.confirm(c.second).Required; len(got) != c.want {
			t.Errorf("%v then %v require %v; want %d tests", c.first, c.second, got, c.want)
		}
	}
}
