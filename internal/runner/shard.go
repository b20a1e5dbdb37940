package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/shard"
	"evalgate/schema"
)

// A shard runs each step of a command on its own tasks and notes what came of
// it. A merge runs the same command with those notes in place of the steps, so
// it reaches what one machine would have.

// prepareShard fingerprints the work, and keeps this shard's part of it.
func (r *runner) prepareShard(ctx context.Context, tasks []*schema.Task) error {
	base, _ := r.Baselines().Latest() // a command that needs one has read it
	fingerprint, err := r.fingerprint(ctx, tasks, base)
	if err != nil {
		return err
	}
	if r.Merged != nil {
		if fingerprint != r.Merged.Fingerprint {
			return errors.New("the shards are foreign to this suite: they were run with other tasks, thresholds, baseline or candidate; merge them in the checkout that they ran in")
		}
		return nil
	}
	loads, own, all := make([]shard.Load, len(tasks)), 0, 0
	for i, t := range tasks {
		loads[i] = shard.Load{TaskID: t.ID, Trials: r.Suite.Planned(t)}
	}
	r.shards = shard.Assign(loads, base, r.Shard.Of)
	for _, l := range loads {
		if all += l.Trials; r.shards[l.TaskID] == r.Shard.Index {
			own += l.Trials
		}
	}
	r.Shard.Fingerprint, r.budget = fingerprint, harness.NewBudget(shard.Budget(r.Suite.Budget, own, all))
	return nil
}

func (r *runner) fingerprint(ctx context.Context, tasks []*schema.Task, base *schema.Report) (string, error) {
	candidate, err := harness.Digest(ctx, r.Suite, r.Candidate)
	if err != nil {
		return "", err
	}
	s, h := r.Suite, sha256.New()
	for _, t := range tasks {
		fmt.Fprintf(h, "%q %s %q %d\n", t.ID, t.Digest, t.Tags, s.Planned(t))
	}
	rules := s.Gate
	err = json.NewEncoder(h).Encode([]any{
		s.Name, r.Candidate.Name, candidate, r.baseCommit, base, s.BaselineTrials, s.Invariants, s.Sandbox,
		rules.Limits, rules.Tags, rules.Tasks, rules.FalseAlarmRate, rules.Probes, rules.MinMutationScore,
	})
	return fmt.Sprintf("sha256:%x", h.Sum(nil)), err
}

// own returns the tasks that are this shard's: all of them, without --shard.
func (r *runner) own(tasks []*schema.Task) []*schema.Task {
	if r.Shard == nil {
		return tasks
	}
	return slices.DeleteFunc(slices.Clone(tasks), func(t *schema.Task) bool { return r.shards[t.ID] != r.Shard.Index })
}

// step runs a check that makes no trial of the candidate, or recalls what the shards found.
func (r *runner) step(name string, run func() ([]gate.Finding, []string)) ([]gate.Finding, []string) {
	if r.Merged != nil {
		return r.Merged.Findings[name], r.Merged.Notices[name]
	}
	findings, notices := run()
	if r.Shard != nil {
		r.Shard.Findings[name], r.Shard.Notices[name] = findings, notices
	}
	return findings, notices
}

// noteTrials records a shard's trials. It returns an error even if all went
// well, so that no command takes them for the whole.
func (r *runner) noteTrials(jobs []*harness.Job, stopped error) error {
	for _, job := range jobs {
		r.Shard.Attempts[job.Task.ID] = append([]schema.Sample{}, job.Attempts...)
	}
	const advice = "this is shard %v alone; join them all with: evalgate merge"
	if short := unfinished(jobs); short != nil {
		stopped = cmp.Or(stopped, short)
		r.Shard.Stopped = fmt.Sprintf("in shard %v, %v", r.Shard.Spec, stopped)
		return fmt.Errorf("%w, and "+advice, stopped, r.Shard.Spec)
	}
	return fmt.Errorf(advice, r.Shard.Spec)
}

// replayTrials gives each job the shards' trials, in the batches that it asks for.
func (r *runner) replayTrials(jobs []*harness.Job) error {
	for _, job := range jobs {
		all := r.Merged.Attempts[job.Task.ID]
		for n := job.More(nil); n > 0 && len(job.Attempts) < len(all); n = job.More(job.Attempts) {
			job.Attempts = all[:min(len(job.Attempts)+n, len(all))]
		}
	}
	if r.Merged.Stopped != "" {
		return errors.New(r.Merged.Stopped)
	}
	return nil
}
