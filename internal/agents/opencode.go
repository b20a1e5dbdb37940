package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"evalgate/schema"
)

// opencodeEvent is a line of `opencode run --format json`.
type opencodeEvent struct {
	Type  string `json:"type"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
			Status  int    `json:"statusCode"`
			Body    string `json:"responseBody"`
		} `json:"data"`
	} `json:"error"`
	Part opencodePart `json:"part"`
}

type opencodePart struct {
	Text  string `json:"text"`
	Tool  string `json:"tool"`
	State struct {
		Input  json.RawMessage `json:"input"`
		Output string          `json:"output"`
		Error  string          `json:"error"`
	} `json:"state"`
	Reason string  `json:"reason"`
	Cost   float64 `json:"cost"` // 0 for a model whose price it does not know
	Tokens struct {
		Input     int64 `json:"input"` // without the cache's
		Output    int64 `json:"output"`
		Reasoning int64 `json:"reasoning"`
		Cache     struct {
			Read  int64 `json:"read"`
			Write int64 `json:"write"`
		} `json:"cache"`
	} `json:"tokens"`
}

func (s *Stream) opencodeEvent(data []byte) bool {
	var e opencodeEvent
	if json.Unmarshal(data, &e) != nil {
		return false
	}
	switch p := e.Part; e.Type {
	case "step_start":
		s.recovered()
		s.endMessage()
	case "text":
		s.note("agent", p.Text)
		s.extendAnswer(p.Text)
	case "tool_use":
		_, tool, _ := strings.Cut(p.Tool, "_") // an MCP server's tool is <server>_<tool>
		s.call("", schema.ToolCall{Name: p.Tool, Args: p.State.Input, Tool: tool})
		s.note("tool", p.Tool+" "+string(p.State.Input))
		s.note("result", cmp.Or(p.State.Output, p.State.Error))
	case "step_finish":
		s.opencodeStep(p)
	case "error":
		message := e.Error.Name + ": " + e.Error.Data.Message
		if status := e.Error.Data.Status; status != 0 {
			message += fmt.Sprintf(" (status %d)", status)
		}
		s.outcome.Completed = new(false)
		s.fault(fault{message: message, status: e.Error.Data.Status, details: e.Error.Data.Body})
	}
	return e.Type != ""
}

func (s *Stream) opencodeStep(p opencodePart) {
	t, o := p.Tokens, &s.outcome
	o.Usage.Add("", Tokens{t.Input + t.Cache.Read + t.Cache.Write, t.Cache.Read, t.Cache.Write, t.Output + t.Reasoning})
	if p.Cost > 0 {
		o.Cost = new(*cmp.Or(o.Cost, new(0.0)) + p.Cost)
	}
	if p.Reason == "stop" {
		s.recovered()
		o.Completed = new(true)
	}
}
