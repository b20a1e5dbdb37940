package versus

import (
	"slices"

	"evalgate/gate"
	"evalgate/schema"
)

// Wants returns the tasks whose pairs a reader needs: those that findings point at, then those that
// regressed, then those with mixed results. Either argument may be nil.
func Wants(report *schema.Report, d *gate.Decision) (wants []Want) {
	if report == nil {
		return nil
	}
	seen := map[string]bool{}
	add := func(id string, trial *int) {
		if !seen[id] {
			seen[id] = true
			wants = append(wants, Want{id, trial})
		}
	}
	for i := 0; d != nil && i < len(d.Findings); i++ {
		if f := d.Findings[i]; f.Trial != nil {
			add(f.TaskID, f.Trial)
		}
	}
	for i := 0; d != nil && i < len(d.Tasks); i++ {
		if d.Tasks[i].Status == gate.Regressed {
			add(d.Tasks[i].TaskID, nil)
		}
	}
	passed := func(s schema.Sample) bool { return s.Passed || s.Control != nil && s.Control.Passed }
	failed := func(s schema.Sample) bool { return !s.Passed && !s.Error }
	for _, t := range report.Tasks {
		if attempts := t.Attempts(); slices.ContainsFunc(attempts, passed) && slices.ContainsFunc(attempts, failed) {
			add(t.TaskID, nil)
		}
	}
	return wants
}
