package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/internal/text"
	"evalgate/schema"
)

// Where only the suite as a whole is tested, every task is unguarded by design.
// Each is then shown by which way its observed rate went.
const (
	lower  gate.Status = "lower"
	higher gate.Status = "higher"
	level  gate.Status = "level"
)

// quarantined stands in for a task's status, since such a task has no say in the verdict.
const quarantined gate.Status = "quarantined"

// The most tasks that are listed in full.
const (
	maxTerminalRows = 30
	maxCommentRows  = 100
	maxUnguarded    = 3 // more would bury the tasks that need action
)

// longListRows is how many tasks of a status a longer list has. It has all those of any other.
var longListRows = map[gate.Status]int{
	lower: 10, gate.Improved: 10, higher: 0, level: 0, gate.Unguarded: 0, gate.Held: 0,
}

// worstFirst returns a decision's tasks as they are shown: by status, and by id within each.
func worstFirst(d *gate.Decision) []gate.TaskVerdict {
	tasks := slices.Clone(d.Tasks)
	for i, v := range tasks {
		if d.Scope == schema.SuiteScope && v.Status == gate.Unguarded {
			tasks[i].Status = direction(v)
		}
	}
	slices.SortStableFunc(tasks, func(a, b gate.TaskVerdict) int {
		return statusRank(a.Status) - statusRank(b.Status)
	})
	return tasks
}

func direction(v gate.TaskVerdict) gate.Status {
	rise := v.Current.Passes*v.Baseline.Trials - v.Baseline.Passes*v.Current.Trials
	if rise == 0 && v.Scores != nil {
		rise = scoreRise(v.Scores)
	}
	switch {
	case rise < 0:
		return lower
	case rise > 0:
		return higher
	}
	return level
}

// statusCounts says how many of the tasks have each status.
func statusCounts(tasks []gate.TaskVerdict) string {
	n := map[gate.Status]int{}
	for _, v := range tasks {
		if v.Quarantine != "" {
			v.Status = quarantined
		}
		n[v.Status]++
	}
	var counts []string
	for _, status := range shownStatuses {
		if count := n[status.Name]; count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, status.Name))
		}
	}
	return strings.Join(counts, ", ")
}

// headline sums a decision up in one line, after the verdict's word.
func headline(d *gate.Decision) string {
	if len(d.Tasks) == 0 {
		return text.Count(len(d.Findings), "problem") + " found before any trial"
	}
	counts := statusCounts(worstFirst(d))
	if d.Scope == schema.SuiteScope {
		counts = fmt.Sprintf("%s as a whole (%s)", text.Count(len(d.Tasks), "task"), counts)
	}
	line := fmt.Sprintf("%s against %s, in %s",
		counts, strings.TrimSpace("baseline "+d.BaselineVersion), text.Count(d.TrialsRun, "trial"))
	paid := slices.DeleteFunc(controls(d.Report), func(s schema.Sample) bool { return s.Reused })
	if len(paid) > 0 {
		line += fmt.Sprintf(", %d of them the control's", len(paid))
	}
	line += wording.Part(d.Part)
	if d.Scores != nil {
		line += "; mean score " + scoreMove(d.Scores)
	}
	return line
}

// A listing is a table of a decision's tasks, worst first.
type listing struct {
	header   []string
	rows     [][]string
	unlisted string // a sentence that counts the tasks that were left out; "" if none was
}

// listTasks lists every task if there are at most limit, and else those that a reader needs.
func listTasks(d *gate.Decision, limit int) listing {
	var listed, unlisted []gate.TaskVerdict
	rows := map[gate.Status]int{}
	manyUnguarded := d.Count(gate.Unguarded) > maxUnguarded
	for _, v := range worstFirst(d) {
		most, bounded := longListRows[v.Status]
		long := len(d.Tasks) > limit || v.Status == gate.Unguarded && manyUnguarded
		if long && v.Quarantine == "" && bounded && rows[v.Status] >= most {
			unlisted = append(unlisted, v)
			continue
		}
		listed = append(listed, v)
		rows[v.Status]++
	}
	l := listing{header: []string{
		"task", "status", "baseline", "current", "control", "baseline score", "current score", "control score", "errors",
	}}
	for _, v := range listed {
		control := ""
		if v.Control != nil {
			control = v.Control.String()
		}
		passes := []string{v.TaskID, statusLabel(v), v.Baseline.String(), v.Current.String(), control}
		l.rows = append(l.rows, slices.Concat(passes, scoreCells(v.Scores), []string{strconv.Itoa(v.Errors)}))
	}
	l.header = dropEmpty(l.header, l.rows, "control", "baseline score", "current score", "control score")
	if unlisted != nil {
		l.unlisted = "not listed: " + statusCounts(unlisted)
	}
	return l
}

// dropColumn takes a column out of the rows, and returns the header without it.
func dropColumn(name string, header []string, rows [][]string) []string {
	at := slices.Index(header, name)
	for i := range rows {
		rows[i] = slices.Delete(rows[i], at, at+1)
	}
	return slices.Delete(header, at, at+1)
}

func (t *terminal) verdicts(d *gate.Decision) {
	l := listTasks(d, maxTerminalRows)
	if len(l.rows) > 0 {
		t.table(2, l.header, l.rows)
	}
	if len(l.rows) > 0 && l.unlisted != "" { // with no rows, the headline has said it
		t.linef("%s", l.unlisted)
	}
}

func statusLabel(v gate.TaskVerdict) string {
	if v.Quarantine != "" {
		return fmt.Sprintf("%s (quarantined: %s)", v.Status, v.Quarantine)
	}
	return string(v.Status)
}

// standing says in a sentence how a task did.
func standing(v gate.TaskVerdict) string {
	s := fmt.Sprintf("%s: passed %v, against %v in the baseline", statusLabel(v), v.Current, v.Baseline)
	if v.Control != nil {
		s += fmt.Sprintf(" and %v for the control", *v.Control)
	}
	if v.Scores != nil {
		s += "; mean score " + scoreMove(v.Scores)
	}
	if v.Scores != nil && v.Scores.Control != nil {
		s += ", and " + score(v.Scores.Control) + " for the control"
	}
	if v.Status == gate.Stale {
		s += "; the base fails too"
	}
	return s
}

// kindOf names a finding in one word. A stale baseline is no want of evidence, and no fault of the change.
func kindOf(f gate.Finding) string {
	if f.Code == gate.TaskStale || f.Code == gate.SuiteStale {
		return string(gate.Stale)
	}
	return string(f.Verdict)
}
