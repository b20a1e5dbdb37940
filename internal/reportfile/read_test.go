package reportfile

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"evalgate/schema"
)

func encoded(t *testing.T, tasks ...schema.TaskResult) (*schema.Report, string) {
	t.Helper()
	r := &schema.Report{Suite: "s", Tasks: tasks}
	r.Summarize(0)
	var b bytes.Buffer
	must(t, WriteJSON(&b, r))
	return r, b.String()
}

func TestReportRoundTrip(t *testing.T) {
	awkward := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"##[error]", `\##[`, "\"sample_index\": {\n}", "\n<<<<<<< x", "\ufeff", `\(x)`}))
	for seed := range 40 {
		tasks := rapid.Custom(func(rt *rapid.T) []schema.TaskResult {
			tasks := make([]schema.TaskResult, rapid.IntRange(1, 3).Draw(rt, "tasks"))
			for i := range tasks {
				attempts := make([]schema.Sample, rapid.IntRange(0, 5).Draw(rt, "attempts"))
				for j := range attempts {
					outcome := rapid.IntRange(0, 2).Draw(rt, "outcome")
					attempts[j] = schema.Sample{
						Index: j, Passed: outcome == 1, Error: outcome == 2, Detail: awkward.Draw(rt, "detail"),
						Cost: rapid.Ptr(rapid.Float64Range(0, 1e15), true).Draw(rt, "cost"),
					}
				}
				tasks[i] = schema.TaskResult{TaskID: strconv.Itoa(i) + awkward.Draw(rt, "id"), Planned: 3}
				tasks[i].Record(attempts, 3)
			}
			return tasks
		}).Example(seed)
		want, data := encoded(t, tasks...)
		got, err := Parse("r.json", []byte(data))
		if diff := cmp.Diff(want, got); err != nil || diff != "" || strings.Contains(data, "##[") {
			t.Fatalf("seed %d: error %v, difference %s, from:\n%s", seed, err, diff, data)
		}
	}
}

func TestEachSampleIsOneLine(t *testing.T) {
	_, data := encoded(t, result("a", 1, 1))
	const want = `{"sample_index": 0, "passed": true, "success_self_reported": null, "latency_ms": 1, "cost_units": null, "edits": 0, "detail": ""}` + "\n"
	if !strings.Contains(data, want) {
		t.Errorf("want the line %s in:\n%s", want, data)
	}
}

func TestReadReportAcceptsBOMAndCRLF(t *testing.T) {
	want, data := encoded(t, result("a", 1, 2))
	name := filepath.Join(t.TempDir(), "r.json")
	must(t, os.WriteFile(name, []byte("\ufeff"+strings.ReplaceAll(data, "\n", "\r\n")), 0o644))
	got, err := Read(name)
	must(t, err)
	equal(t, "report", got, want)
}

func TestTruncatedReportsAreRejected(t *testing.T) {
	_, data := encoded(t, result("a", 1, 2))
	for n := range len(data) - 1 {
		_, err := Parse("r.json", []byte(data[:n]))
		wantError(t, err, "the file is truncated")
	}
}

func TestDamagedReportsAreRejected(t *testing.T) {
	_, data := encoded(t, result("a", 3, 3), result("b", 1, 3))
	for _, c := range []struct{ name, old, replacement, want string }{
		{"conflict markers", `  "suite"`, "<<<<<<< HEAD\n  \"suite\"", "r.json:3: the file holds merge-conflict markers"},
		{"not an object", data, "[]", "not a report"},
		{"null", data, "null", "not a report"},
		{"other JSON", data, `{"name": "x"}`, "not a report"},
		{"newer", `"schema_version": 1`, `"schema_version": 2`, "upgrade evalgate"},
		{"passes", `"passes": 1`, `"passes": 3`, `task "b": k, passes and errors disagree`},
		{"a sample", `"passed": false`, `"passed": true`, `task "b": k, passes and errors disagree`},
		{"pass rate", `"pass_rate": 1`, `"pass_rate": 0.5`, "pass_rate 0.5 disagrees"},
		{"suite figure", `"pass_at_1": 0.666666666667`, `"pass_at_1": 0.1`, "pass_at_1 0.1 disagrees"},
		{"task figure", `"pass_at_1": 1,`, `"pass_at_1": 0,`, "pass_at_1 0 disagrees"},
		{"task count", `"total_tasks": 2`, `"total_tasks": 3`, "holds 2 tasks"},
		{"repeated task", `"task_id": "b"`, `"task_id": "a"`, "repeated or out of order"},
		{"typo in a later task", `"passes": 1`, `"pases": 1`, `tasks[1]: unknown field "pases"; did you mean "passes"?`},
		{"negative in a later task", `"passes": 1`, `"passes": -1`, "tasks[1].passes: invalid value -1"},
		{"wrong type", `"passed": false`, `"passed": "no"`, "tasks[1].samples[1].passed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := Parse("r.json", []byte(strings.Replace(data, c.old, c.replacement, 1)))
			wantError(t, err, c.want)
		})
	}
}
