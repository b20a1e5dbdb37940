package harness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"evalgate/internal/once"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// These stand for evalgate itself in the two halves of a key. Raise the first
// with a change to what an agent is given, and the second with one to how its work is judged.
const (
	agentBehaviour = 3
	judgeBehaviour = 2
)

// Settings hashes what the suite says of a candidate and its sandbox. Variables that are passed on count by name.
func Settings(suite *schema.Suite, spec *schema.Candidate) string {
	settings := []any{agentBehaviour, spec, suite.Sandbox, suite.Read, suite.DiskMB, suite.Prices}
	if suite.Harness != nil {
		settings = append(settings, suite.Harness.Digest(), suite.Harness.Timeout)
	}
	return Hash(settings...)
}

// Declared hashes the part of a key that is the same in any checkout of a
// commit: the settings, the candidate's files less the ignored ones, and what
// git holds of all that it may read. It needs no working agent.
func Declared(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) (string, error) {
	digest, err := Digest(ctx, suite, spec)
	read := trackedContents(ctx, suite, slices.Concat(suite.Read, spec.Read))
	return Hash(Settings(suite, spec), judgeBehaviour, digest, read), err
}

// An identity is what a candidate adds to the keys of its trials.
type identity struct {
	own  func() string // worked out once, and only if a key is wanted
	keys once.Map[keyed, trial.Key]
}

// keyed is all that tells one of a candidate's keys from another.
type keyed struct{ engine, task, digest string }

// identify notes what the candidate is made of. process is nil for a built-in.
func (c *Candidate) identify(ctx context.Context, suite *schema.Suite, spec *schema.Candidate, process *command) {
	parts := []any{Settings(suite, spec), c.Info.Version}
	if c.guard != nil {
		parts = append(parts, hashSums(c.guard.sums))
	}
	if process != nil {
		parts = append(parts, hashFiles(process.work.Set), hashFiles(process.home.Set))
		c.covers = process.covers
	}
	c.own = sync.OnceValue(func() string {
		return Hash(parts, Contents(ctx, suite, slices.Concat(suite.Read, spec.Read)))
	})
}

// AgentKey returns the part of a trial's key that is the same for every task.
func (e *Engine) AgentKey(c *Candidate) string {
	own := c.Info.Name
	if c.own != nil {
		own = c.own()
	}
	return Hash(own, e.box.Name(), e.Abilities().Backend, schema.Platform)
}

// Key returns the identity of a candidate's trials of a task that has been prepared.
func (e *Engine) Key(c *Candidate, task *schema.Task) trial.Key {
	return c.keys.Get(keyed{e.dir, task.ID, task.Digest}, func() trial.Key {
		return trial.Key{Agent: e.agentHalf(c, task), Judge: judgeHalf(task)}
	})
}

func (e *Engine) agentHalf(c *Candidate, task *schema.Task) string {
	parts := []any{e.AgentKey(c), task.ID, task.Goal, hashFiles(task.Setup), task.Timeout}
	if image := task.Image; image != nil {
		parts = append(parts, e.imageOf(image), image.CPUs, image.MemoryMB, image.Processes)
	}
	if len(task.Services) > 0 {
		parts = append(parts, task.Services, hashFiles(task.Services))
	}
	if task.Prepare != nil { // where work is expected says which of its outputs can be edited
		worked, _ := workedPaths(task)
		parts = append(parts, task.Prepare, worked.Paths(), task.Editable)
	}
	if h := task.Harbor; h != nil {
		parts = append(parts, h.Network, h.AgentOffline, h.Workdir, h.StorageMB, h.Env, h.Agent, hashFiles(h.Upload))
	}
	if c.covers != nil { // the reference solution has a say in where files are laid
		parts = append(parts, c.covers(task))
	}
	if c.Info.Builtin == schema.ApplyKnownFixes {
		parts = append(parts, hashFiles(task.Expected), task.Deletes)
		if task.Response != nil {
			parts = append(parts, task.Response)
		}
		if h := task.Harbor; h != nil {
			parts = append(parts, hashFiles(h.Solution), h.Solver)
		}
	}
	return Hash(parts...)
}

// imageOf returns an image's id and what runs it or, until it has been found, its reference.
func (e *Engine) imageOf(image *schema.Image) string {
	e.images.mu.Lock()
	defer e.images.mu.Unlock()
	found, ok := e.images.found[image.Ref]
	if !ok {
		return image.Ref
	}
	return e.images.runtime.Name + " " + found.ID
}

// judgeHalf adds to the task's digest what that leaves out: defaults, and where a judge is reached.
func judgeHalf(task *schema.Task) string {
	parts := []any{judgeBehaviour, task.Digest, verify.JudgeSettings([]*schema.Task{task})}
	for _, v := range task.Verifiers {
		parts = append(parts, v.Config)
	}
	return Hash(parts...)
}

func hashFiles(files interface{ Hash(io.Writer) }) string {
	h := sha256.New()
	files.Hash(h)
	return fmt.Sprintf("%x", h.Sum(nil))
}

// Hash returns a digest of some plain data.
func Hash(values ...any) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(values) // all are plain data
	return fmt.Sprintf("%x", h.Sum(nil))
}
