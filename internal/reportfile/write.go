package reportfile

import (
	"bytes"
	"encoding/json"
	"io"

	"evalgate/internal/rawjson"
	"evalgate/schema"
)

// WriteJSON writes v indented, but with each sample on one line.
func WriteJSON(w io.Writer, v any) error { return write(w, v, `"sample_index":`) }

// WriteBaseline writes a report with each task on one line, so that it is short in a pull request.
func WriteBaseline(w io.Writer, r *schema.Report) error { return write(w, r, `"task_id":`) }

// write joins the lines of each object that begins with firstKey.
func write(w io.Writer, v any, firstKey string) error {
	compact, err := rawjson.Marshal(v)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, append(compact, '\n'), "", "  "); err != nil {
		return err
	}
	out := make([]byte, 0, indented.Len())
	var closing []byte // how the last line of the object being joined begins
	for line := range bytes.Lines(indented.Bytes()) {
		content := bytes.TrimLeft(line, " ")
		switch {
		case closing == nil && bytes.HasPrefix(content, []byte(firstKey)) && bytes.HasSuffix(out, []byte("{\n")):
			closing = append(bytes.Repeat([]byte(" "), len(line)-len(content)-2), '}')
			out = append(out[:len(out)-1], content...)
		case closing == nil:
			out = append(out, line...)
		case bytes.HasPrefix(line, closing):
			out, closing = append(out[:len(out)-1], content...), nil
		default:
			out = append(append(out[:len(out)-1], ' '), content...)
		}
	}
	// A CI runner obeys "##[" anywhere in a line, inside a JSON string too.
	_, err = w.Write(bytes.ReplaceAll(out, []byte("##["), []byte(`##\u005b`)))
	return err
}
