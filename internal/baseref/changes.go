package baseref

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/fileset"
	"evalgate/internal/text"
	"evalgate/schema"
)

// A review lists what a work tree changes that could let a worse agent pass.
type review struct {
	*Ref
	now      *schema.Suite
	renamed  map[string]string // the ref's id to the work tree's
	findings []gate.Finding
}

func (r *review) addf(taskID, format string, args ...any) {
	r.findings = append(r.findings, gate.Finding{
		Verdict: gate.Drifted, TaskID: taskID, Message: fmt.Sprintf(format, args...),
		Remedy: "undo that, or have a reviewer approve it with --accept-suite-changes",
	})
}

// Changes returns a finding for each way in which suite, with candidate and
// its stored baselines, lowers the ref's bar.
func (ref *Ref) Changes(suite *schema.Suite, candidate *schema.Candidate, store baseline.Store) ([]gate.Finding, error) {
	r := &review{Ref: ref, now: suite, renamed: map[string]string{}}
	for _, file := range ref.moved {
		r.addf("", "the suite is new here, and %s, which %s has, is gone", file, ref.Name)
	}
	if ref.invalid != nil {
		r.addf("", "the suite at %s cannot be compared with this one: %s", ref.Name, text.FirstLine(ref.invalid.Error()))
	}
	r.checkTaskSet()
	if ref.Suite != nil {
		r.checkCandidate(candidate)
		r.checkSuite()
		r.checkTasks()
		r.checkGate()
	}
	err := r.checkBaselines(store)
	return r.findings, err
}

// Drift compares a suite's tasks with those that the ref guards.
func (ref *Ref) Drift(suite *schema.Suite) gate.Drift {
	switch {
	case ref.Baseline != nil:
		return gate.FindDrift(gate.ReportTasks(ref.Baseline), gate.SuiteTasks(suite))
	case ref.Suite != nil:
		return gate.FindDrift(gate.SuiteTasks(ref.Suite), gate.SuiteTasks(suite))
	}
	return gate.FindDrift(nil, nil)
}

func (r *review) checkTaskSet() {
	drift := r.Drift(r.now)
	for _, id := range drift.Removed {
		r.addf(id, "removed: %s has it", r.Name)
	}
	for _, id := range drift.Changed {
		r.addf(id, "changed: its goal, verifiers, limits or files differ from those at %s", r.Name)
	}
	for _, rename := range drift.Renamed {
		if r.renamed[rename.From] = rename.To; r.now.Task(rename.To).RenamedFrom != rename.From {
			r.addf(rename.To, "renamed: it is %q at %s; say so with renamed_from", rename.From, r.Name)
		}
	}
}

func (r *review) checkCandidate(now *schema.Candidate) {
	was := r.Candidate
	switch {
	case was == nil:
		r.addf("", "candidate %q is not in the suite at %s", now.Name, r.Name)
		return
	case was.Name != now.Name:
		r.addf("", "the candidate was swapped: %q for %q", now.Name, was.Name)
	case was.Identity() != now.Identity():
		r.addf("", "candidate %q was swapped: it runs %s in place of %s", now.Name, now.Identity(), was.Identity())
	}
	field := fmt.Sprintf("candidates.%q.", now.Name)
	r.checkPaths(field+"files or read", slices.Concat(was.Files, was.Read, r.Suite.Read), slices.Concat(now.Files, now.Read))
	if gained := missingFrom(was.Secrets(), now.Secrets()); gained != nil {
		r.addf("", "the sandbox was opened wider: %senv gained %s", field, text.Some(gained))
	}
	if now.Network && !was.Network {
		r.addf("", "the sandbox was opened wider: %snetwork is now true", field)
	}
	if now.Timeout.Duration > was.Timeout.Duration {
		r.addf("", "%stimeout was raised from %v to %v", field, was.Timeout, now.Timeout)
	}
}

// missingFrom returns the items that list lacks.
func missingFrom(list, items []string) (missing []string) {
	for _, item := range items {
		if !slices.Contains(list, item) {
			missing = append(missing, item)
		}
	}
	return missing
}

func (r *review) checkPaths(field string, was, now []string) {
	for _, name := range now {
		if !slices.ContainsFunc(was, func(open string) bool { return strings.HasPrefix(r.now.Path(name)+"/", r.now.Path(open)+"/") }) {
			r.addf("", "the sandbox was opened wider: %s gained %q", field, name)
		}
	}
}

