package testresult

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the properties' seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var parsers = map[string]Parser{"junit": JUnit, "go": Go, "tap": TAP, "jest": Jest, "cargo": Cargo}

// events writes "action test output" triples as `go test -json` does; "-" is the package.
func events(lines ...string) string {
	var b strings.Builder
	for _, line := range lines {
		f := append(strings.Fields(line), "")
		fmt.Fprintf(&b, `{"Action":%q,"Package":"p","Test":%q,"Output":%q}`+"\n", f[0], strings.Trim(f[1], "-"), f[2]+"\n")
	}
	return b.String()
}

var samples = []struct{ format, input, want string }{
	{"junit", `<testsuite><testcase classname="c" name="a"/><testcase name="b"><skipped/></testcase></testsuite>`, "c.a=pass b=skip"},
	{"junit", "\ufeff" + `<testsuites><testsuite><testsuite><testcase name="a"><failure/><skipped/></testcase></testsuite></testsuite></testsuites>`, "a=fail"},
	{"junit", `<testsuite><testcase name="a"><error/></testcase><testcase name="b" status="notrun"/></testsuite>`, "a=error b=skip"},
	{"junit", `<testsuite name="s" errors="1"><testcase name="a"/></testsuite>`, "a=pass s=error"},
	{"junit", `<testsuite name="s"><error message="setup"/></testsuite>`, "s=error"},
	{"junit", `<?xml version="1.0" encoding="ISO-8859-1"?><testsuite><testcase name="` + "\xe9" + `"/></testsuite>`, "é=pass"},
	{"junit", `<testsuites tests="9"/>` + "\n", ""},
	{"junit", `<testsuite><testcase name="a"/>`, "unreadable"},
	{"junit", `<testsuite/><testsuite/>`, "unreadable"},
	{"junit", `<html/>`, "unreadable"},
	{"junit", "", "unreadable"},
	{"go", "noise\n" + events("run A", "pass A", "run B", "skip B", "pass -"), "p.A=pass p.B=skip"},
	{"go", events("run A", "fail A", "run A", "pass A", "fail -"), "p.A=fail"},
	{"go", events("run A", "pass -"), "p.A=fail"},
	{"go", events("start -", "run A", "pass A"), "p.A=pass p=error"},
	{"go", events("run A", "run A/x", "run A/x/y", "skip A/x/y", "pass A/x", "pass A", "pass -"), "p.A=skip p.A/x=skip p.A/x/y=skip"},
	{"go", events("output - ok", "pass -"), "p=error"},
	{"go", events("output - PASS", "pass -"), ""},
	{"go", "ok  p 0.1s\n", "unreadable"},
	{"tap", "TAP version 14\r\n1..4\r\nok 1 - a\\#b\r\nnot ok 2 b\r\nok # SKIP why\r\nnot ok 4 - d # TODO\r\n", "a#b=pass b=fail 3=skip d=skip"},
	{"tap", "not ok 1 - a # SKIP\n1..1\n", "a=fail"},
	{"tap", "ok 1 - a\n  ---\n  log: |\n    not ok 9\n  ...\nokay\n1..1\n", "a=pass"},
	{"tap", "    not ok 1 - x\n    1..1\nok 1 - a\n1..1\n", "a/x=fail a=pass"},
	{"tap", "    ok 1 - x # skip\n    1..1\nok 1 - a\n1..1\n", "a/x=skip a=skip"},
	{"tap", "    1..2\n    ok 1 - x\nok 1 - a\n1..1\n", "a/x=pass a=fail"},
	{"tap", "ok 1 - a\n  ---\n  type: 'suite'\n  ...\n1..1\n", "a=skip"},
	{"tap", "1..1\nok 1 - a\nBail out! no database\n", "a=pass Bail out!=error"},
	{"tap", "1..1\nok 1 - f # time=1ms {\n    1..1\n    ok 1 - d {\n        1..1\n        ok 1 - a # time=2ms\n    }\n}\n",
		"f/d/a=pass f/d=pass f=pass"},
	{"tap", "1..1\nok 1 - f # time=1ms {\n    1..1\n    ok 1 - a # SKIP\n}\n", "f/a=skip f=skip"},
	{"tap", "1..1\nok 1 - f # time=1ms {\n    1..2\n    ok 1 - a\n", "unreadable"},
	{"tap", "1..2\nok 1 - opens {\nok 2 - b\n", "opens {=pass b=pass"},
	{"junit", `<testsuite failures="1"><testcase name="a"><skipped type="todo"/><failure/></testcase></testsuite>`,
		"a=skip"},
	{"junit", "<testsuite><testcase name='a'><system-out>\x1b[0m</system-out></testcase></testsuite>", "a=pass"},
	{"cargo", "running 1 test\ntest m::a ... noise\nok\ntest result: ok. 1 passed; 0 failed;\n", "m.a=pass"},
	{"cargo", "running 2 tests\ntest a ... ok\n", "a=pass cargo test=error"},
	{"cargo", "error: could not compile\n", "unreadable"},
	{"jest", `{"testResults":[{"name":"f","status":"failed"}]}`, "f=error"},
	{"jest", `{"success":true}`, "unreadable"},
	{"tap", "1..0 # SKIP\n", ""},
	{"tap", "ok 1\n", "unreadable"},
	{"tap", "1..2\nok 1\n", "unreadable"},
	{"tap", "1..2\nok 1\nok 1\n", "unreadable"},
	{"tap", "1..1\nok 1\n1..1\n", "unreadable"},
}

