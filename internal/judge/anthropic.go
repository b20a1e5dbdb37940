package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"evalgate/internal/agents"
	"evalgate/schema"
)

const (
	anthropicVersion = "2023-06-01"

	// anthropicMaxTokens stands in for a limit that is not set, since the API wants one.
	anthropicMaxTokens = 4096
)

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) home() (baseURL, variable string) {
	return "https://api.anthropic.com", "ANTHROPIC_BASE_URL"
}

// path takes a base with "/v1", as OpenAI's clients write it, or without, as Anthropic's do.
func (anthropic) path(base string) string { return strings.TrimSuffix(base, "/v1") + "/v1/messages" }

func (anthropic) sign(h http.Header, key string) {
	h.Set("Anthropic-Version", anthropicVersion)
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

func (anthropic) request(model string, p prompt, parameters schema.JudgeParameters) any {
	limit := cmp.Or(parameters.MaxTokens, parameters.MaxCompletionTokens, new(anthropicMaxTokens))
	return struct {
		Model       string    `json:"model"`
		System      string    `json:"system"`
		Messages    []message `json:"messages"`
		MaxTokens   int       `json:"max_tokens"`
		Temperature *float64  `json:"temperature,omitempty"`
	}{model, p.system, []message{{"user", p.user}}, *limit, parameters.Temperature}
}

type anthropicMessage struct {
	Content    *content
	StopReason string `json:"stop_reason"`
	Usage      struct {
		Uncached uint32 `json:"input_tokens"`
		Read     uint32 `json:"cache_read_input_tokens"`
		Written  uint32 `json:"cache_creation_input_tokens"`
		Output   uint32 `json:"output_tokens"`
	}
}

func (anthropic) read(body []byte) (reply, error) {
	var response anthropicMessage
	if json.Unmarshal(body, &response) != nil || response.Content == nil {
		return reply{}, fmt.Errorf("no message came back; check base_url and api\n%s", body)
	}
	used := response.Usage
	tokens := agents.Tokens{CacheRead: int64(used.Read), CacheWrite: int64(used.Written), Output: int64(used.Output)}
	tokens.Input = int64(used.Uncached) + tokens.CacheRead + tokens.CacheWrite
	return reply{
		text:     string(*response.Content),
		tokens:   tokens,
		cutOff:   response.StopReason == "max_tokens" || response.StopReason == "model_context_window_exceeded",
		declined: response.StopReason == "refusal",
	}, nil
}
