package judge

import (
	"encoding/json"
	"net/http"
	"strings"

	"evalgate/internal/agents"
	"evalgate/schema"
)

// An api is one vendor's wire format, which other servers speak too.
type api interface {
	// home returns the vendor's own address, and the variable that can name another.
	home() (baseURL, variable string)
	// path returns where to post, given the path of the base URL less any last slash.
	path(base string) string
	// sign adds the headers that the API wants. key may be "".
	sign(h http.Header, key string)
	request(model string, p prompt, parameters schema.JudgeParameters) any
	// read decodes a response. The reply has its tokens even if it is of no use.
	read(body []byte) (reply, error)
}

func apiNamed(name string) api {
	if name == schema.AnthropicAPI {
		return anthropic{}
	}
	return openAI{}
}

// A reply is what a model sent back.
type reply struct {
	text             string
	tokens           agents.Tokens
	cutOff, declined bool
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// content is the text of a message, which comes as a string or in parts. Parts of reasoning are left out.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var whole strings.Builder
	for _, part := range parts {
		if part.Type != "text" && part.Type != "output_text" {
			continue
		}
		// A part may end in the middle of a line, or leave out the break before the verdict.
		if strings.HasPrefix(strings.TrimLeft(part.Text, "*_`"), verdictWord) {
			whole.WriteByte('\n')
		}
		whole.WriteString(part.Text)
	}
	*c = content(whole.String())
	return nil
}
