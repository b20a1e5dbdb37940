package verify

import (
	"encoding/json"
	"testing"

	"evalgate/schema"
)

func TestJudgeSettingsAreDistinctSortedAndPublic(t *testing.T) {
	task := func(config string) *schema.Task {
		return &schema.Task{Verifiers: []schema.Verifier{
			{Kind: "regex_match", Config: []byte("{}")}, {Kind: schema.JudgeKind, Config: []byte(config)},
		}}
	}
	t.Setenv("OPENAI_BASE_URL", "")
	got, err := json.Marshal(JudgeSettings([]*schema.Task{
		task(`{"model":"b","rubric":"r","files":["x"]}`),
		task(`{"model":"a","rubric":"r","temperature":0,"base_url":"https://me:pw@judge.invalid/v1/?key=k"}`),
		task(`{"model":"b","rubric":"r","files":["y"]}`),
	}))
	want := `[{"model":"a","rubric":"r","parameters":{"temperature":0},"base_url":"https://judge.invalid/v1"},` +
		`{"model":"b","rubric":"r","base_url":"https://api.openai.com/v1"}]`
	if err != nil || string(got) != want {
		t.Errorf("JudgeSettings = %s, %v; want %s", got, err, want)
	}
}
