package agents

import (
	"cmp"
	"encoding/json"
	"strings"

	"evalgate/schema"
)

// codexEvent is a line of `codex exec --json`.
type codexEvent struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Item  codexItem `json:"item"`
	Usage struct {
		Input      int64 `json:"input_tokens"`
		CacheRead  int64 `json:"cached_input_tokens"`
		CacheWrite int64 `json:"cache_write_input_tokens"`
		Output     int64 `json:"output_tokens"` // reasoning included
	} `json:"usage"`
}

type codexItem struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Text    string `json:"text"`
	Message string `json:"message"`
	Command string `json:"command"`
	Output  string `json:"aggregated_output"`
	Changes []struct {
		Kind string `json:"kind"`
		Path string `json:"path"`
	} `json:"changes"`

	Server    string          `json:"server"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Query     string          `json:"query"`
}

// codexCall records an item that is a tool call. Codex names its own tools only by the item's type.
func (s *Stream) codexCall(item codexItem) {
	c := schema.ToolCall{Name: cmp.Or(item.Tool, item.Type), Args: item.Arguments}
	switch item.Type {
	case "", "agent_message", "reasoning", "error":
		return
	case "mcp_tool_call":
		c.Name = "mcp__" + item.Server + "__" + item.Tool
	case "command_execution":
		c.Args = oneArg("command", item.Command)
	case "file_change":
		c.Args = oneArg("changes", item.Changes)
	case "web_search":
		c.Args = oneArg("query", item.Query)
	}
	s.call(item.ID, c)
}

func (s *Stream) codexEvent(data []byte) bool {
	var e codexEvent
	if json.Unmarshal(data, &e) != nil {
		return false
	}
	s.codexCall(e.Item)
	switch e.Type {
	case "item.started":
		s.recovered()
		s.note("tool", e.Item.Command)
	case "item.completed":
		s.codexItem(e.Item, data)
	case "turn.completed":
		s.recovered()
		s.outcome.Completed = new(true)
		s.outcome.Usage.Add("", Tokens(e.Usage))
	case "turn.failed":
		s.outcome.Completed = new(false)
		s.fault(fault{message: e.Error.Message})
	case "error":
		s.retrying(fault{message: e.Message})
	}
	return e.Type != ""
}

func (s *Stream) codexItem(item codexItem, event []byte) {
	if item.Type == "error" {
		s.note("warning", item.Message)
		return
	}
	s.recovered()
	switch item.Type {
	case "agent_message":
		s.note("agent", item.Text)
		s.answer(item.Text)
	case "command_execution":
		s.note("result", item.Output)
	case "file_change":
		var changes []string
		for _, c := range item.Changes {
			changes = append(changes, c.Kind+" "+c.Path)
		}
		s.note("tool", strings.Join(changes, ", "))
	case "reasoning":
	default:
		s.note("tool", string(event))
	}
}
