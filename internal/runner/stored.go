package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"evalgate/internal/conceal"
	"evalgate/internal/render/wording"
	"evalgate/internal/store"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// Again says which trials of earlier runs a command may take.
type Again struct {
	Resume bool
	Run    string        // the run to resume; "" for the last
	Reuse  time.Duration // the age of the oldest trial to reuse; 0 for none
}

// header says what the run sets out to do, as far as that is known.
func (r *runner) header() store.Header {
	h := store.Header{Command: r.command, Shard: r.Shard, Candidate: r.Candidate.Name}
	if r.Merged {
		h.Command = "merge"
	}
	if r.engine != nil {
		keys := sha256.New()
		for _, t := range r.Tasks {
			fmt.Fprintln(keys, r.key(t))
		}
		h.CandidateDigest, h.TasksDigest = r.engine.AgentKey(r.candidate), fmt.Sprintf("%x", keys.Sum(nil))
	}
	return h
}

// openStored begins or resumes the stored run, and shelves the trials that need not be paid for.
func (r *runner) openStored(ctx context.Context) error {
	if r.Again != (Again{}) && r.Store.Committed(ctx) {
		r.Progress.Noticef("git holds files under %s, so no stored trial is trusted; "+
			"remove them with: git rm -r --cached %[1]s", schema.StateDir)
		r.Again = Again{}
	}
	header := r.header()
	if r.Reuse > 0 {
		wanted := map[string]bool{}
		for _, t := range r.Tasks {
			for _, key := range r.keys(t) {
				wanted[key.Agent] = true
			}
		}
		r.Store.Reuse(header, r.Reuse, func(record trial.Record) bool { return wanted[record.Key.Agent] }, &r.shelf)
	}
	if err := r.resume(header); err != nil {
		return err
	}
	if r.Again != (Again{}) {
		r.dropOutages()
	}
	if r.stored == nil {
		r.beginStored(header)
	}
	return nil
}

func (r *runner) dropOutages() {
	for _, t := range r.Tasks {
		for _, key := range r.keys(t) {
			r.shelf.DropOutage(key.Agent)
		}
	}
}

func (r *runner) resume(header store.Header) (err error) {
	if !r.Resume {
		return nil
	}
	finished := 0
	r.stored, err = r.Store.Resume(header, r.Again.Run, func(record trial.Record) {
		finished++
		r.shelf.Put(record)
	})
	switch {
	case err == nil:
		r.Progress.Noticef("resuming run %s with %d finished trials", r.stored.ID, finished)
	case !errors.Is(err, store.ErrNothingToResume):
		return err
	case r.Store == store.Of(r.Suite.Root):
		r.Progress.Noticef("%v; starting a new one", err)
	}
	return nil
}

func (r *runner) beginStored(header store.Header) {
	stored, err := r.Store.Begin(header)
	for _, record := range r.Logs {
		if err == nil {
			err = stored.Append(record)
		}
	}
	if err != nil {
		r.Progress.Noticef("this run is not stored, so show and --resume will not find it: %v", err)
		return
	}
	r.stored = stored
}

// journal stores a trial, unless the run has it already.
func (r *runner) journal(record trial.Record) error {
	if r.stored == nil || record.Replayed {
		return nil
	}
	return r.stored.Append(record)
}

// records reads the logs of the run's trials.
func (r *runner) records(visit func(trial.Record)) error {
	if r.stored == nil {
		return nil
	}
	return r.stored.Records(visit)
}

// save stores a result. Trials have been paid for by now, so a fault here must
// not keep the result from being printed.
func (r *runner) save(result Result, finished bool) Result {
	if result.Decision != nil {
		wording.Conclusion(&result.Decision.Conclusion, r.Typed)
	}
	if result.Decision != nil && result.Report == nil {
		result.Decision.Suite = r.Suite.Name
		result.Decision.GitCommit = r.metadata.GitCommit
	}
	conceal.Mark(context.Background(), func() *schema.Suite { return r.Suite }, result.Report, result.Decision)
	if r.stored == nil {
		return result
	}
	result.Run = r.stored
	if err := r.stored.Save(result.Report, result.Decision); err != nil {
		r.Progress.Noticef("store the run: %v", err)
	} else if finished && r.Shard == "" {
		// A shard stays open, so that a machine that dies before it reports does not roll again.
		r.finish()
	}
	return result
}

// finish leaves the run with nothing to resume.
func (r *runner) finish() {
	if r.stored == nil {
		return
	}
	if err := r.stored.Finish(); err != nil {
		r.Progress.Noticef("store the run: %v", err)
	}
}
