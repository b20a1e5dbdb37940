// Package reportfile reads, validates and writes reports.
package reportfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/cuefile"
	"evalgate/internal/text"
	"evalgate/internal/textfile"
	"evalgate/schema"
)

// MaxBytes is the size limit for a stored report.
const MaxBytes = 512 << 20

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7})`)

// Read reads and validates the report in a file.
func Read(name string) (*schema.Report, error) {
	data, err := textfile.Read(name, MaxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(name, data)
}

// Parse validates a report against the schema and against itself.
// name is for messages.
func Parse(name string, data []byte) (*schema.Report, error) {
	// Decoding takes as long as checking the shapes, so the two run side by side.
	var r schema.Report
	decoded := make(chan error, 1)
	go func() { decoded <- json.Unmarshal(data, &r) }()
	err := checkReportJSON(name, data)
	decodeErr := <-decoded
	if err != nil {
		return nil, err
	}
	if decodeErr == nil {
		migrate(&r)
		decodeErr = checkConsistent(&r)
	}
	if decodeErr != nil {
		return nil, fmt.Errorf("%s: %w", name, decodeErr)
	}
	return &r, nil
}

// checkReportJSON checks a report's syntax, version and shape.
func checkReportJSON(name string, data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return syntaxError(name, data, err)
	}
	if fields["schema_version"] == nil {
		return fmt.Errorf("%s: the file is JSON, but not a report: it has no schema_version", name)
	}
	var version int
	if json.Unmarshal(fields["schema_version"], &version) == nil && version > schema.ReportVersion {
		return fmt.Errorf("%s: schema_version %d is newer than this evalgate reads (%d); upgrade evalgate", name, version,
			schema.ReportVersion)
	}
	return checkShapes(name, fields)
}

func syntaxError(name string, data []byte, err error) error {
	line := func(offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if at := conflictMarker.FindIndex(data); at != nil {
		return fmt.Errorf("%s:%d: the file holds merge-conflict markers", name, line(at[0]))
	}
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	streamErr := json.NewDecoder(bytes.NewReader(data)).Decode(new(json.RawMessage))
	switch {
	case !ok:
		return fmt.Errorf("%s: the file is JSON, but not a report", name)
	case errors.Is(streamErr, io.ErrUnexpectedEOF) || errors.Is(streamErr, io.EOF):
		return fmt.Errorf("%s:%d: the file is truncated", name, line(len(data)))
	}
	return fmt.Errorf("%s:%d: %w", name, line(int(syntax.Offset)), err)
}

// checkShapes validates a report against #Report. CUE would take seconds over
// a large one, and #TaskResult constrains only field names, types and signs,
// so one task of each shape stands for the others.
func checkShapes(name string, fields map[string]json.RawMessage) error {
	var tasks []json.RawMessage
	if json.Unmarshal(fields["tasks"], &tasks) == nil && tasks != nil {
		fields["tasks"] = json.RawMessage("[]")
	}
	top, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	c := &cuefile.Checker{Fallback: schema.Pos{File: name}}
	check := func(data []byte, def, path string) {
		if v, ok := c.EvaluateJSON("", data); ok {
			c.Validate(v, cuefile.Definition(def), path)
		}
	}
	check(top, "#Report", "")
	seen := map[string]bool{}
	for i, task := range tasks {
		if key := shape(task); !seen[key] && len(c.Problems) < 20 {
			seen[key] = true
			check(task, "#TaskResult", fmt.Sprintf("tasks[%d]", i))
		}
	}
	return c.Problems.Err()
}

// shape reduces valid JSON to its keys and the types of its values.
func shape(data []byte) string {
	var b strings.Builder
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			start := i
			for i++; data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			if rest := bytes.TrimLeft(data[i+1:], " \t\r\n"); len(rest) > 0 && rest[0] == ':' {
				b.Write(data[start:i])
			}
			b.WriteByte('"')
		case c == 't' || c == 'f':
			b.WriteByte('b')
		case c >= '0' && c <= '9':
			b.WriteByte('0')
			for i+1 < len(data) && strings.IndexByte("0123456789.eE+-", data[i+1]) >= 0 {
				i++
			}
		case strings.IndexByte("{}[]-n", c) >= 0:
			b.WriteByte(c)
		}
	}
	return b.String()
}

// checkConsistent rejects a report whose counts disagree with its samples,
// as after an edit by hand or a bad merge.
func checkConsistent(r *schema.Report) error {
	if len(r.Tasks) == 0 || r.TotalTasks != len(r.Tasks) {
		return fmt.Errorf("total_tasks is %d, but the report holds %s", r.TotalTasks, text.Count(len(r.Tasks), "task"))
	}
	for i, t := range r.Tasks {
		if i > 0 && r.Tasks[i-1].TaskID >= t.TaskID {
			return fmt.Errorf("task %q is repeated or out of order", t.TaskID)
		}
		passes, judged := schema.Judged(t.Samples)
		errorPassed := slices.ContainsFunc(t.Attempts(), func(s schema.Sample) bool { return s.Error && s.Passed })
		_, judgedErrors := schema.Judged(t.Errored)
		if passes != t.Passes || judged != len(t.Samples) || t.K > judged || t.Errors != len(t.Errored) || judgedErrors > 0 || errorPassed {
			return fmt.Errorf("task %q: k, passes and errors disagree with its samples", t.TaskID)
		}
		if t.Planned < 1 {
			return fmt.Errorf("task %q: planned must be at least 1", t.TaskID)
		}
		var rate *float64
		if judged > 0 {
			rate = new(float64(passes) / float64(judged))
		}
		if err := cmp.Or(checkRate("pass_rate", t.PassRate, rate), checkRate("pass_at_1", t.PassAt1, rate)); err != nil {
			return fmt.Errorf("task %q: %w", t.TaskID, err)
		}
	}
	return checkRate("pass_at_1", r.PassAt1, schema.MeanFigures(r.Tasks).PassAt1)
}

// checkRate allows for a stated rate that was rounded to three decimals.
func checkRate(name string, stated, counted *float64) error {
	switch {
	case stated == nil && counted != nil:
		return fmt.Errorf("%s null disagrees with the samples", name)
	case stated != nil && (counted == nil || math.Abs(*stated-*counted) > 0.001):
		return fmt.Errorf("%s %v disagrees with the samples", name, *stated)
	}
	return nil
}
