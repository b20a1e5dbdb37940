package render

import (
	"io"

	"evalgate/gate"
	"evalgate/schema"
)

// A View is a run's result. It has a report, a decision, or both.
type View struct {
	Report   *schema.Report
	Decision *gate.Decision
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
