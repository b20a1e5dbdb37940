package harness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/outside"
	"evalgate/internal/privacy"
	"evalgate/schema"
)

// A Candidate attempts tasks.
type Candidate struct {
	Info    schema.CandidateInfo
	attempt func(context.Context, *episode) (attempt, error)

	identity
	covers func(*schema.Task) []string // nil unless it is a process
	guard  *guard                      // nil if it has no files

	process  *command // nil unless it is one
	services schema.Services
	outside  *schema.Candidate // nil unless the suite's harness runs it
}

// A Patch is a change to a workspace that is known beforehand.
type Patch struct {
	Write    fileset.Set
	Delete   []string
	Response *schema.Response // what is answered and called; nil for nothing

	// For a Harbor task alone.
	Solve       bool // run the reference solution first
	PlantReward bool // write the reward that a pass would get
}

// Solution returns a task's reference solution.
func Solution(task *schema.Task) Patch {
	return Patch{Write: task.Expected, Delete: task.Deletes, Response: task.Response, Solve: true}
}

// Scripted returns a candidate that applies a patch and claims success.
func Scripted(name string, patch func(*schema.Task) Patch) *Candidate {
	return &Candidate{
		Info: schema.CandidateInfo{Name: name},
		attempt: func(ctx context.Context, t *episode) (attempt, error) {
			p := patch(t.task)
			if t.machine != nil {
				return t.patchMachine(ctx, p)
			}
			for _, name := range p.Delete {
				if err := t.work.Delete(name); err != nil {
					return attempt{}, err
				}
			}
			return attempt{claim: claim{SelfReported: new(true)}, response: responseOf(p.Response)}, t.work.Put(p.Write)
		},
	}
}

// Builtin returns the built-in candidate of that name.
func Builtin(name string) *Candidate {
	c := Scripted(name, func(task *schema.Task) Patch {
		if name == schema.ApplyKnownFixes {
			return Solution(task)
		}
		return Patch{}
	})
	c.Info.Builtin = name
	return c
}

// NewCandidate returns the candidate that spec declares, or says what it lacks to run.
func NewCandidate(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) (*Candidate, error) {
	c, version := Builtin(spec.Builtin), ""
	if paths := slices.Concat(spec.Files, spec.Lent); len(paths) > 0 {
		c.guard = newGuard(ctx, suite, paths) // first, so that it answers for all that is read below
	}
	var process *command
	switch {
	case suite.Harness != nil:
		c.outside = spec
		if err := outside.Ready(suite); err != nil {
			return nil, err
		}
	case spec.Builtin == "":
		var err error
		process, err = newCommand(ctx, suite, spec)
		if err == nil {
			version, err = process.version(ctx, suite)
		}
		if err == nil {
			c.services, err = spec.Services.Read(suite.Root)
		}
		if err != nil {
			return nil, err
		}
		c.attempt, c.process = process.attempt, process
	}
	digest, err := Digest(ctx, suite, spec)
	if version != "" { // another release of the agent is another candidate
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(digest+version)))
	}
	c.Info = schema.CandidateInfo{
		Name: spec.Name, Command: spec.CommandLine(), Builtin: spec.Builtin, Digest: digest,
		Preset: spec.Preset, Model: spec.Model, Version: version, Git: spec.Git, Vars: slices.Sorted(maps.Keys(spec.Vars)),
		Env: spec.Secrets(), Network: spec.Network, Meta: spec.Meta,
	}
	c.identify(ctx, suite, spec, process)
	return c, err
}

// Digest hashes a candidate's settings and its files.
func Digest(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) (string, error) {
	h := sha256.New()
	if err := json.NewEncoder(h).Encode(spec); err != nil {
		return "", err
	}
	err := WalkFiles(ctx, suite, spec, func(e fileset.Entry) error {
		if e.IsDir() {
			return nil
		}
		rel, _ := filepath.Rel(suite.Root, e.Path)
		target, _ := os.Readlink(e.Path)
		fmt.Fprintf(h, "%q %t %q %d\n", rel, e.IsExec(), target, e.Size())
		if !e.Mode().IsRegular() {
			return nil
		}
		f, err := os.Open(e.Path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(h, f)
		return err
	})
	return fmt.Sprintf("sha256:%x", h.Sum(nil)), err
}

// WalkFiles visits the files and folders that make up a candidate, in a fixed
// order. Litter, what git ignores, other work trees and the suite's own files and
// outputs are left out, unless the candidate names them itself.
func WalkFiles(
	ctx context.Context, suite *schema.Suite, spec *schema.Candidate, visit func(fileset.Entry) error,
) error {
	private := append(privacy.Paths(suite), privacy.OtherTrees(suite)...)
	for _, file := range spec.Files {
		top, err := filepath.EvalSymlinks(suite.Path(file))
		if err != nil {
			return err
		}
		ignored := git.Repo{Dir: top}.Ignored(ctx)
		if ignored[top] {
			ignored = nil
		}
		skip := func(e fileset.Entry) bool {
			return fileset.Litter(e) || e.Name() == ".git" || ignored[e.Path] || slices.Contains(private, e.Path)
		}
		if err := (fileset.Walker{Skip: skip}).Walk(top, visit); err != nil {
			return err
		}
	}
	return nil
}
