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
)

// A run with fewer than fewTrials a task says so, unless its manyTasks make up for that.
const (
	fewTrials = 3
	manyTasks = 100
)

// reportRows returns a row of figures for each of a report's tasks.
func reportRows(r *schema.Report) (header []string, rows [][]string) {
	k := kLabel(r)
	rows = make([][]string, len(r.Tasks))
	for i, task := range r.Tasks {
		tally := gate.Count(task.Samples)
		rows[i] = []string{
			task.TaskID, tally.String(), rate(task.PassAt1), interval(tally.Interval()), rate(task.PassAtK), rate(task.PassAllK),
			score(task.MeanScore), strconv.Itoa(task.Errors),
			latency(task.MeanLatencyMS), latency(task.P95LatencyMS), cost(task.MeanCost),
		}
	}
	header = []string{
		"task", "passed", "pass@1", "95% interval", "pass@" + k, "pass^" + k,
		"mean score", "errors", "mean time", "p95 time", "mean cost",
	}
	header = dropEmpty(header, rows, "mean score")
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

// summary is what is said of a report that no gate has judged. A gate adds trials where it needs them.
func summary(r *schema.Report) []string {
	lines := figures(r)
	few := slices.ContainsFunc(r.Tasks, func(t schema.TaskResult) bool { return t.Planned < fewTrials })
	if few && len(r.Tasks) < manyTasks {
		lines = append(lines, fmt.Sprintf("fewer than %d trials a task were planned, so these figures are rough", fewTrials))
	}
	return lines
}

// figures returns a report's suite-level figures as plain sentences.
func figures(r *schema.Report) []string {
	var all gate.Tally
	aside := ""
	var claims []string
	falseClaims, unjudged := 0, 0
	for _, task := range r.Tasks {
		if len(task.Samples) == 0 {
			unjudged++
		}
		all.Passes += task.Passes
		all.Trials += len(task.Samples)
		if len(task.Reruns) > 0 {
			aside = ", reruns aside"
		}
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
	lines := []string{fmt.Sprintf("pass@1 = %s (95%% interval %s; %v trials passed over %s%s)",
		rate(r.PassAt1), interval(gate.PassInterval(r)), all, text.Count(r.TotalTasks-unjudged, "task"), aside)}
	if r.K > 1 { // else these are pass@1 again
		k := kLabel(r)
		lines = append(lines, fmt.Sprintf("pass@%s = %s as 1-(1-c/n)^k, %s unbiased; pass^%s = %s",
			k, rate(r.PassAtK), rate(r.PassAtKUnbiased), k, rate(r.PassAllK)))
	}
	if r.MeanScore != nil {
		lines = append(lines, "mean score = "+score(r.MeanScore))
	}
	lines = append(lines, fmt.Sprintf("latency: mean %s, p95 %s; cost: mean %s, total %s",
		latency(r.MeanLatencyMS), latency(r.P95LatencyMS), cost(r.MeanCost), totalCost(r)))
	if unjudged > 0 {
		lines = append(lines, "these figures leave out "+text.Count(unjudged, "task")+" with no judged trial")
	}
	if falseClaims > 0 {
		lines = append(lines, fmt.Sprintf("%s claimed success and failed: %s", text.Count(falseClaims, "trial"), text.Some(claims)))
	}
	return lines
}

// controls returns the attempts that a report's control made. r may be nil.
func controls(r *schema.Report) (attempts []schema.Sample) {
	for i := 0; r != nil && i < len(r.Tasks); i++ {
		for _, s := range r.Tasks[i].Attempts() {
			if s.Control != nil {
				control := *s.Control
				control.Reused = s.Reused // a pair is reused whole
				attempts = append(attempts, control)
			}
		}
	}
	return attempts
}

// totalCost says what a run cost, and how much of that went on its control and its judges.
func totalCost(r *schema.Report) string {
	share := 0.0
	for _, s := range controls(r) {
		if s.Cost != nil {
			share += *s.Cost
		}
	}
	var parts []string
	if r.TotalCost != nil && share > 0 {
		parts = append(parts, cost(&share)+" for the control")
	}
	if r.JudgeUsage != (schema.JudgeUsage{}) {
		parts = append(parts, judgeSpend(r.JudgeUsage))
	}
	if parts == nil {
		return cost(r.TotalCost)
	}
	return fmt.Sprintf("%s (%s)", cost(r.TotalCost), strings.Join(parts, ", "))
}

func judgeSpend(used schema.JudgeUsage) string {
	switch {
	case !used.Unpriced:
		return cost(&used.Cost) + " for the judge"
	case used.Cost > 0:
		return "at least " + cost(&used.Cost) + " for the judge"
	}
	return fmt.Sprintf("the judge's %d tokens are not priced", used.InputTokens+used.OutputTokens)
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
		lines = figures(d.Report)
	}
	if d.Scores != nil {
		lines = append(lines, "change in mean score: "+scoreMove(d.Scores))
	} else if scoresAreNew(d) {
		lines = append(lines, "the baseline has no scores, so a fall in them is not gated until it is recorded again")
	}
	if d.Change != nil {
		lines = append(lines, fmt.Sprintf("change in pass@1%s: %s", partOf(d.Change, d.Report), wording.Change(d.Change)))
	}
	for _, c := range d.TagChanges {
		lines = append(lines, fmt.Sprintf("  tag %s (%s): %s", c.Tag, text.Count(c.Tasks, "task"), wording.Change(&c)))
	}
	lines = append(lines, agentLines(d)...)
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

// shortfall returns a finding about a task of a plain run that failed a trial.
func shortfall(t *schema.TaskResult) (f gate.Finding, ok bool) {
	i := slices.IndexFunc(t.Samples, func(s schema.Sample) bool { return !s.Passed })
	if i < 0 {
		return f, false
	}
	return gate.Finding{TaskID: t.TaskID, Message: passed(t), Detail: t.Samples[i].Detail}, true
}

// passed says how a task of a plain run did.
func passed(t *schema.TaskResult) string {
	return withScore(fmt.Sprintf("passed %v", gate.Count(t.Samples)), t.MeanScore)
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
