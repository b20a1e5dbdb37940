package verify

import (
	"encoding/json"
	"strings"
	"testing"

	"evalgate/schema"
)

// A responseCase wants "pass", or the start of a message after "fail: " or "invalid: ".
type responseCase struct{ config, given, want string }

func checkResponses(t *testing.T, kind string, workspace func(given string) Workspace, cases []responseCase) {
	t.Helper()
	for _, c := range cases {
		got := "pass"
		set, problems := Compile(&schema.Task{Verifiers: []schema.Verifier{{Kind: kind, Config: []byte(c.config)}}})
		if problems != nil {
			got = "invalid: " + strings.TrimPrefix(problems[0].Message, kind+": ")
		} else if result, err := set.Verify(t.Context(), workspace(c.given)); err != nil {
			t.Fatal(err)
		} else if !result.Passed {
			got = "fail: " + strings.TrimPrefix(result.Message, kind+": ")
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s on %q: got %q; want %q", c.config, c.given, got, c.want)
		}
	}
}

func answered(given string) Workspace { return Workspace{Answer: given} }

func TestAnswerWords(t *testing.T) {
	checkResponses(t, "answer", answered, []responseCase{
		{`{"equals": "Paris"}`, " **paris**.\r\n", "pass"},
		{`{"equals": "Paris"}`, "It is Paris", `fail: the answer is not "Paris"`},
		{`{"equals": "Paris"}`, " \n", "fail: the answer is empty"},
		{`{"equals": "Paris", "case_sensitive": true}`, "paris", "fail"},
		{`{"equals": ["NYC", "New York"]}`, "new\u00a0 york", "pass"},
		{`{"equals": "café"}`, "CAFE\u0301", "pass"},
		{`{"equals": "café"}`, "cafe", "fail"},
		{`{"equals": "Straße"}`, "STRASSE", "pass"},
		{`{"equals": 102}`, "10²", "fail"},
		{`{"equals": "5"}`, "5!", "pass"},
		{`{"equals": true}`, "True", "pass"},
		{`{"contains": "C++"}`, "I'd use c++, or Go.", "pass"},
		{`{"contains": "C++"}`, "ObjC++", "fail"},
		{`{"contains": "C"}`, "C++, C# or Cobol", `fail: the answer does not contain "C"`},
		{`{"contains": "C"}`, "C++ or C.", "pass"},
		{`{"contains": "42"}`, "142, 42.5, -42, 42,000 or 3.42", "fail"},
		{`{"contains": "42"}`, "order-42", "pass"},
		{`{"contains": "billing"}`, "billing_question", "fail"},
		{`{"contains": "billing"}`, "__billing__", "pass"},
		{`{"contains": "東京"}`, "首都は東京です", "pass"},
		{`{"contains": "can't"}`, "I can’t", "pass"},
		{`{"contains": ["a", "b"]}`, "a", `fail: the answer does not contain "b"`},
		{`{"lacks": "no"}`, "I know", "pass"},
		{`{"lacks": "secret"}`, "ＳＥＣ\u200bＲＥＴ", `fail: the answer contains "secret", which is forbidden`},
		{`{"matches": "^ok$"}`, "well\r\nok\r\n", "pass"},
		{`{"matches": "^ok$"}`, "OK", "fail: nothing in the answer matches"},
		{`{}`, "", "invalid: there is nothing to check"},
		{`{"contains": " "}`, "", "invalid: equals, contains and lacks take no blank text"},
	})
}

func TestAnswerNumbers(t *testing.T) {
	var cases []responseCase
	for number, answers := range map[string][2][]string{ // those that pass, and those that fail
		`"1,234.50"`: {{"3 cost $1,234.5.", "1234.500", `\boxed{1{,}234.5}`, "1\u202f234.5"}, {"234.5", "1234.5 for 3"}},
		`-3`:         {{"-3", "x = −3.", "-$3", "$-3", "(-3)", "x=-3"}, {"3", "1-3", "- 3"}},
		`"$5"`:       {{"$5.", "5 m^2 of CO2", "US$5", "1-5", "答案是５", "٥", "Well...5", "5kg"}, {".5", "-5", "2/5", "1,5"}},
		`42`:         {{"142 is not 42", "**42**", "41, 42"}, {"42 is not 142", "42.5", "420", "10:42", "none", "1e999999"}},
		`0.5`:        {{"1/2", ".5", "5e-1", `\frac{1}{2}`}, {"50%", "1/0"}},

		`9007199254740993`:        {{"9007199254740993"}, {"9007199254740992"}},
		`0.3, "tolerance": 0.1`:   {{"0.4", "0.2"}, {"0.41"}},
		`-200, "tolerance": "1%"`: {{"-198"}, {"-203"}},
	} {
		for i, want := range []string{"pass", "fail"} {
			for _, given := range answers[i] {
				cases = append(cases, responseCase{`{"number": ` + number + `}`, given, want})
			}
		}
	}
	checkResponses(t, "answer", answered, append(cases,
		responseCase{`{"number": "3 or 4"}`, "", `invalid: number: "3 or 4" is not a number`},
		responseCase{`{"number": 1, "tolerance": -1}`, "", "invalid: tolerance"},
		responseCase{`{"equals": 1, "tolerance": 1}`, "", "invalid: tolerance needs number"},
	))
}

