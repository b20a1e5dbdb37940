package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"evalgate/schema"
)

// claudeEvent is a line of `claude --output-format stream-json`, or an element
// of the array that `--output-format json --verbose` prints.
type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Message struct {
		Content claudeContent `json:"content"`
	} `json:"message"`
	Parent string `json:"parent_tool_use_id"` // set in a subagent's events
	Error  string `json:"error"`
	Status int    `json:"error_status"`

	APIStatus      int    `json:"api_error_status"`
	APIError       string `json:"api_error"`
	APIErrorType   string `json:"api_error_type"`
	StopReason     string `json:"stop_reason"`
	TerminalReason string `json:"terminal_reason"`

	IsError bool     `json:"is_error"`
	Result  string   `json:"result"`
	Errors  []string `json:"errors"`
	Cost    float64  `json:"total_cost_usd"`
	Usage   struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
	Models map[string]claudeTokens `json:"modelUsage"`
}

type claudeTokens struct {
	Input      int64 `json:"inputTokens"` // without the cache's
	Output     int64 `json:"outputTokens"`
	CacheRead  int64 `json:"cacheReadInputTokens"`
	CacheWrite int64 `json:"cacheCreationInputTokens"`
}

type claudeBlock struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	Content claudeContent   `json:"content"`
}

// claudeContent is a list of blocks, for which a string stands as one block of text.
type claudeContent []claudeBlock

func (c *claudeContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = claudeContent{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]claudeBlock)(c))
}

func (s *Stream) claudeEvent(data []byte) bool {
	var e claudeEvent
	if json.Unmarshal(data, &e) != nil {
		return false
	}
	switch {
	case e.Type == "result":
		s.claudeResult(e)
	case e.Subtype == "api_retry":
		s.retrying(fault{message: fmt.Sprintf("%s (status %d)", e.Error, e.Status), status: e.Status})
	case e.Type == "assistant" && e.Error == "":
		s.recovered()
		s.claudeBlocks("agent", e.Message.Content)
		s.claudeResponse(e)
	case e.Type == "user":
		s.claudeBlocks("user", e.Message.Content)
	}
	return e.Type != ""
}

func (s *Stream) claudeBlocks(speaker string, blocks claudeContent) {
	for _, b := range blocks {
		switch b.Type {
		case "text":
			s.note(speaker, b.Text)
		case "tool_use":
			s.note("tool", b.Name+" "+string(b.Input))
		case "tool_result":
			s.claudeBlocks("result", b.Content)
		}
	}
}

// claudeResponse takes a subagent's calls for the agent's own, but not its messages.
func (s *Stream) claudeResponse(e claudeEvent) {
	for _, b := range e.Message.Content {
		switch {
		case strings.HasSuffix(b.Type, "tool_use"): // or server_tool_use, or mcp_tool_use
			s.call(b.ID, schema.ToolCall{Name: b.Name, Args: b.Input})
		case b.Type == "text" && e.Parent == "":
			s.answer(b.Text)
		}
	}
}

func (s *Stream) claudeResult(e claudeEvent) {
	s.said.CallsHidden = !s.outcome.Started
	if !e.IsError {
		s.answer(e.Result)
	}
	if len(e.Models) == 0 { // usage leaves out subagents, so it comes second
		e.Models = map[string]claudeTokens{"": claudeTokens(e.Usage)}
	}
	s.outcome.Usage = Usage{}
	for model, t := range e.Models {
		s.outcome.Usage.Add(model, Tokens{t.Input + t.CacheRead + t.CacheWrite, t.CacheRead, t.CacheWrite, t.Output})
	}
	if e.Cost > 0 {
		s.outcome.Cost = &e.Cost
	}
	s.outcome.Completed = new(!e.IsError && e.Subtype == "success")
	s.recovered()
	switch {
	case strings.HasPrefix(e.Subtype, "error_max_"):
		s.note("error", e.Subtype)
	case e.IsError && e.StopReason == "refusal":
		s.note("error", cmp.Or(e.Result, e.StopReason))
	case e.IsError:
		s.fault(fault{
			message: cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype),
			status:  e.APIStatus,
			details: strings.Join([]string{e.APIError, e.APIErrorType, e.TerminalReason}, "\n"),
		})
	case !s.outcome.Started: // with --output-format json, this is all there is
		s.note("agent", e.Result)
	}
}
