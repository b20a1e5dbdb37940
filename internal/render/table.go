package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/internal/text"
	"evalgate/schema"
)

// Bounds on what a terminal is shown; JSON has everything.
const (
	maxFindings    = 30
	maxDetailLines = 20
	maxDetailBytes = 2000 // in the formats for CI
	maxQuietRows   = 30   // past this, tasks that held are only counted
)

// fewTrials is the default number of trials; a report with fewer says so.
const fewTrials = 3

// reportRows returns a row of figures for each of a report's tasks.
func reportRows(r *schema.Report) (header []string, rows [][]string) {
	k := kLabel(r)
	rows = make([][]string, len(r.Tasks))
	for i, task := range r.Tasks {
		tally := gate.Count(task.Samples)
		rows[i] = []string{
			task.TaskID, tally.String(), rate(task.PassAt1), interval(tally.Interval()), rate(task.PassAtK), rate(task.PassAllK),
			strconv.Itoa(task.Errors), latency(task.MeanLatencyMS), latency(task.P95LatencyMS), cost(task.MeanCost),
		}
	}
	header = []string{"task", "passed", "pass@1", "95% interval", "pass@" + k, "pass^" + k, "errors", "mean time", "p95 time", "mean cost"}
	if k == "1" { // both figures are then pass@1
		header = slices.Delete(header, 4, 6)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 4, 6)
		}
	}
	return header, rows
}

func (t *terminal) report(r *schema.Report) {
	header, rows := reportRows(r)
	t.table(1, header, rows)
	t.lines(summary(r))
	if r.Incomplete != "" {
		t.headline(gate.Inconclusive, "INCOMPLETE", r.Incomplete)
	}
}

// goOn says how to finish a run that was cut short. f may be nil.
func (t *terminal) goOn(f *gate.Finding) {
	if f != nil {
		t.linef("  next: %s", f.Remedy)
	}
}

func (t *terminal) lines(lines []string) {
	for _, line := range lines {
		t.linef("%s", line)
	}
}

// kLabel is the k of a report's pass figures, or "k" if the tasks differ in it.
func kLabel(r *schema.Report) string {
	if r.K == 0 || slices.ContainsFunc(r.Tasks, func(t schema.TaskResult) bool { return t.K != r.K }) {
		return "k"
	}
	return strconv.Itoa(r.K)
}

// summary returns a report's suite-level figures as plain sentences.
func summary(r *schema.Report) []string {
	k, all, few := kLabel(r), gate.Tally{}, false
	var claims []string
	falseClaims, unjudged := 0, 0
	for _, task := range r.Tasks {
		if len(task.Samples) == 0 {
			unjudged++
		}
		all.Passes, all.Trials, few = all.Passes+task.Passes, all.Trials+len(task.Samples), few || task.Planned < fewTrials
		before := falseClaims
		for _, s := range task.Attempts() {
			if s.FalseClaim() {
				falseClaims++
			}
		}
		if falseClaims > before {
			claims = append(claims, fmt.Sprintf("%s (%d)", task.TaskID, falseClaims-before))
		}
	}
	lines := []string{
		fmt.Sprintf("pass@1 = %s (95%% interval %s; %v trials passed over %s)", rate(r.PassAt1), interval(gate.PassInterval(r)), all,
			text.Count(r.TotalTasks-unjudged, "task")),
		fmt.Sprintf("pass@%s = %s as 1-(1-c/n)^k, %s unbiased; pass^%s = %s", k, rate(r.PassAtK), rate(r.PassAtKUnbiased), k, rate(r.PassAllK)),
		fmt.Sprintf("latency: mean %s, p95 %s; cost: mean %s, total %s", latency(r.MeanLatencyMS), latency(r.P95LatencyMS), cost(r.MeanCost), cost(r.TotalCost)),
	}
	if unjudged > 0 {
		lines = append(lines, "these figures leave out "+text.Count(unjudged, "task")+" with no judged trial")
	}
	if falseClaims > 0 {
		lines = append(lines, fmt.Sprintf("%s claimed success and failed: %s", text.Count(falseClaims, "trial"), text.Some(claims)))
	}
	if few {
		lines = append(lines, fmt.Sprintf("fewer than %d trials a task were planned, so these figures are rough", fewTrials))
	}
	return lines
}

