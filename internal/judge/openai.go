package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"evalgate/internal/agents"
	"evalgate/internal/text"
	"evalgate/schema"
)

// openAI is the Chat Completions API.
type openAI struct{}

func (openAI) home() (baseURL, variable string) {
	return "https://api.openai.com/v1", "OPENAI_BASE_URL"
}

func (openAI) path(base string) string { return base + "/chat/completions" }

func (openAI) sign(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

func (openAI) request(model string, p prompt, parameters schema.JudgeParameters) any {
	return struct {
		Model    string    `json:"model"`
		Messages []message `json:"messages"`
		schema.JudgeParameters
	}{model, []message{{"system", p.system}, {"user", p.user}}, parameters}
}

type chatCompletion struct {
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Message      struct {
			Content content
			Refusal string
		}
	}
	Usage struct {
		Input   uint32 `json:"prompt_tokens"` // the cached ones included
		Output  uint32 `json:"completion_tokens"`
		Details struct {
			Read    uint32 `json:"cached_tokens"`
			Written uint32 `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
	}
}

func (openAI) read(body []byte) (reply, error) {
	var response chatCompletion
	if err := json.Unmarshal(body, &response); err != nil {
		return reply{}, fmt.Errorf("no chat completion came back; check base_url and api: %w", err)
	}
	used := response.Usage
	r := reply{tokens: agents.Tokens{
		Input: int64(used.Input), Output: int64(used.Output),
		CacheRead: int64(used.Details.Read), CacheWrite: int64(used.Details.Written),
	}}
	if n := len(response.Choices); n != 1 {
		return r, fmt.Errorf("the response holds %s, not one; check base_url and api\n%s", text.Count(n, "answer"), body)
	}
	choice := response.Choices[0]
	r.text = cmp.Or(choice.Message.Refusal, string(choice.Message.Content))
	r.cutOff = choice.FinishReason == "length"
	r.declined = choice.FinishReason == "content_filter" || choice.Message.Refusal != ""
	return r, nil
}
