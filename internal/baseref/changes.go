package baseref

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"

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
	reasons  map[string]string // why each task's fall was accepted
	findings []gate.Finding
}

// add records a change that needs approval.
func (r *review) add(code gate.Code, taskID string, facts gate.Facts) {
	facts.Ref = r.Name
	r.findings = append(r.findings, gate.Finding{Verdict: gate.Drifted, Code: code, TaskID: taskID, Facts: facts})
}

// loosened records that a setting lets more through, and how it was changed.
func (r *review) loosened(taskID, setting, how string, args ...any) {
	r.add(gate.SettingLoosened, taskID, gate.Facts{Name: setting, Reason: fmt.Sprintf(how, args...)})
}

// widened records that a setting opens the sandbox wider, and how it was changed.
func (r *review) widened(setting, how string, args ...any) {
	r.add(gate.SandboxWidened, "", gate.Facts{Name: setting, Reason: fmt.Sprintf(how, args...)})
}

// Changes returns a finding for each way in which suite, with candidate and
// its stored baselines, lowers the ref's bar.
func (ref *Ref) Changes(suite *schema.Suite, candidate *schema.Candidate, store baseline.Store) ([]gate.Finding, error) {
	r := &review{Ref: ref, now: suite, renamed: map[string]string{}, reasons: map[string]string{}}
	for _, file := range ref.moved {
		r.add(gate.SuiteMoved, "", gate.Facts{Name: file})
	}
	if ref.invalid != nil {
		r.add(gate.SuiteIncomparable, "", gate.Facts{Reason: text.FirstLine(ref.invalid.Error())})
	}
	r.checkTaskSet()
	if ref.Suite != nil {
		r.checkCandidate(candidate)
		r.checkSuite()
		r.checkHarness()
		r.checkPrices()
		r.checkInvariants()
		r.checkTasks()
		r.checkGrants()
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
	case ref.Suite != nil && ref.Suite.Harness == nil:
		return gate.FindDrift(gate.SuiteTasks(ref.Suite), gate.SuiteTasks(suite))
	}
	return gate.FindDrift(nil, nil)
}

func (r *review) checkTaskSet() {
	drift := r.Drift(r.now)
	for _, id := range drift.Removed {
		r.add(gate.RemovedSinceRef, id, gate.Facts{})
	}
	for _, id := range drift.Changed {
		r.add(gate.ChangedSinceRef, id, gate.Facts{})
	}
	for _, rename := range drift.Renamed {
		if r.renamed[rename.From] = rename.To; r.now.Task(rename.To).RenamedFrom != rename.From {
			r.add(gate.RenamedSinceRef, rename.To, gate.Facts{From: rename.From})
		}
	}
}

func (r *review) checkCandidate(now *schema.Candidate) {
	was := r.Candidate
	switch {
	case was == nil:
		r.add(gate.CandidateUnknown, "", gate.Facts{Name: now.Name})
		return
	case was.Name != now.Name:
		r.add(gate.CandidateSwapped, "", gate.Facts{From: was.Name, To: now.Name})
	case was.Identity() != now.Identity():
		r.add(gate.CommandSwapped, "", gate.Facts{Name: now.Name, From: was.Identity(), To: now.Identity()})
	}
	field := fmt.Sprintf("candidates.%q.", now.Name)
	r.checkPaths(field+"files or read", slices.Concat(was.Files, was.Read, r.Suite.Read), slices.Concat(now.Files, now.Read))
	if gained := missingFrom(was.Secrets(), now.Secrets()); gained != nil {
		r.widened(field+"env", "gained %s", text.Some(gained))
	}
	r.checkVars(field, was, now)
	r.checkLay(field, was, now)
	r.checkPrepare(field+"prepare", was.Prepare, now.Prepare)
	if now.Network && !was.Network {
		r.widened(field+"network", "is now true")
	}
	if now.Timeout.Duration > was.Timeout.Duration {
		r.loosened("", field+"timeout", "was raised from %v to %v", was.Timeout, now.Timeout)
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
		opens := func(open string) bool { return fileset.Within(r.now.Path(name), r.now.Path(open)) }
		if !slices.ContainsFunc(was, opens) {
			r.widened(field, "gained %q", name)
		}
	}
}

