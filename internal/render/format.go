package render

import (
	"io"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/harness"
	"evalgate/schema"
)

// A View is a run's result. It has a report, a decision, or both.
type View struct {
	Report   *schema.Report
	Decision *gate.Decision

	// The rest is context, which a format may do without. Any of it can be nil.

	Records  func(visit func(harness.Record)) error // reads the logs of the run's trials
	Baseline *schema.Report                         // what the decision was made against
	Trend    []baseline.Entry                       // the candidate's baselines, lowest version first
	Files    map[string]schema.Pos                  // by task id, relative to the top of the repository
}

// A Format draws a view.
type Format func(io.Writer, View) error

// Formats holds the output formats by name.
var Formats = map[string]Format{
	"table": Table,
	"json":  JSON,
}

// JSON writes the decision, which holds the report, or else the report alone.
func JSON(w io.Writer, v View) error {
	if v.Decision != nil {
		return schema.WriteJSON(w, v.Decision)
	}
	return schema.WriteJSON(w, v.Report)
}

// Table writes the view for a terminal or a log.
func Table(w io.Writer, v View) error {
	t := newTerminal(w)
	if v.Decision != nil {
		t.decision(v.Decision)
	} else {
		t.report(v.Report)
	}
	return t.err
}
