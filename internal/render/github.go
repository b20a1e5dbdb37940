package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/schema"
)

// GitHub drops or cuts whatever is past these.
const (
	maxAnnotations     = 10 // of each level, in one step
	maxAnnotationBytes = 4096
	maxTitleBytes      = 255
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub writes the table for the log of a workflow, then its annotations: an
// error for what blocks, a warning for what only looks bad, a notice for a pass.
func GitHub(w io.Writer, v View) error {
	t := newTerminal(w)
	t.err = Table(w, v)
	t.annotations("error", v.problems(), v.Files)
	t.annotations("warning", doubts(v), v.Files)
	if d := v.Decision; d != nil && d.Verdict == gate.Pass {
		t.annotations("notice", []gate.Finding{{Verdict: gate.Pass, Message: headline(d)}}, nil)
	}
	return t.err
}

// doubts returns findings about the tasks that look bad and do not block.
func doubts(v View) (findings []gate.Finding) {
	if v.Decision == nil {
		for i := range v.Report.Tasks {
			if f, ok := shortfall(&v.Report.Tasks[i]); ok {
				findings = append(findings, f)
			}
		}
		return findings
	}
	for _, task := range worstFirst(v.Decision) {
		f := gate.Finding{TaskID: task.TaskID, Message: standing(task)}
		blocks := func(p gate.Finding) bool { return p.TaskID == task.TaskID }
		switch {
		case task.Status == gate.Suspect, task.Status == gate.Regressed && task.Quarantine != "":
			findings = append(findings, f)
		case task.Status == gate.Stale && !slices.ContainsFunc(v.Decision.Findings, blocks):
			f.Code = gate.TaskStale
			findings = append(findings, f)
		}
	}
	return findings
}

func (t *terminal) annotations(level string, findings []gate.Finding, files map[string]schema.Pos) {
	shown := findings
	if len(findings) > maxAnnotations {
		shown = findings[:maxAnnotations-1]
	}
	for _, f := range shown {
		t.raw(annotation(level, f, files[f.TaskID]))
	}
	if more := len(findings) - len(shown); more > 0 {
		t.raw(annotation(level, gate.Finding{Message: fmt.Sprintf("and %d more; the JSON report lists them all", more)}, schema.Pos{}))
	}
}

// annotation returns one workflow command. at may be the zero Pos.
func annotation(level string, f gate.Finding, at schema.Pos) string {
	place := ""
	if at.File != "" {
		place = fmt.Sprintf("file=%s,line=%d,", commandProperty.Replace(text.Line(at.File)), max(at.Line, 1))
	}
	title := strings.TrimSpace("evalgate " + kindOf(f))
	if f.TaskID != "" {
		title += ": " + f.TaskID
	}
	return fmt.Sprintf("::%s %stitle=%s::%s\n", level, place,
		commandProperty.Replace(bounded(title, maxTitleBytes, text.Line)),
		commandData.Replace(bounded(explanation(f), maxAnnotationBytes, text.Block)))
}
