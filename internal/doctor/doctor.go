// Package doctor checks that this machine can run a suite, and says how to
// mend what it cannot. It runs no trial.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"evalgate/internal/agents"
	"evalgate/internal/harness"
	"evalgate/internal/sandbox"
	"evalgate/internal/shell"
	"evalgate/internal/text"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// A Check is one thing that was looked at.
type Check struct {
	Subject string `json:"subject"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail"`
	Remedy  string `json:"remedy,omitempty"`
}

// A Report is every check, in order.
type Report struct {
	Checks []Check `json:"checks"`
}

// Problems counts the checks that failed.
func (r *Report) Problems() (n int) {
	for _, c := range r.Checks {
		if !c.OK {
			n++
		}
	}
	return n
}

func (r *Report) ok(subject, detail string) {
	r.Checks = append(r.Checks, Check{Subject: subject, OK: true, Detail: detail})
}

func (r *Report) fail(subject, detail, remedy string) {
	r.Checks = append(r.Checks, Check{Subject: subject, Detail: detail, Remedy: remedy})
}

// failWith records an error whose remedy follows its first line or a semicolon.
func (r *Report) failWith(subject string, err error) {
	detail, remedy, found := strings.Cut(err.Error(), "\n")
	if !found {
		detail, remedy, _ = strings.Cut(detail, "; ")
	}
	r.fail(subject, detail, remedy)
}

// Examine checks the sandbox, the programs that the suite's tasks and
// invariants need, and each of the candidates.
func Examine(ctx context.Context, suite *schema.Suite, candidates []*schema.Candidate) *Report {
	r := &Report{}
	r.checkSandbox(ctx, suite, candidates)
	needed := map[string][]string{} // by program, what needs it
	need := func(who string, programs ...string) {
		for _, program := range programs {
			if !slices.Contains(needed[program], who) {
				needed[program] = append(needed[program], who)
			}
		}
	}
	secrets := map[string]string{} // by variable, a task whose verifiers list it
	serves := func(services schema.Services) {
		for _, name := range services.Names() {
			need("service "+name, slices.Concat(shell.Programs(services[name].Run), shell.Programs(services[name].Ready))...)
		}
	}
	for _, task := range suite.Tasks {
		serves(task.Services)
		for _, v := range task.Verifiers {
			for _, name := range v.Secrets() {
				secrets[name] = task.ID
			}
		}
		if task.Image != nil {
			continue // checkImages looks inside it
		}
		need("task "+task.ID, task.Requires...)
		for _, run := range verify.Describe(task).Commands {
			need("task "+task.ID, shell.Programs(run)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		r.checkVariable(name, "a verifier of task "+secrets[name])
	}
	for name, invariant := range suite.Invariants {
		need("invariant "+name, shell.Programs(invariant.Run)...)
	}
	if suite.Harness != nil {
		need("the harness", shell.Programs(suite.Harness.Run)...)
	}
	for _, c := range candidates {
		if !suite.AllImages() {
			need("candidate "+c.Name, shell.Programs(c.Run)...)
		}
		serves(c.Services)
		r.checkImages(ctx, suite, c)
		r.checkCandidate(ctx, suite, c)
	}
	for _, program := range slices.Sorted(maps.Keys(needed)) {
		if path, err := exec.LookPath(program); err == nil {
			r.ok("program "+program, path)
		} else {
			r.fail("program "+program, "not on PATH, and needed by "+text.Some(needed[program]), "install it, or add its folder to PATH")
		}
	}
	return r
}

func (r *Report) checkSandbox(ctx context.Context, suite *schema.Suite, candidates []*schema.Candidate) {
	engine, _, err := harness.Open(ctx, suite, &schema.Candidate{Name: "any"}, 1)
	if err != nil {
		r.failWith("sandbox", err)
		return
	}
	defer engine.Close() //nolint:errcheck // the next run sweeps up what is left
	switch {
	case suite.AllImages():
		r.ok("sandbox", "not needed, since every task runs in a container")
	case suite.Harness != nil:
		r.ok("sandbox", "not used, since the harness runs the trials, with all your rights")
	case suite.Sandbox == schema.NoSandbox:
		r.ok("sandbox", "turned off by the suite, so trials run with all your rights")
	default:
		r.ok("sandbox", engine.Sandbox()+", which kept a canary from its target")
		r.noteAbilities(engine.Abilities())
	}
	for _, c := range candidates {
		if err := engine.CheckServices(c, suite.Tasks); err != nil {
			r.failWith("services for "+c.Name, err)
		}
	}
}

// noteAbilities says what commands go without. That is no problem in itself, since a suite may need none of it.
func (r *Report) noteAbilities(a sandbox.Abilities) {
	if len(a.Lacks) == 0 {
		return
	}
	detail := "commands here go without " + strings.Join(a.Lacks, ", ")
	if a.Backend != "" {
		detail = "with the " + a.Backend + " back end, " + detail
	}
	if a.Remedy != "" {
		detail += "; " + a.Remedy
	}
	r.ok("sandbox limits", detail)
}

// checkImages builds or finds each task's image, and looks in it for the programs that a candidate needs.
func (r *Report) checkImages(ctx context.Context, suite *schema.Suite, c *schema.Candidate) {
	if !slices.ContainsFunc(suite.Tasks, func(t *schema.Task) bool { return t.Image != nil }) {
		return
	}
	engine, _, err := harness.Open(ctx, suite, c, 1)
	if err != nil {
		return // checkSandbox has said why
	}
	defer engine.Close() //nolint:errcheck // the next run sweeps up what is left
	if err := engine.Prepare(ctx, c, suite.Tasks, func(string, ...any) {}); err != nil {
		r.failWith("images for "+c.Name, err)
	} else {
		r.ok("images for "+c.Name, text.Count(len(engine.Images()), "image")+" ready")
	}
	limits := Check{Subject: "container limits", OK: true, Detail: engine.Unenforced()}
	if limits.Detail != "" && !slices.Contains(r.Checks, limits) {
		r.Checks = append(r.Checks, limits)
	}
}

func (r *Report) checkCandidate(ctx context.Context, suite *schema.Suite, c *schema.Candidate) {
	_, err := harness.NewCandidate(ctx, suite, c)
	lacks, _ := errors.AsType[agents.Lacks](err)
	switch {
	case lacks != nil:
		for _, lack := range lacks {
			r.failWith("candidate "+c.Name, lack)
		}
	case err != nil:
		r.failWith("candidate "+c.Name, err)
	default:
		r.ok("candidate "+c.Name, c.Identity())
	}
	for _, name := range c.Env {
		r.checkVariable(name, "candidate "+c.Name)
	}
	for _, path := range slices.Concat(suite.Read, c.Read) {
		if _, err := os.Stat(suite.Path(path)); err != nil {
			r.fail("read "+path, "it does not exist", "correct the path, which is relative to the suite's folder")
		}
	}
}

func (r *Report) checkVariable(name, lister string) {
	if os.Getenv(name) != "" {
		r.ok("variable "+name, "set")
		return
	}
	r.fail("variable "+name, fmt.Sprintf("not set, and %s lists it in env", lister),
		"export "+name+", or take it out of env")
}
