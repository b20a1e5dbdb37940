package runner

import (
	"context"
	"fmt"
	"sync"

	"evalgate/internal/harness"
	"evalgate/internal/probe"
	"evalgate/internal/store"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// probeMemory returns the probes that may be reused, and a function that stores the new ones.
// They are apart from the runs, since they are the same for every candidate and command.
func (r *runner) probeMemory(ctx context.Context) (memory *probe.Memory, save func()) {
	reference, err := harness.NewCandidate(ctx, r.Suite, &schema.Candidate{Builtin: schema.ApplyKnownFixes})
	if err != nil {
		return nil, func() {}
	}
	var mu sync.Mutex
	var made []trial.Record
	memory = &probe.Memory{
		Basis: func(t *schema.Task) string { return fmt.Sprint(r.Version, r.engine.Key(reference, t)) },
		Shelf: new(trial.Shelf),
		Keep: func(record trial.Record) {
			mu.Lock()
			defer mu.Unlock()
			made = append(made, record)
		},
	}
	kept, header := store.Apart(r.Suite.Root, "probes"), store.Header{Command: "probe"}
	if r.Reuse > 0 {
		kept.Reuse(header, r.Reuse, func(trial.Record) bool { return true }, memory.Shelf)
	}
	return memory, func() { _ = kept.Add(header, made) } // what cannot be stored is run again
}
