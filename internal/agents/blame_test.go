package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"evalgate/internal/text"
)

func outcomeOf(format, stdout string) Outcome {
	s := NewStream(format, new(strings.Builder), text.Clip)
	for piece := range slices.Chunk([]byte(stdout), 32<<10) {
		_, _ = s.Write(piece)
	}
	return s.Finish()
}

// endings are how each agent ends on an error's message.
var endings = map[string]string{
	"claude-code": `{"type":"result","subtype":"success","is_error":true,"result":%q}`,
	"codex":       `{"type":"turn.failed","error":{"message":%q}}`,
	"gemini-cli":  `{"type":"result","status":"error","error":{"type":"Error","message":%q}}`,
	"opencode":    `{"type":"error","error":{"name":"APIError","data":{"message":%q}}}`,
}

func TestWhoseFaultByWording(t *testing.T) {
	for own, messages := range map[bool][]string{
		true: {
			"prompt is too long: 213462 tokens > 200000 maximum",
			"input length and `max_tokens` exceed context limit: 190429 + 32000 > 200000",
			"Input is too long for requested model.",
			"Your input exceeds the context window of this model.",
			"This endpoint's maximum context length is 8192 tokens. However, you requested about 9401 tokens",
			"The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
			"This model's maximum prompt length is 131072 but the request contains 537812 tokens",
			"Please reduce the length of the messages or completion",
			"the request exceeds the available context size, try increasing it",
			"status 500: Context size has been exceeded.",
			"prompt token count of 140000 exceeds the limit of 128000",
			"Request payload size exceeds the limit: 20971520 bytes.",
			"unexpected status 413 Payload Too Large: <html></html>",
			"API Error: 400 tools.3.input_schema: JSON schema is invalid",
			`{"error":{"type":"invalid_request_error","message":"Invalid schema for function 'f'"}}`,
			"Output blocked by content filtering policy",
			"Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
			"The response was filtered due to the prompt triggering Azure OpenAI's content management policy.",
			"This request has been flagged for possible cybersecurity risk.",
			"stream disconnected before completion: Incomplete response returned, reason: content_filter",
			"Incomplete response returned, reason: max_output_tokens",
			"status 403: the model requires moderation. Your input was flagged",
			"Maximum session turns exceeded",
		},
		false: {
			"ThrottlingException: Too many tokens, please wait before trying again.",
			"Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 40000.",
			"status 413: Request too large for model on tokens per minute (TPM): Limit 6000",
			"API Error: 429 the prompt is too long for now",
			"Quota exceeded for metric: generate_content_input_token_count, limit: 250000",
			"API Error: 400 Your credit balance is too low to access the Anthropic API.",
			"API Error: 400 This organization has been disabled.",
			"API Error: 400 The provided model identifier is invalid.",
			`{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}`,
			`status 404: {"error":{"type":"invalid_request_error","message":"no such route"}}`,
			"API Error: 529 Overloaded",
			"API Error: 500 Internal server error",
			"context deadline exceeded",
			"connection refused",
			"Model stream ended without a finish reason.",
		},
	} {
		for _, message := range messages {
			for format, ending := range endings {
				if got := outcomeOf(format, fmt.Sprintf(ending, message)); (got.Error == "") != own || !got.Started {
					t.Errorf("%s on %q: %+v; want the agent's own doing to be %t", format, message, got, own)
				}
			}
		}
	}
}

func TestWhoseFaultByFields(t *testing.T) {
	const claude, gemini = `{"type":"result","is_error":true,`, `{"type":"error","severity":"error","message":`
	const geminiEnd = "}\n" + `{"type":"result","status":"error"}`
	for _, c := range []struct {
		format, stdout string
		own            bool
	}{
		{"claude-code", claude + `"stop_reason":"refusal","result":"It can't help with stealing credentials."}`, true},
		{"claude-code", claude + `"api_error_status":413,"result":"No."}`, true},
		{"claude-code", claude + `"terminal_reason":"prompt_too_long","result":"No."}`, true},
		{"claude-code", claude + `"api_error_status":null,"api_error":"max_output_tokens","result":"No."}`, true},
		{"claude-code", claude + `"api_error_status":429,"result":"Too many tokens"}`, false},
		{"claude-code", claude + `"api_error_status":400,"result":"Credit balance is too low"}`, false},
		{"gemini-cli", gemini + `"The model response was blocked due to safety settings."` + geminiEnd, true},
		{"gemini-cli", gemini + `"Model stream ended with malformed function call."` + geminiEnd, true},
		{"gemini-cli", gemini + `"The model returned an empty response with no text or thoughts."` + geminiEnd, false},
		{"gemini-cli", `{"error":{"type":"FatalTurnLimitedError","message":"No."}}`, true},
		{"opencode", `{"type":"error","error":{"name":"ContentFilterError"}}`, true},
		{"opencode", `{"type":"error","error":{"name":"MessageOutputLengthError"}}`, true},
		{"opencode", `{"type":"error","error":{"data":{"statusCode":400,"responseBody":"insufficient_quota"}}}`, false},
	} {
		if got := outcomeOf(c.format, c.stdout); (got.Error == "") != c.own || !got.Started {
			t.Errorf("%s on %s: %+v; want the agent's own doing to be %t", c.format, c.stdout, got, c.own)
		}
	}
}

func TestAnArrayLongerThanAnyEventIsRead(t *testing.T) {
	filler := fmt.Sprintf(`"type":"system","text":%q`, strings.Repeat("x", 1<<20))
	const result = `"type":"result","subtype":"success","total_cost_usd":2`
	for _, layout := range []struct{ open, between, end string }{
		{"[{", "},{", "}]"},
		{"[\n  {\n    ", "\n  },\n  {\n    ", "\n  }\n]\n"},
	} {
		stdout := layout.open + strings.Repeat(filler+layout.between, maxEventBytes>>20+1) + result + layout.end
		if got := outcomeOf("claude-code", stdout); got.Cost == nil || *got.Cost != 2 {
			t.Errorf("laid out as %q, the outcome is %+v; want a cost of 2", layout, got)
		}
	}
}
