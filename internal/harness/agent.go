package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"evalgate/internal/agents"
	"evalgate/internal/sandbox"
	"evalgate/internal/text"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// printed receives a candidate's output. A stock agent's stdout is read whole,
// as it comes, and what is kept of it is a transcript.
type printed struct {
	stdout, stderr   io.Writer
	log, diagnostics *capture
	stream           *agents.Stream // nil if the output has no known format
	plain            *plainStreams  // in its place
}

func (t *episode) newPrinted(format string) printed {
	log := t.newCapture(maxOutputBytes)
	if format == "" {
		plain := newPlainStreams(log)
		return printed{stdout: plain, stderr: &plain.stderr, log: log, plain: plain}
	}
	transcript := t.newCapture(maxTranscriptBytes)
	stream := agents.NewStream(format, transcript, t.keep)
	return printed{stdout: stream, stderr: io.MultiWriter(log, stream.Stderr()), log: transcript, diagnostics: log, stream: stream}
}

func (p printed) finish() (output string, said agents.Outcome, spoken agents.Said) {
	if p.stream == nil {
		spoken = p.plain.finish()
		return p.log.String(), said, spoken
	}
	said, output = p.stream.Finish(), p.log.String()
	if stderr := p.diagnostics.String(); strings.TrimSpace(stderr) != "" {
		output += "[stderr] " + stderr
	}
	return output, said, p.stream.Said()
}

// account fills in what the result file left out: from the agent's output and
// then, for the cost, from prices.
func (c *claim) account(said agents.Outcome, prices map[string]schema.Price, model string) {
	usage := said.Usage
	if total := usage.Total(); c.InputTokens != nil && c.OutputTokens != nil {
		usage = agents.Usage{"": {Input: *c.InputTokens, CacheRead: *cmp.Or(c.CachedTokens, new(int64)), Output: *c.OutputTokens}}
	} else if len(usage) > 0 {
		c.InputTokens, c.CachedTokens, c.OutputTokens = &total.Input, &total.CacheRead, &total.Output
	}
	c.SelfReported, c.Cost = cmp.Or(c.SelfReported, said.Completed), cmp.Or(c.Cost, said.Cost, usage.Cost(prices, model))
	if outOfRange(c.Cost) || outOfRange(c.InputTokens) || outOfRange(c.CachedTokens) || outOfRange(c.OutputTokens) {
		c.Cost, c.InputTokens, c.CachedTokens, c.OutputTokens = nil, nil, nil, nil
	}
}

// version asks the agent for its version, confined as in a trial but with no network.
func (c *command) version(ctx context.Context, suite *schema.Suite) (string, error) {
	const maxBytes = 200
	if c.spec.Version.String() == "" {
		return "", nil
	}
	e, _, err := Open(ctx, suite, c.spec, 1)
	if err != nil {
		return "", err
	}
	defer e.Close()
	work, err := e.slots[0].mkdir("work")
	if err != nil {
		return "", err
	}
	t := &episode{Engine: e, slot: e.slots[0], work: workspace.Dir(work)}
	if suite.AllImages() {
		if err := e.Prepare(ctx, c.spec, suite.Tasks[:1], func(string, ...any) {}); err != nil {
			return "", err
		}
		leave, err := t.enter(ctx, suite.Tasks[0].Image)
		if err != nil {
			return "", err
		}
		defer leave() //nolint:errcheck // the next run sweeps up what is left
	}
	if err := c.install(ctx, t); err != nil {
		return "", err
	}
	stdout, stderr := e.newCapture(maxOutputBytes), e.newCapture(maxOutputBytes)
	exit, err := c.run(ctx, t, sandbox.Command{Argv: c.argvOf(t, c.spec.Version, nil), Timeout: time.Minute, Stdout: stdout, Stderr: stderr})
	if output := stdout.String() + stderr.String(); err == nil && (exit.Code != 0 || exit.TimedOut) {
		err = fmt.Errorf("exit status %d\n%s%s", exit.Code, text.Block(e.keep(strings.TrimSpace(output), maxDetailBytes)), t.denials(output, c.spec.Name))
	}
	if err != nil {
		return "", fmt.Errorf("candidate %q could not print its version in the sandbox: %w", c.spec.Name, err)
	}
	return e.keep(text.FirstLine(e.redact(strings.TrimSpace(cmp.Or(stdout.String(), stderr.String())))), maxBytes), nil
}
