package render

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/schema"
)

// Bounds on one test case, since XML parsers refuse huge text nodes.
const (
	maxJUnitMessage = 1000
	maxJUnitBody    = 64 << 10
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Time    seconds       `xml:"time,attr"`
	Score   *junitScore   `xml:"properties>property"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Out     string        `xml:"system-out,omitempty"`
}

// A junitScore is the property that holds a task's mean score.
type junitScore struct {
	Name  string  `xml:"name,attr"`
	Value float64 `xml:"value,attr"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Body    string `xml:",chardata"`
}

type seconds float64

// MarshalText keeps to the three decimals, with no exponent, that readers accept.
func (s seconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s), 'f', 3, 64), nil
}

// JUnit writes a test case for the run as a whole and one for each task. That
// of a decision has a failure or an error exactly when the gate blocks.
func JUnit(w io.Writer, v View) error {
	suite := junitSuite{junitCounts: junitCounts{Name: "evalgate"}}
	if v.Report != nil {
		suite.Name = text.Line(cmp.Or(v.Report.Suite, suite.Name))
	}
	suite.Cases = junitCases(v, suite.Name)
	for _, c := range suite.Cases {
		suite.Tests++
		suite.Time += c.Time
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	data, err := xml.MarshalIndent(junitFile{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = w.Write(bytes.Join([][]byte{[]byte(xml.Header), data, {'\n'}}, nil))
	}
	return err
}

func junitCases(v View, class string) []junitCase {
	problems, verdicts := map[string][]gate.Finding{}, map[string]gate.TaskVerdict{}
	for _, f := range v.problems() {
		problems[f.TaskID] = append(problems[f.TaskID], f)
	}
	whole := junitCase{Name: "run", Class: "evalgate"}
	if d := v.Decision; d != nil {
		whole.Name, whole.Out = "gate", junitText(append([]string{verdictLine(d)}, remarks(d)...))
		for _, task := range worstFirst(d) {
			verdicts[task.TaskID] = task
		}
	} else {
		whole.Out = junitText(summary(v.Report))
	}
	whole.fail(problems[""])
	cases := []junitCase{whole}
	for _, id := range v.TaskIDs() {
		c := junitCase{Name: text.Line(id), Class: class, File: text.Line(v.Files[id].File)}
		result := &schema.TaskResult{}
		if v.Report != nil {
			result = cmp.Or(v.Report.Task(id), result)
		}
		for _, s := range result.Attempts() {
			for _, side := range s.Sides() {
				c.Time += seconds(side.LatencyMS / 1000)
			}
		}
		if result.MeanScore != nil {
			c.Score = &junitScore{"score", *result.MeanScore}
		}
		if v.Decision == nil {
			c.measured(result)
		} else {
			c.judged(verdicts[id], problems[id])
		}
		cases = append(cases, c)
	}
	return cases
}

// skippedStatuses are those of the tasks that neither block nor vouch for the change.
var skippedStatuses = []gate.Status{gate.Stale, gate.Undecided, gate.Unguarded}

// judged sets the outcome of a task of a decision. verdict is zero if the gate reached none.
func (c *junitCase) judged(verdict gate.TaskVerdict, findings []gate.Finding) {
	switch {
	case len(findings) > 0:
		c.fail(findings)
	case verdict.Status == "":
		c.skip("not judged")
	case verdict.Quarantine != "", slices.Contains(skippedStatuses, verdict.Status):
		c.skip(standing(verdict))
	default:
		c.Out = text.Line(standing(verdict))
	}
}

// measured sets the outcome of a task of a plain run, which has no baseline to excuse a failure.
func (c *junitCase) measured(t *schema.TaskResult) {
	f, failed := shortfall(t)
	switch short := len(t.Samples) < t.Planned; {
	case failed:
		c.fail([]gate.Finding{f})
	case short && len(t.Errored) > 0:
		c.fail([]gate.Finding{{
			Verdict: gate.Inconclusive, TaskID: t.TaskID, Detail: t.Errored[len(t.Errored)-1].Detail,
			Message: text.Count(len(t.Errored), "error") + " left it short of trials",
		}})
	case short:
		c.skip(fmt.Sprintf("ran %d of %s", len(t.Samples), text.Count(t.Planned, "trial")))
	}
}

func (c *junitCase) skip(why string) {
	c.Skipped = &junitOutcome{Message: bounded(why, maxJUnitMessage, text.Line)}
}

// fail records findings, if there are any: as an error if none blames the change.
func (c *junitCase) fail(findings []gate.Finding) {
	if len(findings) == 0 {
		return
	}
	var parts []string
	for _, f := range findings {
		parts = append(parts, explanation(f))
	}
	outcome := &junitOutcome{
		Message: bounded(findings[0].Message, maxJUnitMessage, text.Line),
		Type:    text.Line(kindOf(findings[0])),
		Body:    junitText(parts),
	}
	if slices.ContainsFunc(findings, func(f gate.Finding) bool { return f.Verdict != gate.Inconclusive }) {
		c.Failure = outcome
	} else {
		c.Error = outcome
	}
}

// junitText joins untrusted lines. text.Block leaves no character that XML forbids.
func junitText(lines []string) string {
	return bounded(strings.Join(lines, "\n"), maxJUnitBody, text.Block)
}

func verdictLine(d *gate.Decision) string {
	return strings.ToUpper(string(d.Verdict)) + ": " + headline(d)
}
