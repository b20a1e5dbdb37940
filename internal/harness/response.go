package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"evalgate/internal/agents"
	"evalgate/internal/fileset"
	"evalgate/internal/rawjson"
	"evalgate/internal/sandbox"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A response is a candidate's answer and tool calls, and what is missing of them.
type response struct {
	agents.Said
	callsFault error // why its tool calls are not known
}

func responseOf(r *schema.Response) response {
	if r == nil {
		return response{}
	}
	return response{Said: agents.Said{Response: *r}}
}

var errCallsHidden = errors.New("the agent's output leaves out its tool calls; run it with --output-format stream-json")

// respond joins the result file with what the candidate printed. Calls that
// were seen in its events stand, since an agent can write that file itself.
func (t *episode) respond(c claim, said agents.Said) response {
	r := response{Said: said}
	if isGiven(c.Answer) {
		r.AnswerCut = false
		if json.Unmarshal(c.Answer, &r.Answer) != nil {
			r.Answer = string(c.Answer)
		}
	}
	switch {
	case len(r.ToolCalls) == 0 && isGiven(c.ToolCalls):
		r.ToolCalls, r.callsFault = readCalls(c.ToolCalls)
		r.CallsListed = true
	case r.CallsHidden:
		r.callsFault = errCallsHidden
	}
	r.Answer = strings.ToValidUTF8(strings.TrimPrefix(r.Answer, "\ufeff"), "\ufffd")
	for i, call := range r.ToolCalls { // no task can know where its workspace will be
		r.ToolCalls[i].Args = json.RawMessage(t.relative(string(call.Args)))
	}
	return r
}

func isGiven(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

func readCalls(field json.RawMessage) ([]schema.ToolCall, error) {
	var calls []schema.ToolCall
	nameless := func(c schema.ToolCall) bool { return c.Name == "" }
	if json.Unmarshal(field, &calls) != nil || slices.ContainsFunc(calls, nameless) {
		return nil, errors.New(`tool_calls in $EVALGATE_RESULT must be a list of {"name": "...", "args": {...}}`)
	}
	for i, call := range calls {
		var encoded string // as OpenAI's API gives them
		if json.Unmarshal(call.Args, &encoded) == nil && json.Valid([]byte(encoded)) {
			calls[i].Args = json.RawMessage(encoded)
		}
	}
	return calls, nil
}

func (r response) hasCalls() bool { return !r.CallsCut && r.callsFault == nil }

// callCount returns how many tools were called, or nil if that is not known.
func (r response) callCount() *int {
	if !r.CallsListed || !r.hasCalls() {
		return nil
	}
	return new(len(r.ToolCalls))
}

// lacking says whether a part that the verifiers read is missing, which makes a
// failure or an error: what is left of it could pass where the whole would not.
func (r response) lacking(checks verify.Description) (failure string, err error) {
	limit := humanize.IBytes(agents.MaxResponseBytes)
	switch {
	case checks.ReadsAnswer && r.AnswerCut:
		return "the answer is longer than the " + limit + " that can be judged", nil
	case checks.ReadsCalls && r.CallsCut:
		return "the tool calls are longer than the " + limit + " that can be judged", nil
	case checks.ReadsCalls:
		return "", r.callsFault
	}
	return "", nil
}

// logResponse adds to a log the parts that the verifiers read or that the result file gave.
func (t *episode) logResponse(a attempt, checks verify.Description, log *trial.Log) {
	if checks.ReadsAnswer || isGiven(a.Answer) {
		log.Answer = t.keep(a.response.Answer, maxLogBytes)
	}
	if !checks.ReadsCalls && !isGiven(a.ToolCalls) {
		return
	}
	var lines strings.Builder
	for _, call := range a.response.ToolCalls {
		var args bytes.Buffer
		_ = json.Compact(&args, call.Args) // a call may have none
		fmt.Fprintln(&lines, t.keep(strings.TrimSpace(call.Name+" "+args.String()), maxDetailBytes))
	}
	log.ToolCalls = t.keep(lines.String(), maxLogBytes)
}

// keepResponse returns a response for stored work, or nil if it is not whole or may not be stored.
func (t *episode) keepResponse(r response) *schema.Response {
	if r.AnswerCut || !r.hasCalls() {
		return nil
	}
	parts := []string{r.Answer}
	for _, call := range r.ToolCalls {
		parts = append(parts, call.Name, string(call.Args))
	}
	all := strings.Join(parts, "\n")
	if len(all) > maxWorkBytes || t.redact(all) != all {
		return nil
	}
	return &r.Response
}

// showResponse gives a verifier's command its own copy of each part that is whole.
func (t *episode) showResponse(c *sandbox.Command) error {
	const answerFile, callsFile = "answer.txt", "tool_calls.json"
	dir, err := t.slot.mkdir("response")
	if err != nil {
		return err
	}
	files := fileset.Set{}
	if !t.response.AnswerCut {
		files[answerFile] = fileset.File{Data: fileset.Text(t.response.Answer)}
	}
	if t.response.hasCalls() {
		files[callsFile] = fileset.File{Data: fileset.Bytes(encodeCalls(t.response.ToolCalls))}
	}
	c.Write = append(c.Write, dir)
	c.Env = append(c.Env, verify.AnswerVariable+"="+dir+"/"+answerFile, verify.CallsVariable+"="+dir+"/"+callsFile)
	return workspace.Dir(dir).Put(files)
}

// encodeCalls returns a JSON list in which every call has args.
func encodeCalls(calls []schema.ToolCall) []byte {
	listed := append([]schema.ToolCall{}, calls...)
	for i := range listed {
		if !isGiven(listed[i].Args) {
			listed[i].Args = json.RawMessage("{}")
		}
	}
	data, _ := rawjson.Marshal(listed) // all were decoded from JSON
	return append(data, '\n')
}
