package render

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// The properties are seeded, unless -rapid.seed gives another seed.
func init() { _ = flag.Set("rapid.seed", "1") }

// pageReport has a task for each pattern, whose letters are its trials: p passes and f fails.
func pageReport(patterns ...string) *schema.Report {
	r := &schema.Report{Suite: "demo"}
	for i, pattern := range patterns {
		task := schema.TaskResult{TaskID: fmt.Sprintf("task-%05d", i), Planned: len(pattern)}
		for j, letter := range pattern {
			task.Samples = append(task.Samples, schema.Sample{
				Index: j, Passed: letter == 'p', LatencyMS: float64(900 + i*37%4000), Cost: new(0.01 + float64(i%97)/1000),
			})
		}
		r.Tasks = append(r.Tasks, task)
	}
	r.Summarize(0)
	return r
}

// pageView is a decision in which each task with no pass has regressed, and every trial has the log.
func pageView(log trial.Log, patterns ...string) View {
	r, d := pageReport(patterns...), gate.NewDecision()
	d.Report, d.BaselineVersion = r, "v1.1.0"
	var findings []gate.Finding
	for _, task := range r.Tasks {
		v := gate.TaskVerdict{TaskID: task.TaskID, Status: gate.Held, Baseline: gate.Tally{Passes: 5, Trials: 5}, Current: gate.Count(task.Samples)}
		if task.Passes == 0 {
			v.Status = gate.Regressed
			findings = append(findings, gate.Finding{Verdict: gate.Regression, TaskID: task.TaskID, Message: "regressed", Detail: log.Message, Trial: new(1)})
		}
		d.Tasks = append(d.Tasks, v)
	}
	d.Add(findings...)
	trend := []baseline.Entry{
		{Version: "v1.0.0", PassAt1: 0.8, Interval: gate.Interval{Low: 0.7, High: 0.9}},
		{Version: "v1.1.0", PassAt1: 0.9, Interval: gate.Interval{Low: 0.8, High: 1}},
	}
	return View{Report: r, Decision: d, Baseline: r, Trend: trend, Records: func(visit func(trial.Record)) error {
		for _, task := range r.Tasks {
			for _, s := range task.Samples {
				visit(trial.Record{TaskID: task.TaskID, Sample: s, Log: log})
			}
		}
		return nil
	}}
}

// pageViewOf puts s wherever a task or an agent supplies text.
func pageViewOf(s string) View {
	v := pageView(trial.Log{Message: s, Diff: s, Output: s}, "ff")
	r, d := v.Report, v.Decision
	r.Suite, r.Metadata.Candidate.Command, r.Tasks[0].TaskID, r.Tasks[0].Tags = s, s, s, []string{s}
	r.Tasks[0].Samples[1].Discarded = []string{s}
	d.Tasks[0].TaskID, d.Tasks[0].Quarantine, d.Notices = s, s, []string{s}
	d.Findings[0].TaskID, d.Findings[0].Message, d.Findings[0].Remedy = s, s, s
	v.RunID, r.Metadata.GitCommit = s, s
	v.Trend[0].Version, v.Files = s, map[string]schema.Pos{s: {File: s}}
	return v
}

// largePageView has 10,000 tasks of 5 trials, with 2 KiB of output each.
func largePageView() View {
	patterns := slices.Repeat([]string{"ppppp"}, 10_000)
	for i := 9; i < len(patterns); i += 10 {
		patterns[i] = "fffff"
	}
	return pageView(trial.Log{Message: "wrong answer", Output: strings.Repeat("output\n", 293)}, patterns...)
}

func drawPage(t rapid.TB, v View) (string, pageData) {
	t.Helper()
	var out strings.Builder
	if err := Formats["html"](&out, v); err != nil {
		t.Fatal(err)
	}
	_, encoded, _ := strings.Cut(out.String(), `type="application/json">`)
	encoded, _, _ = strings.Cut(encoded, "</script>")
	var data pageData
	if err := json.Unmarshal([]byte(encoded), &data); err != nil {
		t.Fatalf("the page's data: %v", err)
	}
	return out.String(), data
}

func TestHTMLLeadsWithTheVerdict(t *testing.T) {
	drift, incomplete := gate.NewDecision(), pageReport("p")
	drift.Add(gate.Finding{Verdict: gate.Drifted, TaskID: "gone", Message: "was removed"})
	incomplete.Incomplete = "the budget ran out"
	for word, c := range map[string]struct {
		view     View
		statuses []string
	}{
		"report":     {View{Report: pageReport("pp", "pf", "ff")}, []string{"failing", "mixed", "passing"}},
		"incomplete": {View{Report: incomplete}, []string{"passing"}},
		"regression": {pageView(trial.Log{}, "pp", "ff"), []string{"regressed", "held"}},
		"drift":      {View{Decision: drift}, nil},
	} {
		page, data := drawPage(t, c.view)
		var statuses []string
		for _, task := range data.Tasks {
			statuses = append(statuses, string(task.Status))
		}
		if !strings.Contains(page, "<h1>"+word+"</h1>") || !slices.Equal(statuses, c.statuses) {
			t.Errorf("%s: the tasks are %q; want %q under that heading", word, statuses, c.statuses)
		}
	}
}

