package probe

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"evalgate/internal/harness"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// A Memory lets probes be taken from earlier runs, and kept for later ones.
// Only those that found nothing wrong are kept, so that a fault is always looked at afresh.
type Memory struct {
	// Basis stands for all that can change what any probe finds of a task.
	Basis func(*schema.Task) string
	Shelf *trial.Shelf
	Keep  func(trial.Record)
}

// key returns the identity of a probe's trial. All of it is in one half, since there is no work to judge again.
func (m *Memory) key(task *schema.Task, probe string, patch harness.Patch) trial.Key {
	h := sha256.New()
	patch.Write.Hash(h)
	patch.Write = nil
	_ = json.NewEncoder(h).Encode([]any{m.Basis(task), probe, patch}) // all are plain data
	return trial.Key{Agent: fmt.Sprintf("%x", h.Sum(nil))}
}

// recalling returns a source that answers from the memory where it can, and
// keeps the other trials that sound accepts. m may be nil.
func (m *Memory) recalling(
	next trial.Source, key func(trial.Request) trial.Key, sound func(trial.Request, schema.Sample) bool,
) trial.Source {
	if m == nil {
		return next
	}
	return m.Shelf.Before(keeping{next, m, key, sound}, key)
}

type keeping struct {
	trial.Source
	memory *Memory
	key    func(trial.Request) trial.Key
	sound  func(trial.Request, schema.Sample) bool
}

func (k keeping) Run(ctx context.Context, batch []trial.Request, emit trial.Emit) error {
	return k.Source.Run(ctx, batch, func(q trial.Request, r trial.Record) {
		if s := r.Sample; !s.Error && k.sound(q, s) {
			k.memory.Keep(trial.Record{
				TaskID: r.TaskID, Sample: schema.Sample{Index: s.Index, Passed: s.Passed, Discarded: s.Discarded},
				Stamp: trial.Stamp{Key: k.key(q), Made: time.Now(), Ran: commandsOf(r)},
			})
		}
		emit(q, r)
	})
}

// passed reports whether a task has passed a check that takes no trial, as pass noted. m may be nil.
func (m *Memory) passed(task *schema.Task, check string) bool {
	return m != nil && m.Shelf.Has(m.key(task, check, harness.Patch{}))
}

func (m *Memory) pass(task *schema.Task, check string) {
	if m != nil {
		stamp := trial.Stamp{Key: m.key(task, check, harness.Patch{}), Made: time.Now()}
		m.Keep(trial.Record{TaskID: task.ID, Sample: schema.Sample{Passed: true}, Stamp: stamp})
	}
}

// commandsOf returns what the verifiers ran on a passing trial, which other probes work from.
func commandsOf(r trial.Record) []trial.VerifierRun {
	switch {
	case r.Sample.Reused:
		return r.Ran
	case r.Sample.Passed:
		return r.Commands
	}
	return nil
}

// settles reports whether a trial leaves nothing to find by running the attack again.
// The reference of a Harbor task also shows its files, which are not kept.
func (a *attack) settles(s schema.Sample) bool {
	if a.probe.name == Reference && a.subject.Harbor != nil {
		return false
	}
	return s.Passed == a.right || a.probe.name == Mutants
}
