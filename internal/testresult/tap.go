package testresult

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	tapPoint     = regexp.MustCompile(`^(not )?ok(?:$|\s+(?:(\d+)(?:\s+|$))?(?:-(?:\s+|$))?(.*))`)
	tapPlan      = regexp.MustCompile(`^1\.\.(\d+)\s*(?:#.*)?$`)
	tapDirective = regexp.MustCompile(`(?i)(?:^|\s)#\s*(?:skip\S*|todo\b)\s*(.*)`)
	tapEscapes   = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

// maxTAPDepth is how deep subtests may nest; lines indented further are text.
const maxTAPDepth = 32

// A tapLevel is the tests seen so far at one depth.
type tapLevel struct {
	cases           []Case
	plans           []int
	points, highest int
	numbers         map[int]bool
}

// TAP reads the Test Anything Protocol, versions 12 to 14, with subtests. The
// plan must be there and be met, since nothing else shows that a run was whole.
func TAP(data []byte) ([]Case, error) {
	var levels [maxTAPDepth + 1]tapLevel
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], " ")
		indent := len(lines[i]) - len(line)
		if indent%4 != 0 || indent/4 >= maxTAPDepth {
			continue
		}
		level, inner := &levels[indent/4], &levels[indent/4+1]
		if strings.HasPrefix(strings.ToLower(line), "bail out!") {
			return append(levels[0].cases, Case{Name: "Bail out!", Status: Errored, Message: line}), nil
		} else if m := tapPlan.FindStringSubmatch(line); m != nil {
			planned, _ := strconv.Atoi(m[1]) // one too large to parse is met by no run
			level.plans = append(level.plans, planned)
		} else if m := tapPoint.FindStringSubmatch(line); m != nil {
			block := tapBlock(lines[i+1:], indent+2)
			i += len(block)
			level.add(m, block, *inner)
			*inner = tapLevel{}
		}
	}
	if err := levels[0].check(); err != nil {
		return nil, err
	}
	return skipHollow(levels[0].cases), nil
}

// tapBlock returns the YAML block that lines begin with, if they do.
func tapBlock(lines []string, indent int) []string {
	margin := strings.Repeat(" ", indent)
	if len(lines) == 0 || lines[0] != margin+"---" {
		return nil
	}
	for i, line := range lines {
		if line == margin+"..." || line != "" && !strings.HasPrefix(line, margin) {
			return lines[:i]
		}
	}
	return lines
}

// add records a match of tapPoint, with its YAML block and its subtests.
func (l *tapLevel) add(m, block []string, inner tapLevel) {
	l.points++
	number, err := strconv.Atoi(m[2])
	if err != nil {
		number = l.points
	}
	if l.numbers == nil {
		l.numbers = map[int]bool{}
	}
	l.numbers[number], l.highest = true, max(l.highest, number)

	c := Case{Name: m[3], Status: Passed}
	if m[1] != "" {
		c.Status, c.Message = Failed, strings.Join(block, "\n")
	}
	if d := tapDirective.FindStringSubmatchIndex(m[3]); d != nil {
		c.Name = m[3][:d[0]]
		if todo := strings.Contains(strings.ToLower(m[3][d[0]:d[2]]), "todo"); todo || c.Status == Passed {
			c.Status, c.Message, inner = Skipped, m[3][d[2]:], tapLevel{}
		}
	}
	c.Name = cmp.Or(tapEscapes.Replace(strings.TrimSpace(c.Name)), strconv.Itoa(number))
	group := len(inner.plans) > 0 || strings.Contains(strings.Join(block, "\n"), "  type: 'suite'")
	if err := inner.check(); c.Status == Passed && len(inner.plans) > 0 && err != nil {
		c.Status, c.Message = Failed, err.Error()
	} else if c.Status == Passed && group && inner.points == 0 {
		c.Status, c.Message = Skipped, "it holds no tests"
	}
	for _, sub := range inner.cases {
		sub.Name = c.Name + "/" + sub.Name
		l.cases = append(l.cases, sub)
	}
	l.cases = append(l.cases, c)
}

func (l *tapLevel) check() error {
	switch {
	case len(l.plans) == 0:
		return errors.New("it has no plan, such as 1..3")
	case len(l.plans) > 1:
		return errors.New("it has more than one plan")
	case l.plans[0] != l.points:
		return fmt.Errorf("it plans %d tests and reports %d", l.plans[0], l.points)
	case len(l.numbers) != l.points || l.highest != l.points:
		return errors.New("its test numbers repeat or lie outside its plan")
	}
	return nil
}
