package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"evalgate/gate"
	"evalgate/schema"
)

// A repo is a git repository of the example, with the evalgate that judges it.
type repo struct{ dir, evalgate string }

// create copies the example, points it at the server, and commits it to main.
func (r repo) create(ctx context.Context, example, address string) error {
	if err := os.CopyFS(r.dir, os.DirFS(example)); err != nil {
		return fmt.Errorf("copying %s: %w", example, err)
	}
	point := edit{"Set the server's address", suiteFile, []swap{{"127.0.0.1:8080", address}}}
	if err := point.apply(r.dir); err != nil {
		return err
	}
	if err := r.git(ctx, "init", "--initial-branch", "main"); err != nil {
		return err
	}
	return r.commit(ctx, "Add the example")
}

// record commits a baseline to the current branch, and returns it.
func (r repo) record(ctx context.Context) (*schema.Report, error) {
	var d gate.Decision
	if err := r.ask(ctx, &d, "baseline", "update"); err != nil {
		return nil, err
	}
	if d.Verdict != gate.Pass {
		return nil, fmt.Errorf("the baseline was refused: %+v", d.Findings)
	}
	return d.Report, r.commit(ctx, "Record the baseline")
}

// propose checks out a branch that is main with one edit.
func (r repo) propose(ctx context.Context, e edit) error {
	if err := r.git(ctx, "checkout", "-B", "change", "main"); err != nil {
		return err
	}
	if err := e.apply(r.dir); err != nil {
		return err
	}
	return r.commit(ctx, e.name)
}

func (r repo) commit(ctx context.Context, message string) error {
	if err := r.git(ctx, "add", "--all"); err != nil {
		return err
	}
	return r.git(ctx, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-m", message)
}

func (r repo) git(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull) // no signing, and no hooks
	return run(cmd)
}

// run runs a command whose output matters only if it fails.
func run(cmd *exec.Cmd) error {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// ask runs evalgate and decodes what it prints. A verdict other than a pass is a result, not an error.
func (r repo) ask(ctx context.Context, result any, args ...string) error {
	cmd := exec.CommandContext(ctx, r.evalgate, append(args, "--format", "json")...)
	cmd.Dir = r.dir
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, exit := cmd.Output()
	if err := errors.Join(ctx.Err(), json.Unmarshal(out, result)); err != nil {
		return fmt.Errorf("evalgate %s: %w\n%s", strings.Join(args, " "), errors.Join(exit, err), &stderr)
	}
	return nil
}
