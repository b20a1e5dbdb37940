package harness

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"

	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// A reference is what a task's reference solution showed.
type reference struct {
	turn     *semaphore.Weighted // held while a trial reads or learns it
	learnt   verify.Reference    // nil until it is known and sound
	observed bool                // by this engine, and not read from disk
}

// referenceFor returns the Reference of a task's workspaces.
func (e *Engine) referenceFor(
	task *schema.Task, verifiers verify.Set,
) func(context.Context, bool) (verify.Reference, error) {
	if !task.HasReference() {
		return nil
	}
	return func(ctx context.Context, fresh bool) (verify.Reference, error) {
		learnt, err := e.reference(ctx, task, verifiers, fresh)
		if err != nil {
			return nil, verify.ReferenceError{Err: fmt.Errorf("run the reference solution: %w", err)}
		}
		return learnt, nil
	}
}

// reference learns from a task's reference solution, unless that has been done.
// A failure is not kept, so that a retry gets past a passing fault.
func (e *Engine) reference(
	ctx context.Context, task *schema.Task, verifiers verify.Set, fresh bool,
) (verify.Reference, error) {
	r := e.references.Get(task.Digest, func() *reference { return &reference{turn: semaphore.NewWeighted(1)} })
	if r.turn.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer r.turn.Release(1)
	if r.observed || r.learnt != nil && !fresh {
		return r.learnt, nil
	}
	cache, err := e.referenceCache(ctx, task, verifiers)
	if err != nil {
		return nil, err
	}
	if r.learnt == nil {
		r.learnt = cache.load()
	}
	if r.learnt != nil && !fresh {
		return r.learnt, nil
	}
	learnt, err := verifiers.Learn(ctx, func(use func(verify.Workspace) error) error {
		return e.solve(ctx, task, schema.ApplyKnownFixes, verifiers, use)
	})
	err = errors.Join(err, context.Cause(ctx))
	if err == nil && learnt.Sound() {
		r.learnt, r.observed = learnt, true
		_ = cache.store(learnt) // the next run learns it again
	}
	return learnt, err
}

// solve takes a built-in candidate down a trial's path, as far as the
// verifiers. It has a slot of its own, in which no candidate has been or will
// be, while that of the trial that waits for it lies idle.
func (e *Engine) solve(
	ctx context.Context, task *schema.Task, builtin string, verifiers verify.Set, use func(verify.Workspace) error,
) error {
	s, err := openSlot(e.box, e.dir)
	if err != nil {
		return err
	}
	defer s.discard()
	reached := false
	t := &episode{Engine: e, slot: s, task: task, verifiers: verifiers}
	t.Candidate = Builtin(builtin)
	t.observe = func(w verify.Workspace) error {
		reached = true
		return use(w)
	}
	var r trial.Record
	if err := t.playServed(ctx, &r); err != nil {
		return errors.New(err.Error()) // whatever its type, no candidate declared it
	}
	if !reached {
		return errors.New(r.Message)
	}
	return nil
}