func (r *review) checkSuite() {
	was, now := r.Suite, r.now
	r.checkPaths("read", was.Read, now.Read)
	if now.Sandbox != was.Sandbox && now.Sandbox == schema.NoSandbox {
		r.loosened("", "the sandbox", "was turned off")
	}
	if now.DiskMB > was.DiskMB {
		r.widened("disk_mb", "went from %d to %d", was.DiskMB, now.DiskMB)
	}
	r.checkTrials("", was.Trials, now.Trials)
	if now.BaselineTrials < was.BaselineTrials {
		r.loosened("", "baseline_trials", "was lowered from %d to %d", was.BaselineTrials, now.BaselineTrials)
	}
	if now.Retries > was.Retries {
		r.loosened("", "retries", "was raised from %d to %d", was.Retries, now.Retries)
	}
}

// checkTrials compares two settings of trials, in which 0 is none.
func (r *review) checkTrials(taskID string, was, now int) {
	before, after := cmp.Or(was, schema.UsualTrials), cmp.Or(now, schema.UsualTrials)
	if after < before {
		r.loosened(taskID, "trials", "was lowered from %d to %d", before, after)
	} else if now == 0 && was > 1 {
		r.loosened(taskID, "trials", "was dropped, so the gate may make fewer than %d", was)
	}
}

// checkTasks looks at what a task's digest leaves out.
func (r *review) checkTasks() {
	for _, was := range r.Suite.Tasks {
		now := r.now.Task(cmp.Or(r.renamed[was.ID], was.ID))
		if now == nil {
			continue
		}
		if was.Trials+now.Trials > 0 {
			r.checkTrials(now.ID, r.Suite.Floor(was), r.now.Floor(now))
		}
		for _, name := range slices.Sorted(maps.Keys(was.Wrong)) {
			if kept, ok := now.Wrong[name]; !ok || !kept.Equal(was.Wrong[name]) {
				r.loosened(now.ID, "the probe wrong/"+name, "was dropped or changed")
			}
		}
		sameHarbor := was.Harbor != nil && now.Digest == was.Digest
		if sameHarbor && !maps.EqualFunc(was.Harbor.Upload, now.Harbor.Upload, fileset.File.Equal) {
			r.loosened(now.ID, "environment/", "was changed, so the task starts from other files")
		}
		for _, tag := range slices.Concat(missingFrom(was.Tags, now.Tags), missingFrom(now.Tags, was.Tags)) {
			if _, limited := r.Suite.Gate.Tags[tag]; limited {
				r.loosened(now.ID, "it", "joined or left tag %q, which has limits", tag)
			}
		}
		r.checkLimits(now.ID, fmt.Sprintf("gate.tasks.%q", now.ID), r.Suite.Gate.Tasks[was.ID], r.now.Gate.Tasks[now.ID])
	}
}

// checkBaselines lets new versions through only if they leave the bar where it was.
func (r *review) checkBaselines(store baseline.Store) error {
	for _, name := range r.stored.Paths() {
		if r.intact[name] {
			continue
		}
		if data, err := os.ReadFile(r.now.Path(name)); err != nil {
			r.add(gate.BaselineAltered, "", gate.Facts{Name: name, Reason: "was deleted"})
		} else if !sameText(data, r.stored[name].Data.Bytes()) {
			r.add(gate.BaselineAltered, "", gate.Facts{Name: name, Reason: "was edited"})
		}
	}
	versions, err := store.Versions()
	if err != nil || r.Baseline == nil {
		return err
	}
	own, _ := store.Latest() // the gate reports why there is none
	for _, v := range versions {
		if _, known := r.stored[store.Path(v)]; known {
			continue
		}
		added, err := store.Read(v)
		if err != nil {
			return err
		}
		r.noteAccepted(added, own)
		if lowered := r.lowered(added); lowered != nil {
			facts := gate.Facts{Name: store.Path(v), Version: r.Baseline.Baseline.Version, Names: lowered}
			r.add(gate.BaselineLowered, "", facts)
		}
	}
	r.checkAccepted(own)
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
		if now == nil || now.Digest != was.Digest || now.Rate() < was.Rate() || now.Planned < was.Planned ||
			len(now.Samples) < was.Planned || gate.ScoresLowered(&was, now) ||
			hasRatios(r.now.Gate) && !reflect.DeepEqual(now.Samples, was.Samples) {
			ids = append(ids, id)
		}
	}
	return ids
}
