package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"evalgate/internal/sandbox"
	"evalgate/internal/shell"
	"evalgate/internal/text"
	"evalgate/internal/tracing"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// exitTempFail is the status by which a candidate declares an error.
const exitTempFail = 75

// An attempt is what came of a candidate's turn, before any verifier.
type attempt struct {
	claim
	elapsed  time.Duration // 0 to have the harness time it
	output   string
	code     int
	failure  string // a reason to fail whatever the workspace holds
	timedOut bool
}

// A claim is what a candidate may write to $EVALGATE_RESULT.
type claim struct {
	SelfReported *bool    `json:"success_self_reported"`
	Cost         *float64 `json:"cost_units"`
	InputTokens  *int64   `json:"input_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	Error        string   `json:"error"`
}

// A declaredError is an error that the candidate could have caused on purpose.
type declaredError struct{ error }

// A command is a candidate that runs as a process.
type command struct {
	spec      *schema.Candidate
	argv, env []string
}

func newCommand(suite *schema.Suite, spec *schema.Candidate) *command {
	c := &command{spec: spec, argv: shell.Argv(spec.Run, suite.Root), env: []string{"EVALGATE_ROOT=" + suite.Root}}
	for _, name := range spec.Env {
		if value, ok := os.LookupEnv(name); ok {
			c.env = append(c.env, name+"="+value)
		}
	}
	return c
}

func (c *command) attempt(ctx context.Context, t *trial) (attempt, error) {
	exchange, err := t.slot.mkdir("io")
	if err != nil {
		return attempt{}, err
	}
	goal, timeout := exchange+"/goal.txt", cmp.Or(t.task.Timeout, c.spec.Timeout)
	if err := os.WriteFile(goal, []byte(t.task.Goal), 0o644); err != nil {
		return attempt{}, err
	}
	output := t.newCapture(maxOutputBytes)
	exit, err := t.run(ctx, sandbox.Command{
		Argv: c.argv, Stdin: goal, Timeout: timeout.Duration, Stdout: output,
		Write: []string{exchange}, Own: true, Network: c.spec.Network,
		Env: slices.Concat(c.env, tracing.Env(ctx), []string{
			"EVALGATE_TASK_ID=" + t.task.ID,
			"EVALGATE_TRIAL=" + strconv.Itoa(t.index),
			"EVALGATE_GOAL_FILE=" + goal,
			"EVALGATE_RESULT=" + exchange + "/result.json",
		}),
	})
	a := attempt{elapsed: exit.Elapsed, output: output.String(), code: exit.Code, timedOut: exit.TimedOut}
	if errors.Is(err, sandbox.ErrLost) {
		return a, declaredError{err}
	} else if err != nil {
		return a, fmt.Errorf("the candidate could not start: %w", err)
	}
	a.claim, err = readClaim(workspace.Dir(exchange))
	switch {
	case exit.DiskFull:
		a.failure = t.overDisk()
		return a, nil
	case exit.TimedOut:
		a.failure = fmt.Sprintf("timed out after %v", timeout)
		return a, nil
	case err != nil:
		return a, declaredError{fmt.Errorf("$EVALGATE_RESULT is unreadable: %w", err)}
	case a.Error != "":
		return a, declaredError{fmt.Errorf("the candidate reported an error: %s", a.Error)}
	case exit.Code == exitTempFail:
		return a, declaredError{fmt.Errorf("the candidate exited with status %d\n%s", exit.Code, a.output)}
	}
	return a, nil
}

func readClaim(exchange workspace.Dir) (claim, error) {
	data, err := exchange.ReadFile("result.json")
	if err == nil {
		data, err = text.Decode(data)
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(string(data)) == "" {
		return claim{}, nil
	}
	var c claim
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err != nil {
		return claim{}, err
	}
	if outOfRange(c.Cost) || outOfRange(c.InputTokens) || outOfRange(c.OutputTokens) {
		return claim{}, errors.New("cost_units and token counts must be from 0 to 1e15")
	}
	return c, nil
}

func outOfRange[N int64 | float64](n *N) bool { return n != nil && (*n < 0 || *n > 1e15) }