func (r *review) checkSuite() {
	was, now := r.Suite, r.now
	r.checkPaths("read", was.Read, now.Read)
	if now.Sandbox != was.Sandbox && now.Sandbox == schema.NoSandbox {
		r.addf("", "the sandbox was turned off")
	}
	if now.DiskMB > was.DiskMB {
		r.addf("", "the sandbox was opened wider: disk_mb went from %d to %d", was.DiskMB, now.DiskMB)
	}
	if now.Trials < was.Trials {
		r.addf("", "trials was lowered from %d to %d", was.Trials, now.Trials)
	}
	if now.BaselineTrials < was.BaselineTrials {
		r.addf("", "baseline_trials was lowered from %d to %d", was.BaselineTrials, now.BaselineTrials)
	}
	for _, model := range slices.Sorted(maps.Keys(was.Prices)) {
		if price, ok := now.Prices[model]; ok && price.Undercuts(was.Prices[model]) {
			r.addf("", "prices.%q was lowered", model)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was.Invariants)) {
		if kept, ok := now.Invariants[name]; !ok {
			r.addf("", "invariant %q was dropped", name)
		} else if kept.Run.String() != was.Invariants[name].Run.String() {
			r.addf("", "invariant %q was changed from `%s` to `%s`", name, was.Invariants[name].Run, kept.Run)
		}
	}
}

// checkTasks looks at what a task's digest leaves out.
func (r *review) checkTasks() {
	for _, was := range r.Suite.Tasks {
		now := r.now.Task(cmp.Or(r.renamed[was.ID], was.ID))
		if now == nil {
			continue
		}
		if before, after := r.Suite.Planned(was), r.now.Planned(now); after < before && was.Trials+now.Trials > 0 {
			r.addf(now.ID, "trials was lowered from %d to %d", before, after)
		}
		for _, name := range slices.Sorted(maps.Keys(was.Wrong)) {
			if kept, ok := now.Wrong[name]; !ok || !maps.EqualFunc(kept, was.Wrong[name], fileset.File.Equal) {
				r.addf(now.ID, "the probe wrong/%s was dropped or changed", name)
			}
		}
		for _, tag := range slices.Concat(missingFrom(was.Tags, now.Tags), missingFrom(now.Tags, was.Tags)) {
			if _, limited := r.Suite.Gate.Tags[tag]; limited {
				r.addf(now.ID, "it joined or left tag %q, which has limits", tag)
			}
		}
		r.checkLimits(now.ID, fmt.Sprintf("gate.tasks.%q", now.ID), r.Suite.Gate.Tasks[was.ID], r.now.Gate.Tasks[now.ID])
	}
}

// checkBaselines lets new versions through only if they leave the bar where it was.
func (r *review) checkBaselines(store baseline.Store) error {
	for _, name := range r.stored.Paths() {
		if data, err := os.ReadFile(r.now.Path(name)); err != nil {
			r.addf("", "%s was deleted", name)
		} else if !sameText(data, r.stored[name].Data) {
			r.addf("", "%s was edited", name)
		}
	}
	versions, err := store.Versions()
	if err != nil || r.Baseline == nil {
		return err
	}
	for _, v := range versions {
		if _, known := r.stored[store.Path(v)]; known {
			continue
		}
		added, err := store.Read(v)
		if err != nil {
			return err
		}
		for _, t := range added.Tasks {
			if t.Accepted {
				r.accepted[t.TaskID] = true
			}
		}
		if lowered := r.lowered(added); lowered != nil {
			r.addf("", "%s replaces baseline %s with a lower bar for %s; to add tasks and keep the rest, use baseline update --only-drifted",
				store.Path(v), r.Baseline.Baseline.Version, text.Some(lowered))
		}
	}
	return nil
}

// sameText reports whether two files differ at most in how they were saved: in
// their encoding, their line endings or the space at their end.
func sameText(a, b []byte) bool {
	plain := func(data []byte) []byte {
		if decoded, err := text.Decode(data); err == nil {
			data = decoded
		}
		return bytes.TrimRight(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), " \t\r\n")
	}
	return bytes.Equal(a, b) || bytes.Equal(plain(a), plain(b))
}

// lowered lists the unchanged tasks that a new baseline would guard less well.
func (r *review) lowered(added *schema.Report) (ids []string) {
	for _, was := range r.Baseline.Tasks {
		id := cmp.Or(r.renamed[was.TaskID], was.TaskID)
		if task := r.now.Task(id); task == nil || task.Digest != was.Digest {
			continue
		}
		now := added.Task(id)
		if now == nil || now.Digest != was.Digest || now.Rate() < was.Rate() || now.Planned < was.Planned || len(now.Samples) < was.Planned ||
			hasRatios(r.now.Gate) && !reflect.DeepEqual(now.Samples, was.Samples) {
			ids = append(ids, id)
		}
	}
	return ids
}
