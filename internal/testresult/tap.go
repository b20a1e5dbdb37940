package testresult

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

var (
	tapPoint     = regexp.MustCompile(`^(not )?ok(?:$|\s+(?:(\d+)(?:\s+|$))?(?:-(?:\s+|$))?(.*))`)
	tapPlan      = regexp.MustCompile(`^1\.\.(\d+)\s*(?:#.*)?$`)
	tapDirective = regexp.MustCompile(`(?i)(?:^|\s)#\s*(?:skip\S*|todo\b)\s*(.*)`)
	tapTime      = regexp.MustCompile(`\s+# time=\S+`)
	tapHeading   = regexp.MustCompile(`^# (Subtest\b|(tests|pass|fail) +\d+$)`)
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
	open            *tapTest // the last test, while more can be said of it
}

// A tapTest is an "ok" or "not ok" line, and what has followed it.
type tapTest struct {
	failed        bool
	number, title string
	inner         tapLevel // its subtests
	braced        bool     // they followed it, in braces
	notes         excerpt
	before        string // the notes on the test before it

	// What Node says of it.
	suite, inherited, exited bool
}

// A tapReader is the state of one call of TAP.
type tapReader struct {
	levels [maxTAPDepth + 1]tapLevel
	points int
	notes  *excerpt // where lines that are not TAP go
	block  string   // the margin of the YAML block being read; "" outside one
	last   *tapTest
	fresh  bool // the line before was last's own
}

// TAP reads the Test Anything Protocol, versions 12 to 14, with subtests before
// their parent or in braces after it. The plan must be there and be met, since
// nothing else shows that a run was whole.
func TAP(r io.Reader) ([]Case, error) {
	t := tapReader{notes: &excerpt{}}
	top := &t.levels[0]
	in := newLines(r)
	for in.next(t.points) {
		if bailed := t.read(in.text); bailed {
			t.close(0)
			return append(top.cases, Case{Name: "Bail out!", Status: Errored, Message: in.text}), nil
		}
	}
	if top.open != nil && strings.HasSuffix(top.open.title, "{") && len(t.levels[1].plans) > 0 {
		return nil, errors.New("it ends inside a group of subtests")
	}
	t.close(0)
	if err := cmp.Or(in.err, top.check()); err != nil {
		return nil, err
	}
	return numberCopies(skipHollow(top.cases)), nil
}

func (t *tapReader) read(whole string) (bailed bool) {
	line := strings.TrimLeft(whole, " ")
	indent := len(whole) - len(line)
	if t.readBlock(whole[:indent], line) {
		return false
	}
	depth := indent / 4
	if indent%4 != 0 || depth >= maxTAPDepth {
		t.notes.add(whole + "\n")
		return false
	}
	level := &t.levels[depth]
	plan, point := tapPlan.FindStringSubmatch(line), tapPoint.FindStringSubmatch(line)
	switch {
	case strings.EqualFold(line[:min(len(line), len("bail out!"))], "bail out!"):
		return true
	case plan != nil && len(level.plans) < 2:
		planned, _ := strconv.Atoi(plan[1]) // one too large to parse is met by no run
		level.plans = append(level.plans, planned)
		t.notes = &excerpt{}
	case point != nil:
		t.close(depth)
		t.last = &tapTest{failed: point[1] != "", number: point[2], title: point[3], before: t.notes.String()}
		t.last.inner = t.take(depth + 1)
		level.open = t.last
		t.notes = &t.last.notes
		t.fresh = true
		t.points++
	case line == "}" && level.open != nil && strings.HasSuffix(level.open.title, "{"):
		level.open.title = strings.TrimSuffix(level.open.title, "{")
		level.open.inner, level.open.braced = t.take(depth+1), true
	case !tapHeading.MatchString(line):
		t.notes.add(whole + "\n")
	}
	return false
}

// readBlock takes the line if it belongs to a test's YAML block.
func (t *tapReader) readBlock(margin, line string) bool {
	fresh := t.fresh
	t.fresh = false
	switch {
	case fresh && margin != "" && line == "---":
		t.block = margin
		return true
	case t.block == "":
		return false
	case line != "" && len(margin) < len(t.block):
		t.block = ""
		return false
	case margin == t.block && line == "...":
		t.block, t.notes = "", &excerpt{}
		return true
	case margin == t.block:
		t.last.suite = t.last.suite || line == "type: 'suite'"
		t.last.inherited = t.last.inherited || line == "failureType: 'subtestsFailed'"
		t.last.exited = t.last.exited || strings.HasPrefix(line, "exitCode: ")
	}
	t.notes.add(strings.TrimPrefix(margin, t.block) + line + "\n")
	return true
}

// take returns the tests at a depth, and leaves it empty.
func (t *tapReader) take(depth int) tapLevel {
	t.close(depth)
	level := t.levels[depth]
	t.levels[depth] = tapLevel{}
	return level
}

// close records the open test at a depth.
func (t *tapReader) close(depth int) {
	level := &t.levels[depth]
	if level.open != nil {
		level.add(level.open)
		level.open = nil
	}
}

func (l *tapLevel) add(test *tapTest) {
	l.points++
	number, err := strconv.Atoi(test.number)
	if err != nil {
		number = l.points
	}
	if l.numbers == nil {
		l.numbers = map[int]bool{}
	}
	l.numbers[number], l.highest = true, max(l.highest, number)

	c, subtests := test.result()
	c.Name = cmp.Or(c.Name, strconv.Itoa(number))
	for _, sub := range subtests {
		sub.Name = c.Name + "/" + sub.Name
		l.cases = append(l.cases, sub)
	}
	l.cases = append(l.cases, c)
}

func (t *tapTest) result() (c Case, subtests []Case) {
	title, inner := tapTime.ReplaceAllString(t.title, ""), t.inner
	c = Case{Name: title, Status: Passed, Group: t.suite || t.braced}
	if t.failed {
		c.Status, c.Message = Failed, t.notes.String()
		c.Inherited = t.inherited || t.braced && c.Message == "" && inner.check() == nil
	}
	if t.exited { // Node gives a crash's output before the file's line
		c.Message = t.before + c.Message
	}
	c.Message = strings.TrimSpace(c.Message)
	if d := tapDirective.FindStringSubmatchIndex(title); d != nil {
		c.Name = title[:d[0]]
		todo := strings.Contains(strings.ToLower(title[d[0]:d[2]]), "todo")
		if todo || c.Status == Passed {
			c.Status, c.Message = Skipped, title[d[2]:]
			inner = tapLevel{}
		}
	}
	c.Name = tapEscapes.Replace(strings.TrimSpace(c.Name))
	planned := len(inner.plans) > 0
	if err := inner.check(); c.Status == Passed && planned && err != nil {
		c.Status, c.Message = Failed, err.Error()
	} else if c.Status == Passed && (planned || c.Group) && inner.points == 0 {
		c.Status, c.Message = Skipped, "it holds no tests"
	}
	return c, inner.cases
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
