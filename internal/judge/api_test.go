package judge

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"evalgate/schema"
)

// reopen gives a client other settings at the same address.
func reopen(t *testing.T, c *Client, access schema.JudgeAccess) {
	t.Helper()
	access.BaseURL, access.APIKeyEnv = c.Endpoint.String(), "JUDGE_KEY"
	endpoint, err := Open(access)
	if err != nil {
		t.Fatal(err)
	}
	c.Endpoint = endpoint
}

func TestRepliesAreReadAndPriced(t *testing.T) {
	parts := fmt.Sprintf(`[{"type":"thinking","thinking":"Hm.","text":"Hm."},{"type":"text","text":"Go"},
		{"type":"text","text":"od."},{"type":"text","text":%q}]`, passLine)
	const cached = `"usage":{"input_tokens":100,"cache_read_input_tokens":1000,"cache_creation_input_tokens":10,
		"output_tokens":5}`
	priced := schema.JudgeUsage{InputTokens: 1110, OutputTokens: 5, Cost: 0.00035}
	for _, tc := range []struct {
		name, api, body, fault string
		used                   schema.JudgeUsage
	}{
		{"openai", "", `{"choices":[{"message":{"content":` + parts + `}}],"usage":{"prompt_tokens":1110,
			"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":1000,"cache_write_tokens":10}}}`, "", priced},
		{"no counts", "", `{"choices":[{"message":{"content":` + parts + `}}]}`, "", schema.JudgeUsage{Unpriced: true}},
		{"anthropic", "anthropic", `{"content":` + parts + `,"stop_reason":"end_turn",` + cached + `}`, "", priced},
		{"cut off", "anthropic", `{"content":` + parts + `,"stop_reason":"max_tokens",` + cached + `}`, "cut off", priced},
		{"refused", "anthropic", `{"content":[],"stop_reason":"refusal",` + cached + `}`, "declined", priced},
		{"the other API", "anthropic", completion(passLine, "stop"), "check base_url and api", schema.JudgeUsage{}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c, _ := serve(t, respond(200, tc.body))
			reopen(t, &c, schema.JudgeAccess{API: tc.api})
			price := schema.Price{Input: 1, Output: 20, CacheRead: new(0.1), CacheWrite: new(5.0)}
			c.Meter = &Meter{Prices: map[string]schema.Price{"m": price}}
			got, err := c.Ask(t.Context(), question)
			if tc.fault == "" && got != (Verdict{1, "Good."}) || !strings.Contains(fmt.Sprint(err), tc.fault) {
				t.Errorf("Ask = %+v, %v; want a pass or the fault %q", got, err, tc.fault)
			}
			if used := c.Meter.Take(); used != tc.used {
				t.Errorf("it used %+v; want %+v", used, tc.used)
			}
		})
	}
}

func TestAnthropicRequestAndHeaders(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p := newPrompt(question)
		want := fmt.Sprintf(`{"model":"m","system":%q,"messages":[{"role":"user","content":%q}],"max_tokens":4096}`,
			p.system, p.user)
		if string(body) != want || r.URL.Path != "/v1/messages" {
			t.Errorf("%s got %s; want %s at /v1/messages", r.URL.Path, body, want)
		}
		for name, want := range map[string]string{
			"X-Api-Key": testKey, "Anthropic-Version": "2023-06-01", "X-Team": "evals", "X-Pass": "Bearer tok-1234",
			"Authorization": "",
		} {
			if got := r.Header.Get(name); got != want {
				t.Errorf("the header %s is %q; want %q", name, got, want)
			}
		}
		respond(403, `{"type":"error","error":{"type":"permission_error","message":"evals may not use tok-1234"}}`)(w, r)
	})
	t.Setenv("GATEWAY", "Bearer tok-1234")
	reopen(t, &c, schema.JudgeAccess{
		API: "anthropic", Headers: map[string]string{"x-team": "evals"}, HeaderEnv: map[string]string{"X-Pass": "GATEWAY"},
	})
	_, err := c.Ask(t.Context(), question)
	if want := "$GATEWAY or $JUDGE_KEY\nevals may not use [redacted]"; !strings.HasSuffix(fmt.Sprint(err), want) {
		t.Errorf("Ask = %v; want it to end in %q", err, want)
	}
}

func TestOpenNamesTheVariableThatIsMissing(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "PASS"} {
		t.Setenv(name, "")
	}
	for want, access := range map[string]schema.JudgeAccess{
		"$OPENAI_API_KEY is not set":    {},
		"$ANTHROPIC_API_KEY is not set": {API: "anthropic"},
		"$PASS is not set":              {HeaderEnv: map[string]string{"X-Pass": "PASS"}},
		"<nil>":                         {API: "anthropic", BaseURL: "http://127.0.0.1:1"},
	} {
		if _, err := Open(access); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("Open(%+v) = %v; want %q", access, err, want)
		}
	}
}
