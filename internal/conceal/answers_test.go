package conceal

import (
	"strings"
	"testing"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

func verifiedBy(kind, config string) *schema.Task {
	return &schema.Task{Verifiers: []schema.Verifier{{Kind: kind, Config: []byte(config)}}}
}

func TestEveryPlaceThatHoldsAnAnswerIsConcealed(t *testing.T) {
	holding := func(content string) fileset.Set { return fileset.Set{"f": {Data: fileset.Text(content)}} }
	for name, task := range map[string]*schema.Task{
		"expected file":  {Expected: holding("\ufeffblue-heron\r\n")},
		"hidden test":    {Hidden: holding("assert bird() == 'blue-heron'\n")},
		"other solution": {AlsoRight: map[string]schema.Solution{"b": {Files: holding(`{"bird": "blue-heron"}`)}}},
		"harbor":         {Harbor: &schema.Harbor{Solution: holding("echo 'blue-heron' >out\n")}},
		"content":        verifiedBy("file_equals", `{"path": "f", "content": "blue-heron"}`),
		"stdout":         verifiedBy("output_equals", `{"run": "x", "stdout": "blue-heron\n"}`),
		"case":           verifiedBy("output_equals", `{"run": "x", "cases": [{"stdout": "a"}, {"stdout": "blue-heron"}]}`),
		"pattern":        verifiedBy("regex_match", `{"path": "f", "pattern": "(?i)^blue\\-heron$"}`),
		"printed":        verifiedBy("shell_exit_zero", `{"run": "x", "stdout": "^blue-heron\\s*$"}`),
		"grep":           verifiedBy("shell_exit_zero", `{"run": ["grep", "-q", "^blue-heron$", "f"]}`),
		"test":           verifiedBy("shell_exit_zero", `{"run": "[ \"$(cat f)\" = blue-heron ]"}`),
		"here-document":  verifiedBy("shell_exit_zero", `{"run": "diff f - <<E\nblue-heron\nE"}`),
		"inline program": verifiedBy("shell_exit_zero", `{"run": "python3 -c \"assert input() == 'blue-heron'\" <f"}`),
		"cue":            verifiedBy("data_matches", `{"path": "f", "cue": "bird: \"blue-heron\""}`),
		"json schema": verifiedBy("data_matches",
			`{"path": "f", "json_schema": {"type": "string", "const": "blue-heron"}}`),
		"judge": verifiedBy("llm_judge", `{"rubric": "It must name the \"blue-heron\"."}`),
	} {
		if got, want := For(task)("a string: blue-heron!"), "a string: [withheld]!"; got != want {
			t.Errorf("%s: got %q; want %q", name, got, want)
		}
	}
}

func TestWhatCountsAsAnAnswer(t *testing.T) {
	for _, c := range []struct{ answer, goal, log, want string }{
		{"42\n", "", "@@ -1,42 +1,42 @@\n+print(42), not 420 or 4.42.", "@@ -1,42 +1,42 @@\n+print(#), not 420 or 4.42."},
		{"42\n", "Print 42.", "42", "42"},
		{"0\n", "", "exit 0", "exit 0"},
		{"blue-heron", "Write blue-heron.", "blue-heron", "blue-heron"},
		{`say "é"`, "", `{"text": "say \"\u00e9\""}`, `{"text": "#"}`},
		{"while true\ndo\n", "", "do it", "do it"},
	} {
		task := &schema.Task{Goal: c.goal, Expected: fileset.Set{"f": {Data: fileset.Text(c.answer)}}}
		if got := strings.ReplaceAll(For(task)(c.log), withheld, "#"); got != c.want {
			t.Errorf("with the answer %q, %q became %q; want %q", c.answer, c.log, got, c.want)
		}
	}
}
