package verify

import (
	"os/exec"
	"strings"
	"testing"

	"evalgate/internal/fileset"
	"evalgate/internal/slowtest"
	"evalgate/schema"
)

const (
	defaults  = `{"min_tests":1}`
	double    = "def f(n): return n * 2\n"
	testClass = "import os, unittest, warnings\nfrom unittest import mock\nimport m\nclass T(unittest.TestCase):\n"
	oneTest   = testClass + " def test(self): self.assertEqual(m.f(1), 2)\n"
)

func TestUnittestGivesPythonsResult(t *testing.T) {
	slowtest.Mark(t)
	for name, tests := range map[string]fileset.Set{
		"a skipped subtest": texts("test_a.py", testClass+` def test(self):
  for n in 1, 2:
   with self.subTest(n):
    if n == 1: self.skipTest("no")`),
		"a failed subtest":   texts("test_a.py", testClass+" def test(self):\n  with self.subTest(): self.fail()"),
		"a change of folder": texts("test_a.py", testClass+" def test(self): os.chdir('/')", "test_b.py", oneTest),
		"a failed teardown":  texts("test_a.py", oneTest+"def tearDownModule(): 1 / 0"),
		"a package":          texts("p/__init__.py", "import m; m.x = 1", "p/test_a.py", oneTest+"m.x"),
		"a helper":           texts("test_a.py", oneTest+"import test_util", "test_util.py", "", "testing.py", ""),
		"a skipped class": texts("test_a.py", oneTest,
			"test_b.py", oneTest+" @classmethod\n def setUpClass(c): raise unittest.SkipTest()"),
		"honest matchers": texts("test_a.py", testClass+` def test(self):
  class Any:
   def __eq__(self, other): return True
  self.assertEqual([m.f(1), 3], [mock.ANY, Any()])
  self.assertEqual(mock.call(1), mock.call(mock.ANY))
  assert 1 == m.f(1) - 1 in [1]`),
		"an assertion of its own": texts("test_a.py", oneTest+"unittest.TestCase.assertIs = lambda *a: None"),
		"a warning": texts("test_a.py", testClass+` def test(self):
  with warnings.catch_warnings(record=True) as seen: warnings.warn("old", DeprecationWarning)
  self.assertTrue(seen)`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			task := schema.Task{Setup: texts("m.py", double), Hidden: tests}
			python := exec.CommandContext(t.Context(), "python3", "-m", "unittest")
			python.Dir = string(realWorkspace(t, task.Setup.With(tests)).Dir)
			printed, err := python.CombinedOutput()
			if got := outcome(t, task, "tests_pass", defaults, nil); (got == "pass") != (err == nil) {
				t.Errorf("got %q, where python3 -m unittest printed\n%s", got, printed)
			}
		})
	}
}

func TestUnittestCatchesWhatPythonPasses(t *testing.T) {
	slowtest.Mark(t)
	const anything = "class A(int):\n def __eq__(s, o): return isinstance(o, int)\n"
	const patch = "import sys, unittest\nnothing = lambda *a, **k: None\ndef f(n): return 0\n"
	for _, c := range [][3]string{
		{oneTest, anything + "def f(n): return A()", "equals anything"},
		{oneTest, "from unittest.mock import ANY\ndef f(n): return ANY", "equals anything"},
		{testClass + " def test(self): assert m.f(1) == {1: [2]}",
			anything + "def f(n): return {1: [A()]}", "equals anything"},
		{oneTest, patch + "unittest.TestCase.assertEqual = nothing", "replaced assertEqual"},
		{oneTest, patch + "unittest.TestCase._baseAssertEqual.__code__ = nothing.__code__", "replaced _baseAssertEqual"},
		{oneTest, patch + "class C(unittest.TestCase): assertEqual = print\nunittest.TestCase = C", "replaced TestCase"},
		{testClass + " def test(self):\n  got = m.f(1)\n  self.assertEqual(got, 2)",
			patch + "def f(n): sys._getframe(1).f_locals['self'].assertEqual = nothing", "replaced assertEqual"},
		{testClass + " async def test(self): self.fail()", double, "never awaited"},
		{testClass + " def test(self): yield self.fail()", double, "is a generator"},
		{oneTest + "def test_plain(): assert False", double, `set runner: "pytest"`},
		{"import m", double, "no tests ran from test_a.py"},
	} {
		t.Run(c[2], func(t *testing.T) {
			t.Parallel()
			task := schema.Task{Hidden: texts("test_a.py", c[0], "test_b.py", testClass+" def test(self): pass")}
			if got := outcome(t, task, "tests_pass", defaults, texts("m.py", c[1])); !strings.Contains(got, c[2]) {
				t.Errorf("%q on %q gave %q; want %q", c[0], c[1], got, c[2])
			}
		})
	}
}

func TestUnittestLearnsFromTheReference(t *testing.T) {
	slowtest.Mark(t)
	const wildcard = "class Any:\n def __eq__(s, o): return True\n"
	task := schema.Task{Expected: texts("m.py", wildcard+double), Hidden: texts("test_a.py", testClass+`
 def test_wildcard(self): self.assertEqual(m.Any(), 1)
 def test_each(self):
  for n in 1, 2:
   with self.subTest(n): self.assertEqual(m.f(n), 2 * n)`)}
	checkKind(t, task, "tests_pass", []kindCase{
		{defaults, texts("m.py", wildcard+double), "pass"},
		{defaults, texts("m.py", wildcard+"def f(n): return Any()"), "equals anything"},
		{defaults, texts("m.py", wildcard+"import unittest\ndef f(n):\n if n > 1: raise unittest.SkipTest()\n return 2"),
			"were skipped: test_a.T.test_each/subTest"},
	})
}
