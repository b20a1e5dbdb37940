package watchui

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"evalgate/internal/reportfile"
	"evalgate/internal/text"
	"evalgate/internal/watch"
)

// A Watch runs until ctx ends, as watch.Run does. spent says why its budget ended it.
type Watch func(ctx context.Context, commands <-chan watch.Command, emit func(watch.Event)) (spent, err error)

// stream prints each event but those of progress, and ends the watch if it cannot.
func stream(ctx context.Context, run Watch, write func(watch.Event) error) (spent, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var failed error
	spent, err = run(ctx, nil, func(e watch.Event) {
		if e.Kind == watch.Progress || failed != nil {
			return
		}
		if failed = write(e); failed != nil {
			cancel()
		}
	})
	if failed != nil {
		return spent, fmt.Errorf("print the watch: %w", failed)
	}
	return spent, err
}

// JSON runs a watch and prints one event a line.
func JSON(ctx context.Context, w io.Writer, run Watch) (spent, err error) {
	return stream(ctx, run, func(e watch.Event) error {
		var indented, line bytes.Buffer
		if err := reportfile.WriteJSON(&indented, e); err != nil {
			return err
		}
		if err := json.Compact(&line, indented.Bytes()); err != nil {
			return err
		}
		_, err := w.Write(append(line.Bytes(), '\n'))
		return err
	})
}

// Plain runs a watch and prints lines for a log.
func Plain(ctx context.Context, w io.Writer, run Watch) (spent, err error) {
	var l logbook
	return stream(ctx, run, func(e watch.Event) error {
		_, err := io.WriteString(w, l.entry(e))
		return err
	})
}

// A logbook words events, and leaves out what it has just said.
type logbook struct {
	problem string          // the load error that stands
	verdict string          // the last verdict, until something changes
	remarks map[string]bool // the findings and notices of the last verdict
}

func (l *logbook) entry(e watch.Event) string {
	if e.Kind == watch.Broken {
		if e.Error == l.problem {
			return ""
		}
		l.problem, l.verdict = e.Error, ""
		return "error: the suite does not load; still watching\n" + text.Indent(text.Block(e.Error), "  | ")
	}
	switch e.Kind {
	case watch.Changed:
		l.problem, l.verdict = "", ""
		return line("== " + e.Cause)
	case watch.TaskDone:
		return line(taskLine(*e.Task))
	}
	out := l.newRemarks(e.State)
	verdict := line(verdictWord(e.State) + ": " + standing(e.State))
	if out != "" || verdict != l.verdict {
		out += verdict
	}
	l.problem, l.verdict = "", verdict
	return out
}

// newRemarks words the findings and notices that the last verdict did not have.
func (l *logbook) newRemarks(s *watch.State) string {
	var out strings.Builder
	said, remedy, standing := l.remarks, "", 0
	l.remarks = map[string]bool{}
	for _, f := range s.Findings {
		title := findingLine(f)
		if l.remarks[title] = true; said[title] {
			standing++
			continue
		}
		if remedy != "" && remedy != f.Remedy {
			out.WriteString(line("  next: " + remedy))
		}
		out.WriteString(line(title))
		remedy = f.Remedy
	}
	if remedy != "" {
		out.WriteString(line("  next: " + remedy))
	}
	for _, notice := range s.Notices {
		if l.remarks[notice] = true; !said[notice] {
			out.WriteString(line("note: " + notice))
		}
	}
	if standing > 0 && l.verdict == "" {
		out.WriteString(line("and as before: " + text.Count(standing, "finding")))
	}
	return out.String()
}

func taskLine(r watch.Row) string {
	s := fmt.Sprintf("%s: %s %v", r.TaskID, r.Status, r.Current)
	if r.Errors > 0 {
		s += ", " + text.Count(r.Errors, "error")
	}
	if r.Previous != nil && *r.Previous != r.Current {
		s += fmt.Sprintf(", was %v", *r.Previous)
	}
	if r.Baseline != nil {
		s += fmt.Sprintf(", baseline %v", *r.Baseline)
	}
	if r.MeanScore != nil {
		s += "; mean score " + score(r.MeanScore)
	}
	if r.BaselineScore != nil {
		s += ", baseline " + score(r.BaselineScore)
	}
	if r.Failure != nil {
		s += ": " + why(r)
	}
	return s
}

func line(s string) string { return text.Line(s) + "\n" }
