package agents

import (
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"evalgate/internal/text"
	"evalgate/schema"
)

// TestMain fixes the properties' seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var streams = []struct {
	name, format, stdout string
	want                 Outcome
	transcript           string
}{
	{
		"claude sums its models and gets past a retry", "claude-code", `{"type":"system","subtype":"api_retry","error":"rate_limit","error_status":429}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"a.py"}]}}
{"type":"result","subtype":"success","total_cost_usd":0.5,"usage":{"input_tokens":1},"modelUsage":{"big":{"inputTokens":10,"outputTokens":5,"cacheReadInputTokens":100,"cacheCreationInputTokens":20},"small":{"inputTokens":3,"outputTokens":2}}}`,
		Outcome{
			Started: true, Completed: new(true), Cost: new(0.5), Limited: true,
			Usage: Usage{"big": {130, 100, 20, 5}, "small": {3, 0, 0, 2}},
		},
		"[error] rate_limit (status 429)\n[tool] Bash {\"command\":\"ls\"}\n[result] a.py\n",
	},
	{
		"claude calls an API error a success", "claude-code", "{\r\n  \"type\": \"result\", \"subtype\": \"success\",\r\n  \"is_error\": true, \"result\": \"Invalid API key\"\r\n}\r\n",
		Outcome{Started: true, Completed: new(false), Error: "Invalid API key"}, "[error] Invalid API key\n",
	},
	{
		"claude's array, after a log line", "claude-code", `[INFO] starting
[{"type":"assistant","message":{"content":"Done ]."}}, {"type":"result","subtype":"success","total_cost_usd":0.5}]`,
		Outcome{Started: true, Completed: new(true), Cost: new(0.5)}, "[output] [INFO] starting\n[agent] Done ].\n",
	},
	{
		"claude's array, indented", "claude-code",
		"[\r\n  {\r\n    \"type\": \"system\"\r\n  },\r\n" +
			"  {\r\n    \"type\": \"result\", \"is_error\": true, \"result\": \"Overloaded\"\r\n  }\r\n]\r\n",
		Outcome{Started: true, Completed: new(false), Error: "Overloaded", Limited: true}, "[error] Overloaded\n",
	},
	{
		"claude's turn limit is its own", "claude-code", `{"type":"result","subtype":"error_max_turns","is_error":true}`,
		Outcome{Started: true, Completed: new(false)}, "[error] error_max_turns\n",
	},
	{
		"codex gets past a retry, amid other output", "codex", `{
hello
{"type":"error","message":"Reconnecting"}
{"type":"item.completed","item":{"type":"agent_message","text":"It was a 429."}}
{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":60,"output_tokens":7}}`,
		Outcome{Started: true, Completed: new(true), Usage: Usage{"": {100, 60, 0, 7}}},
		"[output] {\n[output] hello\n[error] Reconnecting\n[agent] It was a 429.\n",
	},
	{
		"codex out of quota", "codex", `{"type":"turn.failed","error":{"message":"Quota exceeded"}}`,
		Outcome{Started: true, Completed: new(false), Error: "Quota exceeded"}, "[error] Quota exceeded\n",
	},
	{
		"a full context is the agent's own", "codex", `{"type":"turn.failed","error":{"message":"no room in the context window"}}`,
		Outcome{Started: true, Completed: new(false)}, "[error] no room in the context window\n",
	},
	{
		"gemini's thoughts are output", "gemini-cli", `{"type":"message","role":"assistant","content":"Do"}
{"type":"message","role":"assistant","content":"ne."}
{"type":"result","status":"success","stats":{"total_tokens":130,"input_tokens":100,"output_tokens":10,"cached":40}}`,
		Outcome{Started: true, Completed: new(true), Usage: Usage{"": {100, 40, 0, 30}}}, "[agent] Done.\n",
	},
	{
		"gemini's one object", "gemini-cli", `{"error":{"message":"500"},"stats":{"models":{"pro":{"tokens":{"prompt":9,"candidates":1,"total":12,"cached":4}}}}}`,
		Outcome{Started: true, Completed: new(false), Error: "500", Usage: Usage{"pro": {9, 4, 0, 3}}}, "[error] 500\n",
	},
	{
		"opencode's cost of 0 is unknown", "opencode", `{"type":"step_finish","part":{"cost":0,"tokens":{"input":5,"output":1,"reasoning":2,"cache":{"read":10,"write":3}}}}
{"type":"step_finish","part":{"reason":"stop","cost":0,"tokens":{"input":1,"output":1}}}`,
		Outcome{Started: true, Completed: new(true), Usage: Usage{"": {19, 10, 3, 4}}}, "",
	},
	{
		"opencode pays and then errs", "opencode", `{"type":"step_finish","part":{"cost":0.25}}
{"type":"step_finish","part":{"cost":0.5}}
{"type":"error","error":{"name":"APIError","data":{"message":"busy","statusCode":529}}}`,
		Outcome{Started: true, Completed: new(false), Cost: new(0.75), Error: "APIError: busy (status 529)", Limited: true},
		"[error] APIError: busy (status 529)\n",
	},
	{"no events", "opencode", "unknown flag\n{}\n", Outcome{}, "[output] unknown flag\n[output] {}\n"},
}

