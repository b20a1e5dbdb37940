package render

import (
	"fmt"
	"strings"
	"testing"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// pairedView is a decision on two tasks. The first failed all its trials, and
// two of them were paired with a control's trial that ended as control says.
func pairedView(status gate.Status, control schema.Sample) View {
	r, d := pageReport("f", "p"), gate.NewDecision()
	control.LatencyMS, control.Cost = 5000, new(2.0)
	var pairs gate.Pairs
	for i := 1; i <= 2; i++ {
		beside := control
		beside.Index = i
		r.Tasks[0].Reruns = append(r.Tasks[0].Reruns, schema.Sample{Index: i, Cost: new(1.0), Control: &beside})
		pairs.Change.Trials++
		pairs.Control.Trials++
		if control.Passed {
			pairs.Control.Passes++
		}
	}
	r.Summarize(0)
	solid, current := gate.Tally{Passes: 10, Trials: 10}, gate.Tally{Trials: 3}
	d.Report, d.Control = r, gate.Paired
	d.TrialsRun, _ = r.Spent()
	d.Tasks = []gate.TaskVerdict{
		{TaskID: "task-00000", Status: status, Baseline: solid, Current: current, Control: &pairs.Control},
		{TaskID: "task-00001", Status: gate.Held, Baseline: solid, Current: gate.Tally{Passes: 1, Trials: 1}},
	}
	f := gate.Finding{Verdict: gate.Inconclusive, Code: gate.TaskStale, TaskID: "task-00000", Trial: new(1)}
	f.Facts = gate.Facts{Baseline: solid, Current: current, Pairs: pairs}
	if status == gate.Regressed {
		f.Verdict, f.Code = gate.Regression, gate.TaskBelowControl
	}
	d.Add(f)
	wording.Conclusion(&d.Conclusion, gate.Command{})
	return View{Report: r, Decision: d, Records: func(visit func(trial.Record)) error {
		for _, s := range r.Tasks[0].Reruns {
			beside := trial.Record{Sample: *s.Control, Log: trial.Log{Output: "<b>old</b>\x1b " + control.Detail}}
			visit(trial.Record{TaskID: "task-00000", Sample: s, Log: trial.Log{Output: "new"}, Control: &beside})
		}
		return nil
	}}
}

func wantPhrases(t *testing.T, out string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		phrase, unwanted := strings.CutPrefix(phrase, "not: ")
		if strings.Contains(out, phrase) == unwanted {
			t.Errorf("has %q: %t, in:\n%s", phrase, unwanted, out)
		}
	}
}

func TestFormatsShowTheControl(t *testing.T) {
	v := pairedView(gate.Regressed, schema.Sample{Passed: true})
	wantPhrases(t, draw(t, "table", v),
		"1 regressed, 1 held against baseline, in 6 trials, 2 of them the control's",
		"│ current │ control │", "│     0/3 │     2/2 │",
		"1/2 trials passed over 2 tasks, reruns aside", "mean 0.0105, total 6.02 (4 for the control)")
	wantPhrases(t, draw(t, "markdown", v), "| regressed | 10/10 | 0/3 | 2/2 | 0 |", "| held | 10/10 | 1/1 |  | 0 |")
	wantPhrases(t, draw(t, "junit", v), `time="10.900"`, `type="regression"`)
	for _, format := range []string{"table", "markdown", "junit"} {
		wantPhrases(t, draw(t, format, collapse(3, 1)), "not: control")
	}
	_, data := drawPage(t, v)
	task := data.Tasks[0]
	if task.Control.Passes != 2 || task.Trials[0].Control != nil || task.Trials[1].Control.Outcome != "passed" {
		t.Errorf("the page has %+v; want the control's two passes, from trial 1 on", task)
	}
	if pair := task.Trials[1]; pair.Log.Output != "new" || pair.Control.Log.Output != `<b>old</b>\x1b ` {
		t.Errorf("the pair has the logs %+v and %+v; want each side's own, as text", pair.Log, pair.Control.Log)
	}

	v.Report.Tasks[0].Reruns[0].Reused = true
	v.Decision.TrialsRun, _ = v.Report.Spent()
	wantPhrases(t, draw(t, "table", v), "in 4 trials, 1 of them the control's")
}

