package agents

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"evalgate/internal/text"
)

func saidIn(format, stdout string) Said {
	s := NewStream(format, io.Discard, text.Clip)
	_, _ = io.WriteString(s, stdout)
	s.Finish()
	return s.Said()
}

func TestTheFinalMessageAndTheCalls(t *testing.T) {
	for _, c := range []struct{ format, stdout, want string }{
		{"claude-code", `{"type":"assistant","message":{"content":"Mine."}}
{"type":"assistant","parent_tool_use_id":"1","message":{"content":[{"type":"text","text":"A subagent's."},
{"type":"tool_use","id":"2","name":"Read","input":{"a":1}}]}}
{"type":"result","subtype":"error_max_turns","is_error":true}`, `Mine. Read{"a":1}`},
		{"codex", `{"type":"item.started","item":{"id":"1","type":"mcp_tool_call","server":"s","tool":"t"}}
{"type":"item.completed","item":{"id":"1","type":"mcp_tool_call","server":"s","tool":"t","arguments":{"a":1}}}
{"type":"item.completed","item":{"id":"2","type":"agent_message","text":"Done."}}`, `Done. mcp__s__t{"a":1}`},
		{"gemini-cli", `{"type":"message","role":"assistant","content":"Let me see."}
{"type":"tool_use","tool_name":"ls","parameters":{}}
{"type":"message","role":"assistant","content":"4"}
{"type":"message","role":"assistant","content":"2"}
{"type":"result","status":"success"}`, "42 ls{}"},
		{"opencode", `{"type":"tool_use","part":{"tool":"shop_refund","state":{"input":{}}}}
{"type":"text","part":{"text":"Wait."}}
{"type":"step_start"}
{"type":"text","part":{"text":"Done."}}`, "Done. shop_refund{}"},
	} {
		said := saidIn(c.format, strings.ReplaceAll(c.stdout, ",\n", ","))
		got := said.Answer
		for _, call := range said.ToolCalls {
			got += fmt.Sprintf(" %s%s", call.Name, call.Args)
		}
		if got != c.want || said.CallsHidden {
			t.Errorf("%s: got %q, hidden %t; want %q", c.format, got, said.CallsHidden, c.want)
		}
	}
}

func TestCallsThatWereNotReadAreNotTakenForNone(t *testing.T) {
	for format, stdout := range map[string]string{
		"claude-code": `{"type":"result","subtype":"success","result":"42"}`,
		"gemini-cli":  `{"response":"42","stats":{}}`,
	} {
		if said := saidIn(format, stdout); said.Answer != "42" || !said.CallsHidden {
			t.Errorf("%s: got %+v; want 42, with the calls hidden", format, said)
		}
	}
	if said := saidIn("codex", strings.Repeat("x", maxEventBytes+1)+"\n"); !said.CallsCut || !said.AnswerCut {
		t.Errorf("after an event too long to read, got %+v; want both cut", said)
	}
}
