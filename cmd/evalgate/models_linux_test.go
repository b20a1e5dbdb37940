//go:build integration

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

// A scriptedModel speaks the Anthropic, OpenAI Responses and Gemini protocols.
// It has the agent run one shell command, and then says that it is done. Each
// reply costs 1000 input tokens, 400 of them from the cache, and 50 output tokens.
type scriptedModel struct {
	status  int          // unless it is 0, every request is refused with it
	onTTY   bool         // whether Codex is to run the command on a terminal
	replies atomic.Int64 // how many it has given
	briefed atomic.Bool  // whether a request held both the goal and the laid instructions
}

const (
	modelKey      = "sk-scripted-key"
	modelFix      = "sed -i s/betw.n/between/ port.py && echo fixed-$((6*7))"
	modelSawFix   = "fixed-42"
	modelGoal     = "is misspelt"
	modelBriefing = "Spell with care."
)

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	has := func(s string) bool { return bytes.Contains(body, []byte(s)) }
	var reply func(io.Writer, bool)
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
	case strings.HasSuffix(path, "/v1/messages") && has(`"name":"Bash"`):
		reply = anthropicReply("Bash")
	case strings.HasSuffix(path, "/v1/messages"):
		reply = anthropicReply("bash")
	case strings.HasSuffix(path, "/v1/responses"):
		reply = m.openAIReply
	case strings.HasSuffix(path, ":streamGenerateContent"):
		reply = geminiReply
	}
	switch {
	case reply == nil:
		http.NotFound(w, r)
	case !strings.Contains(fmt.Sprint(r.Header), modelKey):
		refuse(w, http.StatusUnauthorized)
	case m.status != 0:
		refuse(w, m.status)
	case m.onTTY && has("function_call_output"): // a command that failed would fail again
		w.Header().Set("Content-Type", "text/event-stream")
		reply(w, true)
	default:
		if m.replies.Add(1); has(modelGoal) && has(modelBriefing) {
			m.briefed.Store(true)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		reply(w, has(modelSawFix))
	}
}

func refuse(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After-Ms", "1")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":"scripted_error","code":%d,"message":"scripted refusal %[1]d"}}`, status)
}

// sendEvent writes a server-sent event whose name is also its type.
func sendEvent(w io.Writer, name, format string, args ...any) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", name, fmt.Sprintf(format, args...))
}

func anthropicReply(tool string) func(io.Writer, bool) {
	return func(w io.Writer, done bool) {
		block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"All done."}`, "end_turn"
		if !done {
			block, stop = fmt.Sprintf(`{"type":"tool_use","id":"toolu_1","name":%q,"input":{}}`, tool), "tool_use"
			delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, fmt.Sprintf(`{"command":%q,"description":"Fix it"}`, modelFix))
		}
		sendEvent(w, "message_start", `"message":{"id":"msg_%s","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],`+
			`"usage":{"input_tokens":600,"cache_read_input_tokens":400,"cache_creation_input_tokens":0,"output_tokens":1}}`, stop)
		sendEvent(w, "content_block_start", `"index":0,"content_block":%s`, block)
		sendEvent(w, "content_block_delta", `"index":0,"delta":%s`, delta)
		sendEvent(w, "content_block_stop", `"index":0`)
		sendEvent(w, "message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":50}`, stop)
		sendEvent(w, "message_stop", `"index":0`)
	}
}

func (m *scriptedModel) openAIReply(w io.Writer, done bool) {
	arguments := fmt.Sprintf(`{"cmd":%q}`, modelFix)
	if m.onTTY {
		// Only a controlling terminal opens as /dev/tty.
		arguments = fmt.Sprintf(`{"cmd":%q,"tty":true}`, "test -t 0 && stty size </dev/tty && "+modelFix)
	}
	item := `{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"All done."}]}`
	if !done {
		item = fmt.Sprintf(`{"type":"function_call","call_id":"call_1","name":"exec_command","arguments":%q}`, arguments)
	}
	sendEvent(w, "response.created", `"response":{"id":"resp_1"}`)
	sendEvent(w, "response.output_item.done", `"output_index":0,"item":%s`, item)
	sendEvent(w, "response.completed", `"response":{"id":"resp_1","usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":400},`+
		`"output_tokens":50,"output_tokens_details":{"reasoning_tokens":20},"total_tokens":1050}}`)
}

func geminiReply(w io.Writer, done bool) {
	part := `{"text":"All done."}`
	if !done {
		part = fmt.Sprintf(`{"functionCall":{"name":"run_shell_command","args":{"command":%q}}}`, modelFix)
	}
	fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":1000,`+
		`"cachedContentTokenCount":400,"candidatesTokenCount":30,"thoughtsTokenCount":20,"totalTokenCount":1050}}`+"\n\n", part)
}
