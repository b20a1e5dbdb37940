package testresult

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"evalgate/internal/text"
)

// maxOuter bounds the names of nested suites, which would else grow with the square of their depth.
const maxOuter = 4096

type junitSuite struct {
	XMLName  xml.Name
	Name     string       `xml:"name,attr"`
	Failures string       `xml:"failures,attr"`
	Errors   string       `xml:"errors,attr"`
	Suites   []junitSuite `xml:"testsuite"`
	Cases    []junitCase  `xml:"testcase"`
	junitFaults
}

type junitCase struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	File    string      `xml:"file,attr"`
	Time    string      `xml:"time,attr"`
	Status  string      `xml:"status,attr"`
	Skipped []junitNote `xml:"skipped"`
	junitFaults

	Properties []junitProperty `xml:"properties>property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
	Body  string `xml:",chardata"`
}

type junitFaults struct {
	Failure []junitNote `xml:"failure"`
	Error   []junitNote `xml:"error"`
}

type junitNote struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

func (n junitNote) String() string {
	if strings.Contains(n.Body, n.Message) {
		return clip(strings.TrimSpace(n.Body))
	}
	return clip(strings.TrimSpace(n.Message + "\n" + n.Body))
}

// JUnit reads a JUnit XML report, whose suites may be nested.
func JUnit(r io.Reader) ([]Case, error) {
	decoder := xml.NewDecoder(noControls{withoutBOM(r)})
	decoder.CharsetReader = charsetReader
	var root junitSuite
	switch err := decoder.Decode(&root); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it holds no XML")
	case err != nil:
		return nil, err
	case root.XMLName.Local != "testsuites" && root.XMLName.Local != "testsuite":
		return nil, fmt.Errorf("its root element is <%s>, not <testsuites> or <testsuite>", root.XMLName.Local)
	case !errors.Is(decoder.Decode(new(struct{})), io.EOF):
		return nil, errors.New("there is more XML after its root element")
	}
	cases := skipHollow(root.results(""))
	if root.Name == "jest tests" || root.Name == "vitest tests" {
		return rankCopies(cases), nil
	}
	if slices.ContainsFunc(cases, writesOnce) {
		return numberCopies(cases), nil
	}
	return cases, nil
}

// writesOnce reports whether a case is from Mocha or Node, whose tests may share
// a name. From other runners, a name that comes again is a test that was run again.
func writesOnce(c Case) bool {
	return c.Suite == "Mocha Tests" || c.FromNode()
}

// FromNode reports whether a JUnit case is from Node's runner, which gives every test the same class.
func (c Case) FromNode() bool { return c.Class == "test" && c.Suite != "pytest" }

// noControls blanks the control characters that XML forbids. Runners copy them
// from what tests print, such as colours.
type noControls struct{ io.Reader }

func (r noControls) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, b := range p[:n] {
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' {
			p[i] = ' '
		}
	}
	return n, err
}

func charsetReader(label string, r io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return r, nil // already decoded, by its byte order mark
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(r), nil
}

func (s junitSuite) results(outer string) []Case {
	var cases []Case
	for _, c := range s.Cases {
		cases = append(cases, c.result(outer, s.Name))
	}
	around := outer
	if s.XMLName.Local == "testsuite" { // <testsuites> names the run
		around = text.Clip(outer+s.Name+" > ", maxOuter)
	}
	for _, inner := range s.Suites {
		cases = append(cases, inner.results(around)...)
	}
	own := Case{Outer: outer, Suite: s.Name, Name: cmp.Or(s.Name, s.XMLName.Local), Status: Errored}
	if faults := slices.Concat(s.Failure, s.Error); len(faults) > 0 {
		own.Message = faults[0].String()
		return append(cases, own)
	}
	shown := slices.ContainsFunc(cases, func(c Case) bool { return c.Status < Skipped })
	if number(s.Failures)+number(s.Errors) > float64(s.failedTodos()) && !shown {
		own.Message = "the suite counts failures that none of its tests shows"
		return append(cases, own)
	}
	return cases
}

// failedTodos counts the tests that failed as expected. Node adds them to a suite's failures.
func (s junitSuite) failedTodos() (n int) {
	for _, c := range s.Cases {
		if c.todo() && len(c.Failure) > 0 {
			n++
		}
	}
	for _, inner := range s.Suites {
		n += inner.failedTodos()
	}
	return n
}

func (j junitCase) todo() bool { return len(j.Skipped) > 0 && j.Skipped[0].Type == "todo" }

func (j junitCase) result(outer, suite string) Case {
	c := Case{Suite: suite, Class: j.Class, Name: j.Name, File: j.File, Status: Passed, Seconds: number(j.Time)}
	c.Outer = outer
	for _, p := range j.Properties {
		if strings.EqualFold(p.Name, "score") {
			c.Score = strings.TrimSpace(cmp.Or(p.Value, p.Body))
		}
	}
	switch status := strings.ToLower(j.Status); {
	case j.todo():
		c.Status, c.Message = Skipped, "it is still to do"
	case len(j.Failure) > 0:
		c.Status, c.Message = Failed, j.Failure[0].String()
	case len(j.Error) > 0:
		c.Status, c.Message = Errored, j.Error[0].String()
	case len(j.Skipped) > 0:
		c.Status, c.Message = Skipped, j.Skipped[0].String()
	case strings.HasPrefix(status, "fail") || status == "error":
		c.Status = Failed
	case status == "notrun" || status == "disabled" || status == "skipped":
		c.Status = Skipped
	}
	return c
}

// number reads a count or a time, which runners may leave out or mangle.
func number(attribute string) float64 {
	if n, err := strconv.ParseFloat(strings.TrimSpace(attribute), 64); err == nil && n > 0 && n < 1e15 {
		return n
	}
	return 0
}
