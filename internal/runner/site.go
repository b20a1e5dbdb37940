package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/shard"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// A Site is where a command's work is done: all of it here, one shard's share
// of it, or by shards that have finished. Each command is one recipe for them all.
type Site interface {
	// Roll returns the tasks of a harness. It calls find unless they are known; alone says that all the work is done here.
	Roll(find func(alone bool) (schema.Roll, error)) (schema.Roll, error)
	// Share returns the part of the work that falls to the site.
	Share(shard.Work) (shard.Share, error)
	// Ready calls ready if trials are to be made here, and returns what they are made with.
	Ready(ready func() (schema.Metadata, error)) (schema.Metadata, error)
	// Check runs a step that makes no trial of the candidate, or recalls it.
	Check(step string, run func() shard.Checked) shard.Checked
	// Source returns where the trials come from, given the source that makes them here.
	Source(here trial.Source) trial.Source
	// Export is shown the trials once they are in, why any are missing, and the command that would get those.
	Export(report *schema.Report, stopped error, resume *gate.Command)
	// Conclude is shown the decision on them.
	Conclude(*gate.Decision, trial.Records) error
}

// whole is the site that does all of the work here.
type whole struct{}

func (whole) Roll(find func(bool) (schema.Roll, error)) (schema.Roll, error) { return find(true) }

func (whole) Share(w shard.Work) (shard.Share, error) {
	return shard.Share{Tasks: w.Tasks, Budget: w.Budget}, nil
}
func (whole) Ready(ready func() (schema.Metadata, error)) (schema.Metadata, error) { return ready() }
func (whole) Check(_ string, run func() shard.Checked) shard.Checked               { return run() }
func (whole) Source(here trial.Source) trial.Source                                { return here }
func (whole) Export(*schema.Report, error, *gate.Command)                          {}
func (whole) Conclude(*gate.Decision, trial.Records) error                         { return nil }

// share works out the site's part of a plan. further is what else bears on the result.
func (r *runner) share(ctx context.Context, tasks []*schema.Task, plan gate.Plan, further ...any) (shard.Share, error) {
	work := shard.Work{
		Tasks: tasks, Planned: plan.Planned, Optional: r.quarantined, Budget: r.Suite.Budget, Metadata: r.metadata,
		Baseline: sync.OnceValue(r.latest),
	}
	work.Fingerprint = func() (string, error) {
		candidate, err := harness.Declared(ctx, r.Suite, r.Candidate)
		if err != nil {
			return "", err
		}
		s, h := r.Suite, sha256.New()
		for _, t := range tasks {
			fmt.Fprintf(h, "%q %s %q %d\n", t.ID, t.Digest, t.Tags, plan.Planned(t.ID))
		}
		err = json.NewEncoder(h).Encode([]any{
			s.Name, r.Candidate.Name, candidate, work.Baseline(), r.Manifest, s.Invariants, s.Retries, s.Gate, further,
		})
		return fmt.Sprintf("sha256:%x", h.Sum(nil)), err
	}
	return r.Site.Share(work)
}