func TestDataInAnAnswer(t *testing.T) {
	const config = `{"cue": "id: 42"}`
	checkResponses(t, "data_matches", answered, []responseCase{
		{config, `{"id": 42, "code": "` + "```1```" + `"}`, "pass"},
		{config, "A draft:\n```\n{}\n```\nHere:\r\n```json\r\n{\"id\": 42}\r\n```\r\nEnjoy.", "pass"},
		{config, "```json {\"id\": 42}```", "pass"},
		{config, `{"id": 41}`, "fail: the answer does not match"},
		{config, "No.", "fail: the answer is not valid JSON"},
		{`{"cue": "_", "format": "yaml"}`, "", "fail: the answer is empty"},
	})
}

func TestToolCalls(t *testing.T) {
	called := func(given string) (w Workspace) {
		if err := json.Unmarshal([]byte("["+given+"]"), &w.ToolCalls); err != nil {
			t.Fatal(err)
		}
		return w
	}
	const (
		a, b   = `{"name": "a"}`, `{"name": "b"}`
		refund = `{"name": "refund", "args": {"id": 42}}`
		wants  = `{"called": [` + refund + `]}`
		bans   = `{"never": ["delete_user"]}`
	)
	checkResponses(t, "tool_calls", called, []responseCase{
		{wants, a + `, {"name": "refund", "args": {"id": 42.0, "why": "broken"}}`, "pass"},
		{wants, `{"name": "refund", "args": {"id": "42"}}`, `fail: called refund, but not with {"id":42}`},
		{wants, `{"name": "refund"}`, "fail: called refund, but not with"},
		{wants, a, `fail: did not call refund with {"id":42}` + "\nthe calls were: a"},
		{`{"called": [{"name": "refund", "args": {"id": "42"}}]}`, refund, "pass"},
		{`{"called": [{"name": "a", "args": {"x": [1]}}]}`, `{"name": "a", "args": {"x": [1, 2]}}`, "fail"},
		{`{"called": ["refund", ` + refund + `]}`, refund + `, {"name": "refund"}`, "pass"},
		{`{"called": ["a", "a"]}`, a, "fail: did not call a often enough"},
		{`{"called": ["a", "b"]}`, b + "," + a, "pass"},
		{`{"called": ["a", "b"], "ordered": true}`, b + "," + a, "fail: did not call b after a"},
		{`{"called": ["a", "b"], "ordered": true}`, b + "," + a + "," + b, "pass"},
		{bans, `{"name": "delete_user"}`, "fail: called delete_user, which is forbidden"},
		{bans, `{"name": "mcp__my_shop__delete_user"}`, "fail"},
		{bans, `{"name": "mcp_shop_delete_user"}`, "fail"},
		{bans, `{"name": "shop_delete_user", "tool": "delete_user"}`, "fail"},
		{bans, `{"name": "soft_delete_user"}, {"name": "mcp__shop__soft_delete_user"}`, "pass"},
		{`{"never": ["delete_*"]}`, `{"name": "delete_all"}`, "fail: called delete_all, which is forbidden"},
		{`{"never": [` + refund + `]}`, `{"name": "refund", "args": {"id": "42"}}`, "fail"},
		{`{"never": [` + refund + `]}`, `{"name": "refund", "args": {"id": 43}}`, "pass"},
		{`{"max": 0}`, "", "pass"},
		{`{"max": 1}`, a + "," + b, "fail: made 2 tool calls, and max is 1"},
		{`{"never": []}`, "", "invalid: there is nothing to check"},
		{`{"called": ["a"], "max": 0}`, "", "invalid: called needs 1 call"},
	})
}
