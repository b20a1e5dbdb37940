package render

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"evalgate/gate"
	"evalgate/internal/load"
	"evalgate/internal/render/wording"
	"evalgate/schema"
)

func draw(t testing.TB, format string, v View) string {
	t.Helper()
	var out strings.Builder
	if err := Draw(&out, format, v); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	var err error
	golden := "testdata/" + name + ".golden"
	if *update {
		err = os.WriteFile(golden, []byte(got), 0o644)
	}
	want, readErr := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), got); diff != "" || err != nil || readErr != nil {
		t.Errorf("%s: %v; output (-want +got):\n%s", golden, errors.Join(err, readErr), diff)
	}
}

// collapse returns the comparison of n tasks, of which the first broken fail every trial.
func collapse(n, broken int) View {
	report := func(broken int) *schema.Report {
		r := &schema.Report{Suite: "demo"}
		for i := range n {
			task := schema.TaskResult{TaskID: fmt.Sprintf("task-%05d", i), Planned: 10}
			for j := range task.Planned {
				s := schema.Sample{Index: j, Passed: i >= broken, LatencyMS: float64(100 * (j + 1)), Cost: new(0.5)}
				if !s.Passed {
					s.Detail = "want <3> & got \x1b[31m4\nask @octocat about #12"
				}
				task.Samples = append(task.Samples, s)
			}
			r.Tasks = append(r.Tasks, task)
		}
		r.Summarize(0)
		return r
	}
	old := report(0)
	old.Baseline = &schema.BaselineInfo{Version: "v1.0.0"}
	d := gate.Compare(load.DefaultGate(), old, report(broken))
	wording.Conclusion(&d.Conclusion, gate.Command{})
	return View{Report: d.Report, Decision: d, Files: map[string]schema.Pos{"task-00000": {File: "evals/a,b/task.cue", Line: 3}}}
}

var ciFormats = []string{"markdown", "junit", "github"}

func TestFormatsMatchGoldenFiles(t *testing.T) {
	v := collapse(3, 1)
	for _, format := range ciFormats {
		checkGolden(t, format+"-gate", draw(t, format, v))
		checkGolden(t, format+"-run", draw(t, format, View{Report: v.Report, Files: v.Files}))
	}
}

func TestLargeRunsKeepToGitHubsLimits(t *testing.T) {
	v := collapse(10_000, 5_000)
	for _, v := range []View{v, {Report: v.Report}} {
		md := draw(t, "markdown", v)
		if len(md) >= 60_000 || !strings.Contains(md, "task-00000") || !strings.Contains(md, " more; ") || !strings.HasSuffix(md, "</details>\n") {
			t.Errorf("Markdown of %d bytes; want under 60,000, with the first task, a count of the rest and closed folds", len(md))
		}
	}
	out := draw(t, "github", collapse(40, 20))
	if n := strings.Count(out, "\n::error "); n != maxAnnotations || !strings.Contains(out, " more; the JSON") {
		t.Errorf("%d errors; want %d, the last of which counts the rest:\n%s", n, maxAnnotations, out)
	}
}

type parsedJUnit struct {
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Name    string    `xml:"name,attr"`
		Failure *string   `xml:"failure"`
		Error   *string   `xml:"error"`
		Skipped *struct{} `xml:"skipped"`
	} `xml:"testsuite>testcase"`
}

func parseJUnit(t *testing.T, v View) (parsed parsedJUnit) {
	t.Helper()
	out := draw(t, "junit", v)
	if err := xml.Unmarshal([]byte(out), &parsed); err != nil {
		t.Fatalf("%v in %q", err, out)
	}
	return parsed
}

func TestJUnitFailsExactlyWhenTheGateBlocks(t *testing.T) {
	for _, c := range []struct {
		name    string
		verdict gate.Verdict
		finding *gate.Finding
		task    gate.TaskVerdict
		want    string
	}{
		{"held", gate.Pass, nil, gate.TaskVerdict{Status: gate.Held}, "ok ok"},
		{"suspect", gate.Pass, nil, gate.TaskVerdict{Status: gate.Suspect}, "ok ok"},
		{"unguarded", gate.Pass, nil, gate.TaskVerdict{Status: gate.Unguarded}, "ok skipped"},
		{"quarantined", gate.Pass, nil, gate.TaskVerdict{Status: gate.Regressed, Quarantine: "flaky"}, "ok skipped"},
		{"regressed", gate.Regression, &gate.Finding{TaskID: "a"}, gate.TaskVerdict{Status: gate.Regressed}, "ok failure"},
		{"threshold", gate.Regression, &gate.Finding{}, gate.TaskVerdict{Status: gate.Held}, "failure ok"},
		{"removed task", gate.Drifted, &gate.Finding{TaskID: "b"}, gate.TaskVerdict{Status: gate.Held}, "ok ok failure"},
		{"errors", gate.Inconclusive, &gate.Finding{TaskID: "a"}, gate.TaskVerdict{Status: gate.Undecided}, "ok error"},
		{"cut short", gate.Inconclusive, &gate.Finding{}, gate.TaskVerdict{Status: gate.Undecided}, "error skipped"},
		{"no grounds", gate.Unsound, nil, gate.TaskVerdict{Status: gate.Held}, "failure ok"},
	} {
		c.task.TaskID = "a"
		d := &gate.Decision{Conclusion: gate.Conclusion{Verdict: c.verdict}, Tasks: []gate.TaskVerdict{c.task}}
		if c.finding != nil {
			c.finding.Verdict = c.verdict
			d.Add(*c.finding)
		}
		parsed := parseJUnit(t, View{Decision: d, Report: &schema.Report{Tasks: []schema.TaskResult{{TaskID: "a"}}}})
		var outcomes []string
		for _, c := range parsed.Cases {
			outcome := "ok"
			for name, set := range map[string]bool{"failure": c.Failure != nil, "error": c.Error != nil, "skipped": c.Skipped != nil} {
				if set {
					outcome = name
				}
			}
			outcomes = append(outcomes, outcome)
		}
		got := strings.Join(outcomes, " ")
		if got != c.want || parsed.Failures != strings.Count(got, "failure") || parsed.Errors != strings.Count(got, "error") {
			t.Errorf("%s: cases %q, with %d failures and %d errors counted; want %q", c.name, got, parsed.Failures, parsed.Errors, c.want)
		}
	}
}

func TestDrawTurnsAPanicIntoAnError(t *testing.T) {
	if err := Draw(io.Discard, "markdown", View{}); err == nil || !strings.Contains(err.Error(), "markdown") {
		t.Errorf("Draw of an empty view = %v; want an error that names the format", err)
	}
}

// BenchmarkFormats draws 10,000 tasks of 10 trials, half of which regressed.
func BenchmarkFormats(b *testing.B) {
	v := collapse(10_000, 5_000)
	for _, format := range append([]string{"table", "json"}, ciFormats...) {
		for name, v := range map[string]View{"gate": v, "run": {Report: v.Report}} {
			b.Run(format+"/"+name, func(b *testing.B) {
				for b.Loop() {
					draw(b, format, v)
				}
			})
		}
	}
}
