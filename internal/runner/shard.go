package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	part := cmp.Or(r.Merged, r.Shard)
	loads := r.loads(part, tasks)
	shards := shard.Assign(loads, base, part.Of)
	if r.Merged != nil {
		if v := part.Metadata.EvalgateVersion; v != "" && v != r.Version {
			return fmt.Errorf("the shards are foreign to this evalgate: they were run with version %q, and this is %q; merge them with that one", v, r.Version)
		}
		if fingerprint != part.Fingerprint {
			return errors.New("the shards are foreign to this suite: they were run with other tasks, thresholds, baseline or candidate; merge them in the checkout that they ran in")
		}
		return part.CheckShares(shards)
	}
	// The slowest trials start first, so that none is left to run alone at the end.
	slices.SortStableFunc(loads, func(a, b shard.Load) int {
		return cmp.Compare(shard.Latency(base, b.TaskID), shard.Latency(base, a.TaskID))
	})
	own, all := 0, 0
	r.shards = map[string]int{}
	for _, l := range loads {
		if all += l.Trials; shards[l.TaskID] == part.Index {
			own, r.shards[l.TaskID] = own+l.Trials, len(r.shards)+1
		}
	}
	part.Fingerprint, r.budget = fingerprint, harness.NewBudget(shard.Budget(r.Suite.Budget, own, all))
	return nil
}

// loads returns the trials that the part's command plans for each task.
func (r *runner) loads(part *shard.Part, tasks []*schema.Task) []shard.Load {
	planned := r.Suite.Planned
	if part.Command[0] == "baseline" {
		plan := gate.PlanBaseline(r.Suite.Gate, gate.SuiteTasks(r.Suite), r.Suite.BaselineTrials)
		planned = func(t *schema.Task) int { return plan.Planned(t.ID) }
	}
	trials, _ := strconv.Atoi(strings.Join(part.Flags["trials"], "")) // 0 without --trials
	loads := make([]shard.Load, len(tasks))
	for i, t := range tasks {
		loads[i] = shard.Load{TaskID: t.ID, Trials: cmp.Or(trials, planned(t))}
	}
	return loads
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
		s.Name, r.Candidate.Name, candidate, r.baseCommit, base, r.Manifest, s.BaselineTrials, s.Invariants, s.Sandbox, s.Retries, s.DiskMB, s.Prices,
		rules.Limits, rules.Tags, rules.Tasks, rules.FalseAlarmRate, rules.Probes, rules.MinMutationScore,
	})
	return fmt.Sprintf("sha256:%x", h.Sum(nil)), err
}

// own returns the tasks that are this shard's, in the order to run them: all of them, without --shard.
func (r *runner) own(tasks []*schema.Task) []*schema.Task {
	if r.Shard == nil {
		return tasks
	}
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *schema.Task) bool { return r.shards[t.ID] == 0 })
	slices.SortFunc(tasks, func(a, b *schema.Task) int { return r.shards[a.ID] - r.shards[b.ID] })
	return tasks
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
	short := unfinished(jobs)
	if r.Shard.Finished = short == nil; r.Shard.Finished {
		return errors.New(r.Shard.Alone())
	}
	if stopped != nil {
		r.Shard.Stopped = fmt.Sprintf("in shard %v, %v", r.Shard.Spec, stopped)
	}
	return fmt.Errorf("%w, and %s", cmp.Or(stopped, short), r.Shard.Alone())
}

// carryLogs takes the logs of the trials that findings point at from a shard's
// run to the merge's, so that show finds them there.
func (r *runner) carryLogs(d *gate.Decision) (err error) {
	switch {
	case r.stored == nil:
	case r.Merged != nil:
		for _, record := range r.Merged.Logs {
			err = cmp.Or(err, r.stored.Append(record))
		}
	case r.Shard != nil:
		err = r.stored.Records(func(record harness.Record) {
			if slices.ContainsFunc(d.Findings, func(f gate.Finding) bool {
				return f.TaskID == record.TaskID && f.Trial != nil && *f.Trial == record.Sample.Index
			}) {
				r.Shard.Logs = append(r.Shard.Logs, record)
			}
		})
	}
	return err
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
