package testresult

import (
	"bytes"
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
	Time    string      `xml:"time,attr"`
	Status  string      `xml:"status,attr"`
	Skipped []junitNote `xml:"skipped"`
	junitFaults
}

type junitFaults struct {
	Failure []junitNote `xml:"failure"`
	Error   []junitNote `xml:"error"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

func (n junitNote) String() string {
	if strings.Contains(n.Body, n.Message) {
		return strings.TrimSpace(n.Body)
	}
	return strings.TrimSpace(n.Message + "\n" + n.Body)
}

// JUnit reads a JUnit XML report, whose suites may be nested.
func JUnit(data []byte) ([]Case, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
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
	return skipHollow(root.results()), nil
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

func (s junitSuite) results() []Case {
	var cases []Case
	for _, c := range s.Cases {
		cases = append(cases, c.result(s.Name))
	}
	for _, inner := range s.Suites {
		cases = append(cases, inner.results()...)
	}
	own := Case{Suite: s.Name, Name: cmp.Or(s.Name, s.XMLName.Local), Status: Errored}
	if faults := slices.Concat(s.Failure, s.Error); len(faults) > 0 {
		own.Message = faults[0].String()
		return append(cases, own)
	}
	if number(s.Failures)+number(s.Errors) > 0 && !slices.ContainsFunc(cases, func(c Case) bool { return c.Status < Skipped }) {
		own.Message = "the suite counts failures that none of its tests shows"
		return append(cases, own)
	}
	return cases
}

func (j junitCase) result(suite string) Case {
	c := Case{Suite: suite, Class: j.Class, Name: j.Name, Status: Passed, Seconds: number(j.Time)}
	switch status := strings.ToLower(j.Status); {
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
