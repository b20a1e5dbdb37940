package render

import (
	"fmt"
	"io"
	"iter"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/render/wording"
	"evalgate/internal/reportfile"
	"evalgate/internal/trial"
	"evalgate/internal/versus"
	"evalgate/schema"
)

// A View is a run's result. It has a report, a decision, or both.
type View struct {
	Report   *schema.Report
	Decision *gate.Decision
	CutShort *gate.Finding // why a run with no decision is incomplete, and how to go on; may be nil

	// JSON, unless it is nil, is what the json format writes in their place.
	JSON any

	// The rest is context, which a format may do without. Any of it can be nil.

	RunID    string                // of the stored run; "" if the result is not from one
	Records  trial.Records         // reads the logs of the run's trials
	Others   iter.Seq[versus.Run]  // the candidate's other stored runs
	Baseline *schema.Report        // what the decision was made against
	Trend    []baseline.Entry      // the candidate's baselines, lowest version first
	Files    map[string]schema.Pos // by task id, relative to the top of the repository

	withheld map[string]bool // the tasks whose logs Public has taken out
}

// TaskIDs returns the tasks that the view speaks of, sorted.
func (v View) TaskIDs() []string {
	var ids []string
	if v.Report != nil {
		for _, t := range v.Report.Tasks {
			ids = append(ids, t.TaskID)
		}
	}
	for _, f := range v.problems() {
		if f.TaskID != "" {
			ids = append(ids, f.TaskID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// problems returns why the command did not pass: at least one finding if so, and none otherwise.
func (v View) problems() []gate.Finding {
	switch d := v.Decision; {
	case d == nil && v.CutShort != nil:
		return []gate.Finding{*v.CutShort}
	case d == nil && v.Report.Incomplete != "":
		facts := gate.Facts{Reason: v.Report.Incomplete}
		f := gate.Finding{Verdict: gate.Inconclusive, Code: gate.RunIncomplete, Facts: facts}
		return []gate.Finding{wording.Finding(f, gate.Command{})}
	case d == nil || d.Verdict == gate.Pass:
		return nil
	case len(d.Findings) == 0:
		return []gate.Finding{{Verdict: d.Verdict, Message: "the gate did not pass"}}
	}
	return v.Decision.Findings
}

// A Format draws a view.
type Format func(io.Writer, View) error

// Formats holds the output formats by name.
var Formats = map[string]Format{
	"table":    Table,
	"json":     JSON,
	"markdown": Markdown,
	"junit":    JUnit,
	"github":   GitHub,
}

// UsesFiles reports whether a format reads View.Files.
func UsesFiles(format string) bool {
	return format == "github" || format == "junit" || format == "html"
}

// UsesBaselines reports whether a format reads View.Baseline and View.Trend.
func UsesBaselines(format string) bool { return format == "html" }

// Draw writes the view in one of Formats. A panic becomes an error, so that a
// fault in one format cannot cost a paid run its other outputs.
func Draw(w io.Writer, format string, v View) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the %s format broke down: %v", format, cause)
		}
	}()
	if IsPublished(format) {
		v = v.Public()
	}
	return Formats[format](w, v)
}

// JSON writes the decision, which holds the report, or else the report alone.
func JSON(w io.Writer, v View) error {
	if v.JSON != nil {
		return reportfile.WriteJSON(w, v.JSON)
	}
	if v.Decision != nil {
		return reportfile.WriteJSON(w, v.Decision)
	}
	return reportfile.WriteJSON(w, v.Report)
}

// Table writes the view for a terminal or a log.
func Table(w io.Writer, v View) error {
	t := newTerminal(w)
	if v.Decision != nil {
		t.decision(v.Decision)
	} else {
		t.report(v.Report)
		t.goOn(v.CutShort)
	}
	return t.err
}
