package base

import (
	"cmp"

	"evalgate/gate"
	"evalgate/schema"
)

// Compose returns the baseline to judge a suite against, and its tasks. A task
// that the ref has unchanged keeps the ref's results. Any other takes them from
// own, the work tree's baseline (which may be nil), and is marked as added.
// Tasks that neither has are returned in missing. The ref must have a baseline.
func (ref *Ref) Compose(suite *schema.Suite, own *schema.Report) (composed *schema.Report, tasks []gate.Task, missing []string) {
	oldID := map[string]string{}
	for _, rename := range ref.Drift(suite).Renamed {
		oldID[rename.To] = rename.From
	}
	composed = new(*ref.Baseline)
	composed.Tasks = nil
	for _, t := range gate.SuiteTasks(suite) {
		result := ref.Baseline.Task(cmp.Or(oldID[t.ID], t.ID))
		if t.Added = result == nil || result.Digest != t.Digest; t.Added && own != nil {
			result = own.Task(t.ID)
		}
		if result == nil || result.Digest != t.Digest {
			missing = append(missing, t.ID)
			continue
		}
		entry := *result
		entry.TaskID = t.ID
		composed.Tasks, tasks = append(composed.Tasks, entry), append(tasks, t)
	}
	return composed, tasks, missing
}

