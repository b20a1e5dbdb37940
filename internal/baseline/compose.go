package baseline

import (
	"cmp"
	"slices"

	"evalgate/gate"
	"evalgate/schema"
)

// Compose returns a baseline for as many of tasks as it can, and those tasks.
// One that old has unchanged, under any name, keeps old's results. Any other
// takes them from newer, which may be nil, and is marked as added. The ids of
// the tasks that neither has are returned in missing.
func Compose(old, newer *schema.Report, tasks []gate.Task) (composed *schema.Report, covered []gate.Task, missing []string) {
	oldID := map[string]string{}
	for _, rename := range gate.FindDrift(gate.ReportTasks(old), tasks).Renamed {
		oldID[rename.To] = rename.From
	}
	composed = new(*old)
	composed.Tasks = nil
	for _, t := range tasks {
		result := old.Task(cmp.Or(oldID[t.ID], t.ID))
		if t.Added = result == nil || result.Digest != t.Digest; t.Added && newer != nil {
			result = newer.Task(t.ID)
		}
		if result == nil || result.Digest != t.Digest {
			missing = append(missing, t.ID)
			continue
		}
		entry := *result
		entry.TaskID, entry.Tags = t.ID, t.Tags
		composed.Tasks, covered = append(composed.Tasks, entry), append(covered, t)
	}
	return composed, covered, missing
}

// Lineage returns old's results for each of tasks that it has in any form, as
// if they were of the task as it is now, and those tasks. An edit to a task
// must not hide that the candidate now fails it.
func Lineage(old *schema.Report, tasks []gate.Task) (results *schema.Report, known []gate.Task) {
	edited := new(*old)
	edited.Tasks = slices.Clone(old.Tasks)
	drift := gate.FindDrift(gate.ReportTasks(old), tasks)
	for _, t := range tasks {
		if _, changed := slices.BinarySearch(drift.Changed, t.ID); changed {
			edited.Task(t.ID).Digest = t.Digest
		} else if _, gone := slices.BinarySearch(drift.Removed, t.RenamedFrom); gone {
			edited.Task(t.RenamedFrom).Digest = t.Digest
		}
	}
	results, known, _ = Compose(edited, nil, tasks)
	return results, known
}

// Statistical returns rules without their thresholds. What is left blocks only
// a fall that is proven, which is what counts between two baselines.
func Statistical(rules schema.Gate) schema.Gate {
	strip := func(all map[string]schema.TaskLimits) map[string]schema.TaskLimits {
		kept := make(map[string]schema.TaskLimits, len(all))
		for name, limits := range all {
			limits.Limits = schema.Limits{}
			kept[name] = limits
		}
		return kept
	}
	return schema.Gate{
		FalseAlarmRate: rules.FalseAlarmRate, Scope: rules.Scope, Tags: strip(rules.Tags), Tasks: strip(rules.Tasks),
	}
}

// Regressions returns those of findings that are proven falls.
func Regressions(findings []gate.Finding) (found []gate.Finding) {
	for _, f := range findings {
		if f.Verdict == gate.Regression {
			found = append(found, f)
		}
	}
	return found
}
