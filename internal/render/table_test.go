package render

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"evalgate/gate"
	"evalgate/internal/trial"
	"evalgate/schema"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestTablesKeepHostileTextInert(t *testing.T) {
	const id, detail = "::error::\x1b[2J\n日本\u202e", "bad\r\x1b]0;x\a\xff\n::stop-commands::x\n##[error]y"
	failed := schema.Sample{Index: 1, SelfReported: new(true), LatencyMS: 1500, Detail: detail}
	r := &schema.Report{Tasks: []schema.TaskResult{
		{TaskID: id, Planned: 2, Samples: []schema.Sample{{Passed: true, LatencyMS: 20}, failed}},
		{TaskID: "plain", Planned: 2, Samples: []schema.Sample{{Passed: true, Cost: new(0.25)}, {Index: 1, Passed: true, Cost: new(0.5)}}},
	}}
	r.Summarize(0)
	d := &gate.Decision{
		BaselineVersion: "v1.0.0", TrialsRun: 4,
		Conclusion: gate.Conclusion{
			Verdict:  gate.Regression,
			Findings: []gate.Finding{{TaskID: id, Message: "fell", Detail: detail, Remedy: "show " + id}},
		},
		Tasks: []gate.TaskVerdict{{TaskID: "plain", Status: gate.Held}, {TaskID: id, Status: gate.Regressed}},
	}
	record := trial.Record{TaskID: id, Sample: failed, Log: trial.Log{Message: detail, Output: detail}}
	var out strings.Builder
	err := errors.Join(Table(&out, View{Report: r}), Table(&out, View{Decision: d}),
		Trials(&out, []trial.Record{record}), Trial(&out, record))
	got := out.String()
	if strings.ContainsAny(got, "\x1b\r\a\u202e") || strings.Contains(got, "\n::") || strings.Contains(got, "##[") {
		t.Errorf("live text in %q", got)
	}
	if err != nil {
		t.Fatal(err)
	}
	checkGolden(t, "hostile", got)
}