func TestAStaleTaskIsNotBlamedOnTheChange(t *testing.T) {
	v := pairedView(gate.Stale, schema.Sample{})
	wantPhrases(t, draw(t, "github", v), "INCONCLUSIVE: 1 stale, 1 held", "::error title=evalgate stale%3A task-00000::",
		"the base fails too", "on the main branch", "not: ::warning", "not: regressed")
	wantPhrases(t, draw(t, "junit", v), `failures="0" errors="1"`, `type="stale"`)

	d := v.Decision
	d.Conclusion = gate.Conclusion{Verdict: gate.Pass, Remarks: d.Findings}
	wording.Conclusion(&d.Conclusion, gate.Command{})
	wantPhrases(t, draw(t, "github", v), "::warning title=evalgate stale%3A task-00000::",
		"gate.allow_stale", "not: ::error")
	wantPhrases(t, draw(t, "junit", v), `failures="0" errors="0"`, `<skipped message="stale: `)
}

func TestTheControlsMessagesAreWithheld(t *testing.T) {
	v := pairedView(gate.Stale, schema.Sample{Error: true, Detail: "wanted walrus"})
	v.Report.Tasks[0].Confidential = new(true)
	v.Decision.Notices = []string{"the control erred: wanted walrus"}
	for format := range Formats {
		wantPhrases(t, draw(t, format, v.Public()), "not: walrus")
	}
	wantPhrases(t, draw(t, "json", v), `"detail": "wanted walrus"`)
}

// rowsView is a passing decision with so many tasks of each tally, against 1/2 in the baseline.
func rowsView(status gate.Status, counts ...int) View {
	d := gate.NewDecision()
	for passes, n := range counts {
		for i := range n {
			d.Tasks = append(d.Tasks, gate.TaskVerdict{
				TaskID: fmt.Sprintf("row-%d-%03d", passes, i), Status: status,
				Baseline: gate.Tally{Passes: 1, Trials: 2}, Current: gate.Tally{Passes: passes, Trials: 2},
			})
		}
	}
	d.Conclude()
	return View{Decision: d}
}

func TestLongListsKeepToWhatMatters(t *testing.T) {
	wantPhrases(t, draw(t, "table", rowsView(gate.Held, 30)), "row-0-029", "not: not listed")
	wantPhrases(t, draw(t, "table", rowsView(gate.Unguarded, 3)), "row-0-002", "not: not listed")
	few := rowsView(gate.Unguarded, 21)
	few.Decision.Tasks[20].Status = gate.Regressed
	wantPhrases(t, draw(t, "table", few), "row-0-020", "not listed: 20 unguarded", "not: row-0-000")
	v := rowsView(gate.Unguarded, 88)
	v.Decision.Tasks[7].Status = gate.Suspect
	v.Decision.Tasks[9].Quarantine = "flaky"
	wantPhrases(t, draw(t, "table", v), "row-0-007", "row-0-009", "not listed: 86 unguarded", "not: row-0-000")
	wantPhrases(t, draw(t, "markdown", rowsView(gate.Held, 88)), "row-0-000", "not: not listed")

	v = rowsView(gate.Unguarded, 40, 900, 60)
	v.Decision.Scope = schema.SuiteScope
	for _, format := range []string{"table", "markdown"} {
		wantPhrases(t, draw(t, format, v), "1000 tasks as a whole (40 lower, 60 higher, 900 level)",
			"row-0-009", "not listed: 30 lower, 60 higher, 900 level", "not: row-0-010", "not: unguarded")
	}
}

func TestOneTrialATaskAddsNoNoise(t *testing.T) {
	v := pairedView(gate.Stale, schema.Sample{})
	wantPhrases(t, draw(t, "table", v), "not: fewer than", "not: pass^")
	wantPhrases(t, draw(t, "table", View{Report: v.Report}), "fewer than 3", "not: pass^")
	wantPhrases(t, draw(t, "table", View{Report: pageReport("ppf")}), "pass^3", "not: fewer than")
}

func TestCostsAreRoundedAsPeopleDo(t *testing.T) {
	for value, want := range map[float64]string{
		0: "0", 0.000012345: "0.0000123", 0.1 + 0.2: "0.3", 6.0215: "6.02", 99.96: "100", 1234567.8: "1234568",
	} {
		if got := cost(&value); got != want {
			t.Errorf("cost(%v) = %s; want %s", value, got, want)
		}
	}
}
