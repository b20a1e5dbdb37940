package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"evalgate/internal/git"
	"evalgate/internal/privacy"
	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// Open returns an engine for a candidate's trials, in the sandbox that the
// suite asks for, once a canary has shown that it really denies. Without one a
// command candidate is refused; a built-in goes ahead, and notice says so.
// Tasks with an image run in containers, and need no such sandbox.
func Open(ctx context.Context, suite *schema.Suite, spec *schema.Candidate, jobs int) (e *Engine, notice string, err error) {
	policy := Policy(suite, spec)
	if e, notice, err = openNative(ctx, suite, spec, policy, jobs); err == nil {
		e.images.policy = policy
	}
	return e, notice, err
}

func openNative(ctx context.Context, suite *schema.Suite, spec *schema.Candidate, policy sandbox.Policy, jobs int) (e *Engine, notice string, err error) {
	none := sandbox.None{DiskBytes: suite.DiskMB << 20}
	if suite.Sandbox == schema.NoSandbox {
		e, err = New(suite, none, jobs)
		return e, "", err
	}
	box, err := sandbox.New(policy)
	if err == nil {
		if e, err = New(suite, box, jobs); err != nil {
			return nil, "", err
		}
		if err = e.canary(context.WithoutCancel(ctx)); err == nil {
			return e, "", nil
		}
		shortage := e.monitor.Await(ctx)
		err = errors.Join(err, e.Close())
		if shortage != nil { // the sandbox is not at fault
			return nil, "", shortage
		}
	}
	if suite.AllImages() {
		e, err = New(suite, unavailable{err: err}, jobs)
		return e, "", err
	}
	if spec.Builtin == "" {
		return nil, "", fmt.Errorf("candidate %q cannot be confined: %w\nrun it on a machine with a sandbox, or add `sandbox: \"none\"` to %s to run it with all your rights",
			spec.Name, err, schema.SuiteFile)
	}
	notice = fmt.Sprintf("%v; the built-in candidate runs only the suite's own files, so it goes ahead unconfined", err)
	e, err = New(suite, none, jobs)
	return e, notice, err
}

// Policy returns what a candidate's trials may and may not read.
func Policy(suite *schema.Suite, spec *schema.Candidate) sandbox.Policy {
	paths := func(names ...string) []string {
		for i, name := range names {
			names[i] = suite.Path(name)
		}
		return names
	}
	return sandbox.Policy{
		Read:      paths(slices.Clone(suite.Read)...),
		Own:       paths(slices.Concat(spec.Files, spec.Read)...),
		Private:   slices.Concat(privacy.Paths(suite), git.Repo{Dir: suite.Root}.Stores(), cacheFolders()),
		Closed:    privacy.OtherTrees(suite),
		Root:      suite.Root,
		DiskBytes: suite.DiskMB << 20,
		Offline:   !spec.Network && !spec.Prepare.UsesNetwork() && !slices.ContainsFunc(suite.Tasks, usesNetwork),
	}
}

func usesNetwork(task *schema.Task) bool {
	return verify.UsesNetwork(task) || task.Prepare.UsesNetwork()
}

// canary checks that a command can write in its own folder, and can neither
// read nor write a file that stands for the suite's answers.
func (e *Engine) canary(ctx context.Context) error {
	const script = `echo ok >ok || exit 3; if (: <"$1") || (: >>"$1"); then exit 4; fi`
	s := e.slots[0]
	dir, secret := s.newPath("canary"), filepath.Join(e.dir, "canary")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(secret, []byte("secret"), 0o600)); err != nil {
		return err
	}
	exit, err := s.run(ctx, sandbox.Command{
		Argv: []string{"/bin/sh", "-c", script, "sh", secret}, Dir: dir, Write: []string{dir}, Timeout: time.Minute, Stdout: io.Discard,
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", sandbox.ErrUnavailable, err)
	case exit.Code == 4:
		return fmt.Errorf("%w: a command in the %s sandbox reached a file outside it", sandbox.ErrUnavailable, e.Sandbox())
	case exit.Code != 0:
		return fmt.Errorf("%w: a trivial command in the %s sandbox exited with status %d", sandbox.ErrUnavailable, e.Sandbox(), exit.Code)
	}
	return scratch.Remove(dir)
}

var (
	refusal      = regexp.MustCompile(`(?i)permission denied|not permitted|no such file|not found|can(no|')t (open|find|cd)|EACCES|ENOENT`)
	absolutePath = regexp.MustCompile(`/[^'"‘’:\n]+`)
)

// denials looks in a failed command's output for paths that the sandbox
// closed, and returns a line of advice for each. candidate is "" for a verifier.
func (t *episode) denials(output string, candidate string) string {
	const most = 3
	if t.contained() {
		return ""
	}
	var advice []string
	for line := range strings.Lines(t.keep(output, maxOutputBytes)) {
		if len(advice) >= most || !refusal.MatchString(line) {
			continue
		}
		for _, path := range absolutePath.FindAllString(line, most) {
			word, _, _ := strings.Cut(path, " ")
			for _, path := range []string{path, word} {
				if !strings.HasPrefix(path, t.dir) && !strings.HasPrefix(path, "/proc") && t.box.Denies(path, candidate != "") {
					advice = append(advice, t.advise(filepath.Clean(path), candidate))
				}
			}
		}
	}
	advice = slices.Compact(advice)
	t.denied = append(t.denied, advice...)
	return strings.Join(advice, "")
}

func (t *episode) advise(path string, candidate string) string {
	shown, field := path, "read"
	home, _ := os.UserHomeDir()
	if rel, err := filepath.Rel(t.suite.Root, path); err == nil && !strings.HasPrefix(rel, "../..") {
		shown = rel
	} else if rest, ok := strings.CutPrefix(path, home+"/"); ok {
		shown = "~/" + rest
	}
	if candidate != "" {
		field = fmt.Sprintf("candidates: %q: read", candidate)
	}
	return fmt.Sprintf("\nthe sandbox denied %s; if it is needed, add to %s: %s: [%q]",
		path, schema.SuiteFile, field, shown)
}
