package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"evalgate/internal/agents"
	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
	"evalgate/internal/shell"
	"evalgate/internal/text"
	"evalgate/internal/tracing"
	"evalgate/internal/trial"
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
	response response
	code     int
	failure  string // a reason to fail whatever the workspace holds
	timedOut bool
	end      trial.Ending
}

// A claim is what a candidate may write to $EVALGATE_RESULT.
type claim struct {
	SelfReported *bool    `json:"success_self_reported"`
	Cost         *float64 `json:"cost_units"`
	InputTokens  *int64   `json:"input_tokens"`
	CachedTokens *int64   `json:"cached_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	Error        string   `json:"error"`

	// These are read apart, so that a mistake in them counts only where they are judged.
	Answer    json.RawMessage `json:"answer"`
	ToolCalls json.RawMessage `json:"tool_calls"`
}

// A declaredError is an error that the candidate could have caused on purpose.
type declaredError struct{ error }

func (e declaredError) Unwrap() error { return e.error }

// A command is a candidate that runs as a process.
type command struct {
	spec       *schema.Candidate
	program    string // the path of spec.Program
	env        []string
	work, home laidFiles // what it lays in each
	build      *build    // nil if it has no prepare
}

func newCommand(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) (c *command, err error) {
	onHost := agents.OnHost(suite, spec)
	if err := agents.Ready(suite, onHost); err != nil {
		return nil, err
	}
	c = &command{spec: spec}
	c.program, _ = agents.Program(suite, onHost) // Ready has found it
	if spec.Model != "" {
		c.env = append(c.env, "EVALGATE_MODEL="+spec.Model)
	}
	if c.work, err = readLaid(ctx, suite, spec.Lay.Workspace); err == nil {
		c.home, err = readLaid(ctx, suite, spec.Lay.Home)
	}
	if err != nil {
		return nil, fmt.Errorf("candidate %q: lay: %w", spec.Name, err)
	}
	if c.build, err = newBuild(ctx, suite, spec); err != nil {
		return nil, fmt.Errorf("candidate %q: prepare: %w", spec.Name, err)
	}
	return c, nil
}

// argvOf returns the argv for run with args. A script has the program as $0.
func (c *command) argvOf(t *episode, run schema.Command, args []string) []string {
	root, program := t.root(), c.program
	if c.spec.BuildsProgram() {
		program = filepath.Join(root, c.spec.Program)
	} else if t.contained() {
		program = t.containedProgram(c.spec)
	}
	argv := shell.Argv(run, root)
	if run.Argv == nil {
		argv = append(argv, cmp.Or(program, argv[0]))
	}
	if args != nil {
		argv = append(argv, shell.Argv(schema.Command{Argv: args}, root)...)
	}
	return argv
}

// run starts a process of the candidate's, with its variables and its files in HOME.
func (c *command) run(ctx context.Context, t *episode, process sandbox.Command) (sandbox.Exit, error) {
	return t.runAt(ctx, func(home, tmp string) (sandbox.Command, error) {
		env := variables(c.spec.Vars, c.spec.Secrets(), home, tmp, t.root())
		env = append(env, "EVALGATE_ROOT="+t.root())
		if c.build != nil {
			process.Write = append(process.Write, t.built.To.Work)
		}
		process.Own, process.Env = true, slices.Concat(env, c.env, process.Env)
		return process, workspace.Dir(home).Put(c.home.Set)
	})
}

func (c *command) attempt(ctx context.Context, t *episode) (attempt, error) {
	exchange, err := t.slot.folder("io", fileset.Set{"goal.txt": {Data: fileset.Text(t.task.Goal)}})
	if err != nil {
		return attempt{}, err
	}
	goal, timeout := exchange+"/goal.txt", cmp.Or(t.task.Timeout, c.spec.Timeout)
	if err := c.furnish(ctx, t); err != nil {
		return attempt{}, fmt.Errorf("prepare the workspace: %w", err)
	}
	if err := c.install(ctx, t); err != nil {
		return attempt{}, err
	}
	printed := t.newPrinted(c.spec.Output)
	exit, err := c.run(ctx, t, sandbox.Command{
		Argv: c.argvOf(t, c.spec.Run, c.spec.Args), Stdin: goal, Timeout: timeout.Duration, Stdout: printed.stdout, Stderr: printed.stderr,
		Write: []string{exchange}, Network: c.spec.Network,
		Env: append(tracing.Env(ctx),
			"EVALGATE_TASK_ID="+t.task.ID,
			"EVALGATE_TRIAL="+strconv.Itoa(t.index),
			"EVALGATE_GOAL_FILE="+goal,
			"EVALGATE_RESULT="+exchange+"/result.json",
		),
	})
	output, said, spoken := printed.finish()
	a := attempt{elapsed: exit.Elapsed, output: output, code: exit.Code, timedOut: exit.TimedOut}
	if errors.Is(err, sandbox.ErrLost) || exit.Starved {
		return a, declaredError{err}
	} else if err != nil {
		return a, fmt.Errorf("the candidate could not start: %w", err)
	}
	if err := c.unfurnish(t); err != nil {
		return a, declaredError{fmt.Errorf("remove the candidate's own files: %w", err)}
	}
	a.claim, err = readClaim(workspace.Dir(exchange))
	a.response = t.respond(a.claim, spoken)
	a.end = endingOf(a, said)
	a.account(said, t.suite.Prices, c.spec.Model)
	if a.failure, err = c.conclude(t, a, exit, said, err); err != nil {
		return a, declaredError{err}
	}
	return a, nil
}

// conclude says whether the way an attempt ended makes it a failure or an error.
func (c *command) conclude(
	t *episode, a attempt, exit sandbox.Exit, said agents.Outcome, unreadable error,
) (failure string, err error) {
	switch {
	case exit.DiskFull:
		failure = t.overDisk()
	case exit.TimedOut && said.Retrying != "":
		err = fmt.Errorf("the agent got no answer from its model, and timed out retrying: %s", said.Retrying)
	case exit.TimedOut:
		failure = fmt.Sprintf("timed out after %v", cmp.Or(t.task.Timeout, c.spec.Timeout))
	case said.Error != "": // after the time-out, which some agents report as an error
		err = fmt.Errorf("the agent got no answer from its model: %s", said.Error)
	case unreadable != nil:
		err = fmt.Errorf("$EVALGATE_RESULT is unreadable: %w", unreadable)
	case a.Error != "":
		err = fmt.Errorf("the candidate reported an error: %s", a.Error)
	case exit.Code == exitTempFail:
		err = fmt.Errorf("the candidate exited with status %d\n%s", exit.Code, a.output)
	case c.spec.Output != "" && !said.Started:
		err = fmt.Errorf("the agent exited with status %d and printed no %s events\n%s%s", exit.Code, c.spec.Output, a.output, t.denials(a.output, c.spec.Name))
	}
	return failure, err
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
	if outOfRange(c.Cost) || outOfRange(c.InputTokens) || outOfRange(c.CachedTokens) || outOfRange(c.OutputTokens) {
		return claim{}, errors.New("cost_units and token counts must be from 0 to 1e15")
	}
	return c, nil
}

func outOfRange[N int64 | float64](n *N) bool { return n != nil && (*n < 0 || *n > 1e15) }
