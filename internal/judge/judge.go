// Package judge asks a language model whether files meet a rubric. It decides
// what is sent and what counts as an answer, and leaves it to its callers to
// choose the files and to find out whether the model can be trusted.
package judge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"evalgate/internal/text"
	"evalgate/schema"
)

// maxQuoteBytes bounds an error, which may quote the endpoint.
const maxQuoteBytes = 1000

// A Client is a model at an endpoint.
type Client struct {
	Endpoint   Endpoint
	Model      string
	Parameters schema.JudgeParameters
	Timeout    time.Duration // for one Ask, retries included
}

// A File is a named text to be judged.
type File struct{ Path, Text string }

// A Verdict is the model's answer.
type Verdict struct {
	Passed bool
	Reason string
}

// Ask has the model judge files by rubric. Anything but a well-formed answer is
// an error. Neither the verdict nor the error holds a credential.
func (c Client) Ask(ctx context.Context, rubric string, files []File) (Verdict, error) {
	p := newPrompt(rubric, files)
	answer, err := c.complete(ctx, p)
	if ctx.Err() != nil {
		return Verdict{}, ctx.Err()
	}
	var verdict Verdict
	if err == nil {
		verdict, err = p.parse(answer)
	}
	if err != nil {
		// The cause is not wrapped, since it may hold a credential.
		cause := text.Clip(c.Endpoint.redact(err.Error()), maxQuoteBytes)
		return Verdict{}, fmt.Errorf("%s at %s: %s", c.Model, c.Endpoint, text.Block(cause))
	}
	verdict.Reason = c.Endpoint.redact(verdict.Reason)
	return verdict, nil
}

// complete returns the text of the model's one finished answer.
func (c Client) complete(ctx context.Context, p prompt) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	config := openai.DefaultConfig(c.Endpoint.key)
	config.BaseURL, config.HTTPClient = c.Endpoint.String(), transport{c.Endpoint, c.Parameters}
	response, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, openai.ChatCompletionRequest{
		Model: c.Model,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: p.system},
			{Role: openai.ChatMessageRoleUser, Content: p.user},
		},
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("no answer within %s; check the endpoint, or raise timeout", c.Timeout)
	case err != nil:
		return "", c.explain(err)
	case len(response.Choices) != 1:
		return "", fmt.Errorf("the response holds %s, not one; check base_url", text.Count(len(response.Choices), "answer"))
	}
	switch choice := response.Choices[0]; {
	case choice.FinishReason == openai.FinishReasonLength:
		return "", errors.New("the answer was cut off; raise max_tokens or max_completion_tokens")
	case choice.FinishReason == openai.FinishReasonContentFilter || choice.Message.Refusal != "":
		return "", errors.New(strings.TrimSpace("the model declined to answer\n" + choice.Message.Refusal))
	default:
		return choice.Message.Content, nil
	}
}

// explain adds a remedy to the client's error.
func (c Client) explain(err error) error {
	var status int
	var said string
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		status, said = e.HTTPStatusCode, string(e.Body)
	} else if e, ok := errors.AsType[*openai.APIError](err); ok {
		status, said = e.HTTPStatusCode, e.Message
	} else {
		return fmt.Errorf("no chat completion came back; check base_url and the network: %w", err)
	}
	remedy := "check base_url, model and the parameters"
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		remedy = "check the key in $" + c.Endpoint.keyName
	case status == http.StatusTooManyRequests:
		remedy = "check the quota, or lower --jobs"
	case status >= http.StatusInternalServerError:
		remedy = "try again later"
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("HTTP %d %s; %s\n%s", status, http.StatusText(status), remedy, said)))
}
