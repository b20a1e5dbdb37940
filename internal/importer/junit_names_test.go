package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func suite(name string, inside ...string) string {
	return fmt.Sprintf(`<testsuite name=%q>%s</testsuite>`, name, strings.Join(inside, ""))
}

func TestJUnitIDs(t *testing.T) {
	const (
		plain = `<testcase classname="c" name="t"/>`
		node  = `<testcase classname="test" name="t"/>`
	)
	inFile := func(path string) string { return `<testcase name="t" file="` + path + `"/>` }
	for name, c := range map[string]struct {
		xml         string
		asked, want []string
	}{
		"pytest": {xml: suite("pytest", `<testcase classname="test" name="t" file="test.py"/>`), want: []string{"test.t"}},
		"Node":   {xml: suite("a", suite("b", node)) + node + node, want: []string{"a > b: test.t", "test.t", "test.t #2"}},
		"suites": {xml: suite("a", plain) + suite("b", plain), want: []string{"a: c.t", "b: c.t"}},
		"Node's outer suites": {
			xml:  suite("a", suite("s", node)) + suite("b", suite("s", node)),
			want: []string{"a > s: test.t", "b > s: test.t"},
		},
		"outer suites": {
			xml:  suite("a", suite("s", plain)) + suite("b", suite("s", plain)),
			want: []string{"a > s: c.t", "b > s: c.t"},
		},
		"files":      {xml: inFile("/co/a/x.js") + inFile("/co/b/x.js"), want: []string{"a/x.js: t", "b/x.js: t"}},
		"run again":  {xml: suite("a", plain, plain), want: []string{"c.t"}},
		"asked file": {xml: inFile("/else/b/x.js"), asked: []string{"b/x.js: t"}, want: []string{"b/x.js: t"}},
		"asked":      {xml: suite("b", plain), asked: []string{"b: c.t"}, want: []string{"b: c.t"}},
		"not asked":  {xml: suite("a", plain), asked: []string{"b: c.t"}, want: []string{"c.t"}},
		"nameless":   {xml: `<testcase name=" "/>` + plain, want: []string{"(unnamed)", "c.t"}},
		"line break": {xml: `<testcase name="a&#10;b&#x2028;c"/>`, want: []string{`a\nb\u2028c`}},
	} {
		r, err := importFiles(t, files{"r.xml": "<testsuites>" + c.xml + "</testsuites>"}, Options{Asked: c.asked})
		if err != nil {
			t.Fatal(name, err)
		}
		var got []string
		for _, task := range r.Tasks {
			got = append(got, task.TaskID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the ids are %q; want %q", name, got, c.want)
		}
	}
}

func TestJestNamesakesInAnyOrder(t *testing.T) {
	passed := suite("undefined", `<testcase name="t"/>`)
	failed := suite("undefined", `<testcase name="t"><failure/></testcase>`)
	run := func(suites string) string { return `<testsuites name="jest tests">` + suites + `</testsuites>` }
	r, err := importFiles(t, files{"1.xml": run(passed + failed), "2.xml": run(failed + passed)}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := summary(r), "t=2/2+0:2 t #2=0/2+0:2"; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}
