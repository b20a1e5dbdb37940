package baseref

import (
	"fmt"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/schema"
)

// Edited sets each task that the change edits beside its results at the ref.
// own, which may be nil, is the change's baseline. A fall is a finding if it is
// proven and no baseline of the change accepted it.
func (ref *Ref) Edited(suite *schema.Suite, own *schema.Report) (findings []gate.Finding, notices []string) {
	if ref.Baseline == nil || own == nil {
		return nil, nil
	}
	before, tasks := baseline.Lineage(ref.Baseline, gate.SuiteTasks(suite))
	unchanged, _, _ := baseline.Compose(ref.Baseline, nil, tasks)
	tasks = slices.DeleteFunc(tasks, func(t gate.Task) bool {
		recorded := own.Task(t.ID)
		return unchanged.Task(t.ID) != nil || recorded == nil || recorded.Digest != t.Digest
	})
	for i := range tasks {
		tasks[i].Planned = own.Task(tasks[i].ID).Planned
	}
	d := gate.New(baseline.Statistical(suite.Gate), before, tasks).Review(own)
	for _, v := range d.Tasks {
		notices = append(notices, fmt.Sprintf("task %q was edited: it passed %v at %s, and %v in this change's baseline",
			v.TaskID, v.Baseline, ref.Name, v.Current))
	}
	for _, f := range baseline.Regressions(d.Findings) {
		if f.TaskID == "" && len(ref.accepted) > 0 || ref.accepted[f.TaskID] {
			continue
		}
		f.Facts.SinceEdit = true
		f.Facts.Ref = ref.Name
		f.Trial = nil
		f.Next = gate.Next{Action: gate.AcceptEditedFall}
		findings = append(findings, f)
	}
	return findings, notices
}
