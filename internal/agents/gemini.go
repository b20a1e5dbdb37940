package agents

import (
	"cmp"
	"encoding/json"

	"evalgate/schema"
)

// geminiEvent is a line of `gemini --output-format stream-json`, or the one
// object of `--output-format json`, which has no type.
type geminiEvent struct {
	Type       string          `json:"type"`
	Role       string          `json:"role"`
	Content    string          `json:"content"`
	Response   string          `json:"response"`
	Message    string          `json:"message"`
	Tool       string          `json:"tool_name"`
	Parameters json.RawMessage `json:"parameters"`
	Output     string          `json:"output"`
	Severity   string          `json:"severity"`
	Status     string          `json:"status"`
	Error      struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
	Stats *struct {
		geminiTokens
		Models map[string]geminiTokens `json:"models"`
	} `json:"stats"`
}

type geminiTokens struct {
	Total  int64 `json:"total_tokens"`
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
	Cached int64 `json:"cached"`
	Nested *struct {
		Total  int64 `json:"total"`
		Input  int64 `json:"prompt"`
		Output int64 `json:"candidates"`
		Cached int64 `json:"cached"`
	} `json:"tokens"`
}

// tokens counts thoughts as output, as they are billed. Only the total has them.
func (t geminiTokens) tokens() Tokens {
	if n := t.Nested; n != nil {
		t = geminiTokens{Total: n.Total, Input: n.Input, Output: n.Output, Cached: n.Cached}
	}
	return Tokens{Input: t.Input, CacheRead: t.Cached, Output: max(t.Output, t.Total-t.Input)}
}

func (s *Stream) geminiEvent(data []byte) bool {
	var e geminiEvent
	if json.Unmarshal(data, &e) != nil {
		return false
	}
	switch {
	case e.Type == "message" && e.Role == "assistant":
		s.recovered()
		s.speak(e.Content)
		s.extendAnswer(e.Content)
	case e.Type == "tool_use":
		s.recovered()
		s.note("tool", e.Tool+" "+string(e.Parameters))
		s.call("", schema.ToolCall{Name: e.Tool, Args: e.Parameters})
	case e.Type == "tool_result":
		s.note("result", cmp.Or(e.Output, e.Error.Message))
	case e.Type == "error":
		s.note("warning", e.Message)
		if e.Severity == "error" {
			s.lastError = e.Message
		}
	case e.Type == "result", e.Type == "" && (e.Stats != nil || e.Error.Message != ""):
		s.geminiResult(e)
	case e.Type == "":
		return false
	}
	return true
}

func (s *Stream) geminiResult(e geminiEvent) {
	s.note("agent", e.Response)
	s.answer(e.Response)
	s.said.CallsHidden = e.Type == ""
	failed := e.Status == "error" || e.Error.Message != ""
	if s.outcome.Completed = new(!failed); failed {
		s.fault(fault{message: cmp.Or(e.Error.Message, s.lastError, e.Error.Type), details: e.Error.Type})
	}
	if e.Stats == nil {
		return
	}
	s.outcome.Usage = Usage{}
	for model, t := range e.Stats.Models {
		s.outcome.Usage.Add(model, t.tokens())
	}
	if len(e.Stats.Models) == 0 {
		s.outcome.Usage.Add("", e.Stats.tokens())
	}
}