func TestHTMLTextAddsNoMarkup(t *testing.T) {
	plain, _ := drawPage(t, pageViewOf("x\nx"))
	pieces := rapid.SampledFrom([]string{"</script>", "<!--", "<b>", `"`, "'", "&", "\x00", "\xff", "\u2028", "\n", "{{.}}", "語"})
	rapid.Check(t, func(t *rapid.T) {
		half := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), "") + "x"
		s := half + "\n" + half
		if page, _ := drawPage(t, pageViewOf(s)); strings.Count(page, "<") != strings.Count(plain, "<") {
			t.Fatalf("%q changed the page's markup", s)
		}
	})
}

func TestHTMLSpendsTheLogBudgetOnFailuresFirst(t *testing.T) {
	page, data := drawPage(t, largePageView())
	if len(page) > 10<<20 || len(data.Tasks) != 10_000 {
		t.Errorf("the page has %d bytes and %d tasks; want at most 10 MiB and 10000", len(page), len(data.Tasks))
	}
	for _, task := range data.Tasks {
		if failed := task.Status == gate.Regressed; (task.Trials[1].Log != nil) != failed || task.Trials[1].Cut == failed {
			t.Fatalf("%s %s, and its second trial is %+v; want a log for just the failures", task.ID, task.Status, task.Trials[1])
		}
	}
}

func TestHTMLLogBudgetCountsEscapes(t *testing.T) {
	page, data := drawPage(t, pageView(trial.Log{Output: strings.Repeat("<", 1<<20)}, strings.Repeat("f", 300)))
	if len(page) > pageLogBudget+100<<10 || data.Cut == 0 || data.Cut == 300 {
		t.Errorf("the page has %d bytes, and %d logs of 300 were cut; want about %d and some", len(page), data.Cut, pageLogBudget)
	}
}

func TestHTMLFullGridKeepsFailures(t *testing.T) {
	data, err := newPageData(View{Report: pageReport(strings.Repeat("p", pageMaxTrials)+"f", "pp")})
	if err != nil {
		t.Fatal(err)
	}
	long, short := data.Tasks[0], data.Tasks[1]
	if last := long.Trials[len(long.Trials)-1]; long.Undrawn != 3 || short.Undrawn != 0 || last.Outcome != "failed" {
		t.Errorf("%d and %d trials are not drawn, and the last %s; want 3, 0 and failed", long.Undrawn, short.Undrawn, last.Outcome)
	}
}

func TestHTMLReportsUnreadableLogs(t *testing.T) {
	broken := errors.New("broken journal")
	err := HTML(io.Discard, View{Report: pageReport("p"), Records: func(func(trial.Record)) error { return broken }})
	if !errors.Is(err, broken) {
		t.Errorf("HTML returned %v; want %v", err, broken)
	}
}

func TestHTMLExplainsEveryStatus(t *testing.T) {
	for _, status := range append([]gate.Status{lower, higher, level, quarantined}, gate.Statuses...) {
		if got := statusesOf([]*pageTask{{Status: status}}); len(got) != 1 {
			t.Errorf("%s has the explanations %v; want one", status, got)
		}
	}
}

func TestHTMLPairsFitTheBudgetAndKeepTheParting(t *testing.T) {
	var shared strings.Builder
	for i := range 600 {
		fmt.Fprintf(&shared, "%d %s\n", i, strings.Repeat("<", 40))
	}
	v := pageView(trial.Log{}, slices.Repeat([]string{"pf"}, pageMaxPairs+5)...)
	v.Decision = nil
	v.Records = func(visit func(trial.Record)) error {
		for _, task := range v.Report.Tasks {
			for _, s := range task.Samples {
				output := shared.String() + outcome(s) + "\n" + shared.String()
				visit(trial.Record{TaskID: task.TaskID, Sample: s, Log: trial.Log{Output: output, Diff: output}})
			}
		}
		return nil
	}
	page, data := drawPage(t, v)
	if len(page) > pageLogBudget+150<<10 {
		t.Errorf("the page has %d bytes; want about %d", len(page), pageLogBudget)
	}
	for i, task := range data.Tasks {
		p := task.Pair
		if (p != nil) != (i < pageMaxPairs) {
			t.Fatalf("task %d has a pair: %t; want one for the first %d", i, p != nil, pageMaxPairs)
		}
		if p != nil && (p.First == 0 || p.Later == 0 || p.Steps[p.Parting-p.First] != pageStep{"failed", "passed", false}) {
			t.Fatalf("%s has the steps %+v from %d; want some around the parting at %d", task.ID, p.Steps, p.First, p.Parting)
		}
	}
}

func BenchmarkHTML(b *testing.B) {
	v := largePageView()
	for b.Loop() {
		var out strings.Builder
		if err := HTML(&out, v); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(out.Len())/(1<<20), "MiB")
	}
}
