package gate

import (
	"cmp"
	"slices"

	"evalgate/schema"
)

// A Task is what the gate knows of a task before its trials.
type Task struct {
	ID, Digest  string
	RenamedFrom string
	Tags        []string
	Added       bool // the change under review added or changed it, so it has no say in suite-level figures
	Accepted    bool // the change under review means it to fall, so its control has no say
	Planned     int  // trials to run before any result is seen
}

// SuiteTasks describes the tasks of a suite.
func SuiteTasks(suite *schema.Suite) []Task {
	tasks := make([]Task, len(suite.Tasks))
	for i, t := range suite.Tasks {
		tasks[i] = Task{ID: t.ID, Digest: t.Digest, RenamedFrom: t.RenamedFrom, Tags: t.Tags}
		tasks[i].Planned = cmp.Or(suite.Floor(t), usualFloor(suite.Gate, t))
	}
	return tasks
}

// usualFloor returns the planned trials of a task that has none set: one, unless
// a limit on observed figures applies, which a single trial would make erratic.
func usualFloor(rules schema.Gate, t *schema.Task) int {
	limited := rules.Limits != schema.Limits{} || rules.Tasks[t.ID].Limits != schema.Limits{}
	for _, tag := range t.Tags {
		limited = limited || rules.Tags[tag].Limits != schema.Limits{}
	}
	if limited {
		return schema.UsualTrials
	}
	return 1
}

// ReportTasks describes the tasks of a stored report.
func ReportTasks(r *schema.Report) []Task {
	tasks := make([]Task, len(r.Tasks))
	for i, t := range r.Tasks {
		tasks[i] = Task{ID: t.TaskID, Digest: t.Digest, Tags: t.Tags, Planned: t.Planned}
	}
	return tasks
}

// Drift is how a task set differs from the baseline's. Each list is sorted.
type Drift struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Changed []string `json:"changed"`
	Renamed []Rename `json:"renamed"`
}

// A Rename is a task whose id changed and whose content did not.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// FindDrift compares two task sets, each sorted by id.
func FindDrift(old, current []Task) Drift {
	d := Drift{Added: []string{}, Removed: []string{}, Changed: []string{}, Renamed: []Rename{}}
	unmatched := make(map[string]string, len(old)) // id to digest
	for _, t := range old {
		unmatched[t.ID] = t.Digest
	}
	var added []Task
	for _, t := range current {
		digest, known := unmatched[t.ID]
		switch {
		case !known:
			added = append(added, t)
		case digest != t.Digest:
			d.Changed = append(d.Changed, t.ID)
		}
		delete(unmatched, t.ID)
	}
	gone := map[string][]string{} // digest to ids
	for _, t := range old {
		if _, ok := unmatched[t.ID]; ok {
			gone[t.Digest] = append(gone[t.Digest], t.ID)
		}
	}
	for _, t := range added {
		twins := gone[t.Digest]
		if len(twins) == 0 || t.Digest == "" {
			d.Added = append(d.Added, t.ID)
			continue
		}
		i := max(slices.Index(twins, t.RenamedFrom), 0)
		d.Renamed = append(d.Renamed, Rename{twins[i], t.ID})
		gone[t.Digest] = slices.Delete(twins, i, i+1)
	}
	for _, ids := range gone {
		d.Removed = append(d.Removed, ids...)
	}
	slices.Sort(d.Removed)
	return d
}

// Any reports whether the task sets differ at all.
func (d Drift) Any() bool {
	return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.Renamed) > 0
}

// Findings returns one finding for each drifted task. version is the baseline's, if it has one.
func (d Drift) Findings(version string) []Finding {
	var findings []Finding
	add := func(code Code, id, from string) {
		facts := Facts{Version: version, From: from}
		findings = append(findings, Finding{Verdict: Drifted, Code: code, TaskID: id, Facts: facts})
	}
	for _, id := range d.Removed {
		add(TaskRemoved, id, "")
	}
	for _, id := range d.Changed {
		add(TaskChanged, id, "")
	}
	for _, r := range d.Renamed {
		add(TaskRenamed, r.To, r.From)
	}
	for _, id := range d.Added {
		add(TaskAdded, id, "")
	}
	return findings
}
