// Package judge asks a language model whether work meets a rubric. It decides
// what is sent and what counts as an answer, and leaves it to its callers to
// choose the work and to find out whether the model can be trusted.
package judge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"evalgate/internal/agents"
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
	Meter      *Meter        // may be nil
}

// A Question is some work and what to hold it to.
type Question struct {
	Rubric    string
	Goal      string // "" if it is not shown
	Reference []File // work that is known to be right
	Work      []File
	Graded    bool // a score is wanted in place of a pass or a failure
}

// A File is a named text.
type File struct{ Path, Text string }

// A Verdict is the model's answer.
type Verdict struct {
	Score  float64 // from 0 to 1; one or the other unless the question is graded
	Reason string
}

// Unreadable is the error for a reply that holds no verdict. Another try may do better.
type Unreadable struct{ error }

// Ask puts a question to the model. Anything but a well-formed answer is an
// error. Neither the verdict nor the error holds a credential.
func (c Client) Ask(ctx context.Context, q Question) (Verdict, error) {
	p := newPrompt(q)
	answer, err := c.complete(ctx, p)
	if ctx.Err() != nil {
		return Verdict{}, ctx.Err()
	}
	if err != nil {
		return Verdict{}, c.public(err)
	}
	verdict, err := p.parse(answer)
	if err != nil {
		return Verdict{}, Unreadable{c.public(err)}
	}
	verdict.Reason = c.Endpoint.redact(verdict.Reason)
	return verdict, nil
}

// public rewrites an error for showing. The cause is not wrapped, since it may hold a credential.
func (c Client) public(err error) error {
	cause := text.Clip(c.Endpoint.redact(strings.TrimSpace(err.Error())), maxQuoteBytes)
	return fmt.Errorf("%s at %s: %s", c.Model, c.Endpoint, text.Block(cause))
}

// complete returns the text of the model's one finished answer.
func (c Client) complete(ctx context.Context, p prompt) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	body, err := c.Endpoint.post(ctx, c.Endpoint.api.request(c.Model, p, c.Parameters))
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("no answer within %s; check the endpoint, or raise timeout", c.Timeout)
	}
	if err != nil {
		return "", err
	}
	r, err := c.Endpoint.api.read(body)
	if err == nil || r.tokens != (agents.Tokens{}) {
		c.Meter.count(c.Model, r.tokens)
	}
	switch {
	case err != nil:
		return "", err
	case r.cutOff:
		return "", errors.New("the answer was cut off; raise max_tokens or max_completion_tokens")
	case r.declined:
		return "", errors.New("the model declined to answer\n" + r.text)
	}
	return r.text, nil
}