// headline sums a decision up in one line, after the verdict's word.
func headline(d *gate.Decision) string {
	const quarantined gate.Status = "quarantined" // whatever its status, such a task has no say in the verdict
	tasks := map[gate.Status]int{}
	for _, v := range d.Tasks {
		if v.Quarantine != "" {
			v.Status = quarantined
		}
		tasks[v.Status]++
	}
	var counts []string
	for _, status := range append(slices.Clip(gate.Statuses), quarantined) {
		if n := tasks[status]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	if len(counts) == 0 {
		return text.Count(len(d.Findings), "problem") + " found before any trial"
	}
	return fmt.Sprintf("%s against %s, in %s", strings.Join(counts, ", "),
		strings.TrimSpace("baseline "+d.BaselineVersion), text.Count(d.TrialsRun, "trial"))
}

func (t *terminal) decision(d *gate.Decision) {
	t.headline(d.Verdict, strings.ToUpper(string(d.Verdict)), headline(d))
	t.findings(d.Findings)
	if len(d.Tasks) > 0 {
		t.raw("\n")
		t.verdicts(d)
	}
	t.lines(remarks(d))
}

// remarks returns all that is said of a decision beside its findings and its tasks.
func remarks(d *gate.Decision) []string {
	var lines []string
	if d.Report != nil {
		lines = summary(d.Report)
	}
	if d.Change != nil {
		lines = append(lines, fmt.Sprintf("change in pass@1%s: %s", partOf(d.Change, d.Report), wording.Change(d.Change)))
	}
	for _, c := range d.TagChanges {
		lines = append(lines, fmt.Sprintf("  tag %s (%s): %s", c.Tag, text.Count(c.Tasks, "task"), wording.Change(&c)))
	}
	lines = append(lines, reckoning(d.Manifest)...)
	for _, diff := range d.Differences {
		lines = append(lines, fmt.Sprintf("differs from the baseline: %s was %s and is %s", diff.Field, cmp.Or(diff.Baseline, "unset"), cmp.Or(diff.Current, "unset")))
	}
	for _, notice := range d.Notices {
		lines = append(lines, "note: "+notice)
	}
	return lines
}

// partOf says how many tasks a change is over, if those are not all of the report's.
func partOf(c *gate.Change, r *schema.Report) string {
	if r == nil || c.Tasks == r.TotalTasks {
		return ""
	}
	return fmt.Sprintf(" on %d of the %d tasks", c.Tasks, r.TotalTasks)
}

func (t *terminal) findings(findings []gate.Finding) {
	shown := findings[:min(len(findings), maxFindings)]
	for i, f := range shown {
		if i == 0 || shown[i-1].Detail != "" || shown[i-1].Remedy != f.Remedy {
			t.raw("\n")
		}
		t.linef("%s", wording.Title(f))
		t.block(excerpt(f.Detail), "  | ")
		if f.Remedy != "" && (i+1 == len(shown) || shown[i+1].Remedy != f.Remedy) {
			t.linef("  next: %s", f.Remedy)
		}
	}
	if more := len(findings) - len(shown); more > 0 {
		t.linef("and %d more; --format json lists them all", more)
	}
}

// excerpt keeps the first and last lines of a long detail.
func excerpt(detail string) string {
	lines := strings.Split(strings.TrimRight(detail, "\n"), "\n")
	if len(lines) <= maxDetailLines {
		return detail
	}
	const half = maxDetailLines / 2
	return strings.Join(slices.Concat(lines[:half], []string{"[...]"}, lines[len(lines)-half:]), "\n")
}

// worstFirst returns a decision's tasks by status, and by id within each.
func worstFirst(d *gate.Decision) []gate.TaskVerdict {
	tasks := slices.Clone(d.Tasks)
	slices.SortStableFunc(tasks, func(a, b gate.TaskVerdict) int {
		return slices.Index(gate.Statuses, a.Status) - slices.Index(gate.Statuses, b.Status)
	})
	return tasks
}

func statusLabel(v gate.TaskVerdict) string {
	if v.Quarantine != "" {
		return fmt.Sprintf("%s (quarantined: %s)", v.Status, v.Quarantine)
	}
	return string(v.Status)
}

var verdictHeader = []string{"task", "status", "baseline", "current", "errors"}

func verdictRow(v gate.TaskVerdict) []string {
	return []string{v.TaskID, statusLabel(v), v.Baseline.String(), v.Current.String(), strconv.Itoa(v.Errors)}
}

// standing says in a sentence how a task did.
func standing(v gate.TaskVerdict) string {
	return fmt.Sprintf("%s: passed %v, against %v in the baseline", statusLabel(v), v.Current, v.Baseline)
}

// shortfall returns a finding about a task of a plain run that failed a trial.
func shortfall(t *schema.TaskResult) (f gate.Finding, ok bool) {
	i := slices.IndexFunc(t.Samples, func(s schema.Sample) bool { return !s.Passed })
	if i < 0 {
		return f, false
	}
	return gate.Finding{TaskID: t.TaskID, Message: fmt.Sprintf("passed %v", gate.Count(t.Samples)), Detail: t.Samples[i].Detail}, true
}

// explanation is a finding in full, as plain and untrusted text.
func explanation(f gate.Finding) string {
	s := wording.Title(f)
	if f.Detail != "" {
		s += "\n" + strings.TrimRight(text.Clip(excerpt(f.Detail), maxDetailBytes), "\n")
	}
	if f.Remedy != "" {
		s += "\nnext: " + f.Remedy
	}
	return s
}

// bounded makes s inert with clean, in at most limit bytes. Cleaning comes
// last, since a cut can lay bare what it had made safe.
func bounded(s string, limit int, clean func(string) string) string {
	out := clean(text.Clip(s, limit))
	for keep := limit; len(out) > limit && keep > 0; {
		keep = keep * 3 / 4
		out = clean(text.Clip(s, keep))
	}
	return out
}

func (t *terminal) verdicts(d *gate.Decision) {
	var rows [][]string
	for _, v := range worstFirst(d) {
		if v.Status != gate.Held || v.Quarantine != "" || len(d.Tasks) <= maxQuietRows {
			rows = append(rows, verdictRow(v))
		}
	}
	if len(rows) > 0 {
		t.table(2, verdictHeader, rows)
	}
	if hidden := len(d.Tasks) - len(rows); hidden > 0 {
		t.linef("not listed: %s that held", text.Count(hidden, "task"))
	}
}
