package reportfile

import (
	"bytes"
	"encoding/json"
	"io"
)

// WriteJSON writes v indented, but with each sample on one line, so that a
// baseline reads well in a diff.
func WriteJSON(w io.Writer, v any) error {
	var indented bytes.Buffer
	encoder := json.NewEncoder(&indented)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return err
	}
	out := make([]byte, 0, indented.Len())
	var closing []byte // how the last line of the sample being joined begins
	for line := range bytes.Lines(indented.Bytes()) {
		content := bytes.TrimLeft(line, " ")
		switch {
		case closing == nil && bytes.HasPrefix(content, []byte(`"sample_index":`)) && bytes.HasSuffix(out, []byte("{\n")):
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
	_, err := w.Write(bytes.ReplaceAll(out, []byte("##["), []byte(`##\u005b`)))
	return err
}
