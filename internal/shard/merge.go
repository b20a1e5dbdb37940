package shard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"evalgate/gate"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// A merge runs the command that the shards ran, with their notes in place of
// its steps and their trials as its source, so it reaches what one machine would have.

// Roll returns the tasks that the shards found.
func (j *Joined) Roll(func(bool) (schema.Roll, error)) (schema.Roll, error) {
	return j.parts[0].Enrolled, nil
}

// Share returns all of the work, if it is what the shards shared out.
func (j *Joined) Share(w Work) (Share, error) {
	fingerprint, err := w.Fingerprint()
	theirs, ours := j.Metadata.EvalgateVersion, w.Metadata.EvalgateVersion
	switch {
	case err != nil:
	case theirs != "" && theirs != ours:
		err = fmt.Errorf("the shards are foreign to this evalgate: they were run with version %q, and this is %q; "+
			"merge them with that one", theirs, ours)
	case fingerprint != j.Fingerprint:
		err = errors.New("the shards are foreign to this suite: they were run with other tasks, thresholds, " +
			"baseline or candidate; merge them in the checkout that they ran in")
	default:
		err = j.checkShares(w)
	}
	share := Share{Tasks: w.Tasks, Budget: w.Budget, Merged: true, Logs: j.Logs, Unfinished: j.Resume}
	if !j.Finish {
		share.Stock = map[string]int{}
		for id, attempts := range j.Attempts {
			share.Stock[id] = len(attempts)
		}
	}
	return share, err
}

func (j *Joined) allFinished() bool {
	return !slices.ContainsFunc(j.parts, func(p *Part) bool { return !p.Finished })
}

// checkShares returns an error unless each shard holds the trials of its own tasks and of no others.
func (j *Joined) checkShares(w Work) error {
	shards := Assign(w.loads(), w.Baseline(), j.Of)
	for _, part := range j.parts {
		for _, id := range slices.Sorted(maps.Keys(part.Attempts)) {
			if shards[id] != part.Index {
				return fmt.Errorf("%s holds trials of task %q, which is not in shard %v; %s", part.file, id, part.Spec, again)
			}
		}
		if !part.Finished && (part.Stopped != "" || len(part.Attempts) == 0) {
			continue // the merge finds these tasks short of trials, or ends where the shard did
		}
		for _, t := range w.Tasks {
			if shards[t.ID] == part.Index && len(part.Attempts[t.ID]) == 0 && !w.Optional(t) {
				return fmt.Errorf("%s holds no trial of task %q, which is in shard %v; %s", part.file, t.ID, part.Spec, again)
			}
		}
	}
	return nil
}

// Ready returns what the shards' trials were made with. Only a merge that may
// finish their work needs a working candidate.
func (j *Joined) Ready(ready func() (schema.Metadata, error)) (schema.Metadata, error) {
	if !j.Finish || !j.allFinished() {
		return j.Metadata, nil
	}
	here, err := ready()
	if err == nil && here.Candidate.Digest != j.Metadata.Candidate.Digest {
		err = errors.New("--finish needs the version of the candidate that the shards ran; install that one here")
	}
	return j.Metadata, err
}

// Check recalls what the shards found in a step.
func (j *Joined) Check(step string, _ func() Checked) Checked {
	return Checked{j.Findings[step], j.Notices[step], j.JudgeUsage[step]}
}

// Source gives the shards' trials and, if it may finish their work, those that follow them.
func (j *Joined) Source(here trial.Source) trial.Source {
	shelf := &trial.Shelf{}
	for id, attempts := range j.Attempts {
		for _, s := range attempts {
			shelf.Put(trial.Record{TaskID: id, Sample: s, Replayed: true, Stamp: trial.Stamp{Key: trial.Key{Agent: id}}})
		}
	}
	follows := func(q trial.Request) bool {
		made := j.Attempts[q.Task.ID]
		return j.Finish && j.allFinished() && len(made) > 0 && q.Index > made[len(made)-1].Index
	}
	return shelf.Before(trial.Only(here, follows), func(q trial.Request) trial.Key { return trial.Key{Agent: q.Task.ID} })
}

// Export gives a report that lacks trials the reason that the shards gave.
func (j *Joined) Export(report *schema.Report, stopped error, _ *gate.Command) {
	_, short := errors.AsType[trial.Short](stopped)
	switch {
	case short && j.allFinished() && !j.Finish:
		report.Incomplete = "the suite as a whole needs trials that no shard made"
	case stopped != nil:
		report.Incomplete = cmp.Or(j.Stopped, report.Incomplete)
	}
}

// Conclude leaves the decision as it is.
func (j *Joined) Conclude(*gate.Decision, trial.Records) error { return nil }
