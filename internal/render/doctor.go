package render

import (
	"io"

	"evalgate/gate"
	"evalgate/internal/doctor"
)

// Doctor shows each check, and how to mend those that failed.
func Doctor(w io.Writer, r *doctor.Report) error {
	t := newTerminal(w)
	for _, c := range r.Checks {
		if c.OK {
			t.headline(gate.Pass, "ok", c.Subject+": "+c.Detail)
		} else {
			t.headline(gate.Regression, "PROBLEM", c.Subject+": "+c.Detail)
		}
		if c.Remedy != "" {
			t.linef("  next: %s", c.Remedy)
		}
	}
	return t.err
}