func TestStreamsHoweverTheyAreSplit(t *testing.T) {
	for _, c := range streams {
		t.Run(c.name, rapid.MakeCheck(func(t *rapid.T) {
			var transcript strings.Builder
			s := NewStream(c.format, &transcript, text.Clip)
			for rest := c.stdout; rest != ""; {
				n := rapid.IntRange(1, len(rest)).Draw(t, "n")
				_, _ = s.Write([]byte(rest[:n]))
				rest = rest[n:]
			}
			if diff := cmp.Diff(c.want, s.Finish(), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("outcome (-want +got):\n%s", diff)
			}
			if transcript.String() != c.transcript {
				t.Errorf("transcript is %q, want %q", &transcript, c.transcript)
			}
		}))
	}
}

func TestOverlongEventIsSkipped(t *testing.T) {
	s := NewStream("codex", new(strings.Builder), text.Clip)
	_, _ = s.Write(make([]byte, maxEventBytes+1))
	if len(s.pending) > 0 {
		t.Errorf("%d bytes are held; want none", len(s.pending))
	}
	_, _ = s.Write([]byte("\n" + `{"type":"turn.completed","usage":{"output_tokens":7}}`))
	if got := s.Finish().Usage.Total(); got.Output != 7 {
		t.Errorf("usage after it is %+v; want 7 output tokens", got)
	}
}

func TestRetryOnStderrStandsUntilTheModelAnswers(t *testing.T) {
	for _, c := range []struct{ format, notice, answer string }{
		{"gemini-cli", "Attempt 2 failed with status 503. Retrying with backoff", `{"type":"tool_use"}`},
		{"opencode", `level=ERROR message="stream error" error.error="busy"`, `{"type":"step_start"}`},
	} {
		s := NewStream(c.format, new(strings.Builder), text.Clip)
		_, _ = s.Stderr().Write([]byte("starting\n" + c.notice + "\n  at somewhere\n"))
		if got := s.Finish(); got.Retrying != c.notice || got.Error != "" {
			t.Errorf("after %q the outcome is %+v; want a retry and no error", c.notice, got)
		}
		_, _ = s.Write([]byte(c.answer))
		if got := s.Finish().Retrying; got != "" {
			t.Errorf("after %s it is still retrying %q", c.answer, got)
		}
	}
}

func TestCost(t *testing.T) {
	prices := map[string]schema.Price{"a": {Input: 2, Output: 10, CacheRead: new(0.5), CacheWrite: new(4.0)}, "b": {Input: 1, Output: 3}}
	tokens := Tokens{Input: 6e6, CacheRead: 2e6, CacheWrite: 1e6, Output: 1e6}
	for _, c := range []struct {
		name  string
		usage Usage
		model string
		want  *float64
	}{
		{"each kind at its price", Usage{"": tokens}, "a", new(21.0)},
		{"the cache at the price of input", Usage{"b": tokens}, "a", new(9.0)},
		{"two models", Usage{"a": tokens, "b": tokens}, "", new(30.0)},
		{"an alias", Usage{"a-2026": tokens}, "a", new(21.0)},
		{"one of two has no price", Usage{"a": tokens, "c": tokens}, "a", nil},
		{"no price", Usage{"": tokens}, "c", nil},
		{"no tokens", Usage{}, "a", nil},
	} {
		if diff := cmp.Diff(c.want, c.usage.Cost(prices, c.model)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}