func TestParsers(t *testing.T) {
	for _, s := range samples {
		cases, err := parsers[s.format](strings.NewReader(s.input))
		var got []string
		for _, c := range cases {
			got = append(got, c.ID()+"="+[]string{"fail", "error", "skip", "pass"}[c.Status])
		}
		if err != nil {
			got = append(got, "unreadable")
		}
		if strings.Join(got, " ") != s.want {
			t.Errorf("%s %q gave %q, %v; want %q", s.format, s.input, got, err, s.want)
		}
	}
}

func TestIs(t *testing.T) {
	c := Case{Class: "example.com/m/pager", Name: "TestA/b"}
	for name, want := range map[string]bool{"TestA/b": true, "pager.TestA/b": true, c.ID(): true, "b": false, "TestA": false, "ger.TestA/b": false} {
		if c.Is(name) != want {
			t.Errorf("%+v.Is(%q) = %t; want %t", c, name, !want, want)
		}
	}
}

func TestNamesAsRunnersSpellThem(t *testing.T) {
	python := Case{Class: "tests.test_a.T", Name: "test_x[1-2]", File: "tests/test_a.py"}
	script := Case{Class: "sum.big", Name: "adds (twice)", File: "a.test.js"}
	for _, c := range []struct {
		test      Case
		name      string
		is, under bool
	}{
		{python, "test_x", true, true},
		{python, "tests/test_a.py::T::test_x[1-2]", true, true},
		{python, "test_x[1-3]", false, false},
		{python, "tests/test_a.py", false, true},
		{python, "test_a", false, false},
		{script, "a.test.js > sum > big > adds (twice)", true, true},
		{script, "sum big adds (twice)", true, true},
		{Case{Name: "sum/adds"}, "sum > adds", true, true},
		{script, "adds", false, false},
		{Case{Class: "p", Name: "TestA/b/c"}, "TestA/b", false, true},
		{Case{Class: "p", Name: "TestAB"}, "TestA", false, false},
	} {
		if c.test.Is(c.name) != c.is || c.test.Under(c.name) != c.under {
			t.Errorf("%+v and %q: want Is %t and Under %t", c.test, c.name, c.is, c.under)
		}
	}
}

func TestAFailureKeepsItsReasonInBoundedSpace(t *testing.T) {
	noise := strings.Repeat("x", 3*maxLineBytes)
	for _, c := range [][2]string{
		{"tap", "not ok 1 a\n  wanted 3\n    at f\n1..1\n"},
		{"tap", "not ok 1 a\n# wanted 3\n# " + noise + "\n1..1\n"},
		{"tap", "not ok 1 a\n    ---\n    error: wanted 3\n    ...\n1..1\n"},
		{"tap", "# wanted 3\n# Subtest: a\nnot ok 1 a\n  ---\n  exitCode: 1\n  ...\n1..1\n"},
		{"go", noise + "\n" + events("run A", "output A "+noise[:1<<16], "output A wanted", "fail A")},
		{"junit", "<testsuite><testcase><failure message='wanted'>" + noise + "</failure></testcase></testsuite>"},
	} {
		cases, err := parsers[c[0]](strings.NewReader(c[1]))
		if err != nil || !strings.Contains(cases[0].Message, "wanted") || len(cases[0].Message) > 2*maxMessageBytes {
			t.Errorf("%s %.80q gave %.200v, %v; want a short message with the reason", c[0], c[1], cases, err)
		}
	}
}

func TestATruncatedReportNeverLooksWhole(t *testing.T) {
	whole := map[string]string{
		"junit": `<testsuite><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite>`,
		"go":    events("start -", "run A", "pass A", "run B", "fail B", "fail -"),
		"cargo": "running 2 tests\ntest a ... ok\ntest b ... FAILED\ntest result: FAILED. 1 passed; 1 failed;\n",
		"jest":  `{"testResults":[{"assertionResults":[{"title":"a","status":"passed"}]},{"status":"failed"}]}`,
		"tap":   "ok 1 - a\nnot ok 2 - b\n1..2\n",
	}
	for format, report := range whole {
		for end := range len(report) {
			cases, err := parsers[format](strings.NewReader(report[:end]))
			worst := Passed
			for _, c := range cases {
				worst = min(worst, c.Status)
			}
			if err == nil && worst >= Skipped {
				t.Errorf("%s %q gave %+v; want an error or a failure", format, report[:end], cases)
			}
		}
	}
}

func TestTAPKeepsEachResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		passes := rapid.SliceOf(rapid.Bool()).Draw(t, "passes")
		report := fmt.Sprintf("1..%d\n", len(passes))
		for i, ok := range passes {
			report += fmt.Sprintf("%s %d - %s\n", map[bool]string{true: "ok", false: "not ok"}[ok], i+1, rapid.StringMatching(`[a-zé0-9 .-]*`).Draw(t, "name"))
		}
		cases, err := TAP(strings.NewReader(report))
		if err != nil || len(cases) != len(passes) {
			t.Fatalf("%q gave %+v, %v", report, cases, err)
		}
		for i, c := range cases {
			if (c.Status == Passed) != passes[i] {
				t.Fatalf("%q gave %+v for test %d", report, c, i+1)
			}
		}
	})
}

func FuzzParsers(f *testing.F) {
	for _, s := range samples {
		f.Add([]byte(s.input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for format, parse := range parsers {
			if cases, err := parse(bytes.NewReader(data)); err != nil && cases != nil {
				t.Errorf("%s %q gave both %+v and %v", format, data, cases, err)
			}
		}
	})
}
