package verify

import (
	"testing"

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
