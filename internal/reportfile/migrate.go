package reportfile

import (
	"evalgate/schema"
)

// migrate mends the figures of a report from the first release, which scored a
// task with no judged trial as 0 and counted that in the suite's means.
func migrate(r *schema.Report) {
	scored := false
	for i := range r.Tasks {
		t := &r.Tasks[i]
		if len(t.Samples) == 0 && t.PassAt1 != nil && *t.PassAt1 == 0 {
			t.Figures, t.PassRate = schema.Figures{}, nil
			scored = true
		}
	}
	if scored {
		r.Figures = schema.MeanFigures(r.Tasks)
	}
}
