package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
)

// Lines yields each line that is not blank, trimmed, with its number.
func Lines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(data) {
			number++
			line = bytes.TrimSpace(line)
			if len(line) > 0 && !yield(number, line) {
				return
			}
		}
	}
}

func (t *Table) readJSONLines(data []byte) error {
	for number, line := range Lines(data) {
		var object json.RawMessage
		if err := json.Unmarshal(NullNonFinite(line), &object); err != nil {
			return errorAt(number, "row %d: %v; write one whole object on each line", len(t.Rows)+1, err)
		}
		if err := t.add(number, object); err != nil {
			return err
		}
	}
	return nil
}

// readJSON reads a list of objects, or JSON Lines under the wrong name.
func (t *Table) readJSON(data []byte) error {
	data = NullNonFinite(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, _ := decoder.Token(); first != json.Delim('[') {
		firstLine, rest, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
		if len(rest) > 0 && json.Valid(firstLine) {
			return t.readJSONLines(data)
		}
		return errNoList
	}
	if !json.Valid(data) {
		err := json.Unmarshal(data, new(json.RawMessage))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return errorAt(1+lineBreaks(data[:syntax.Offset]), "%v; it is cut short, or it is not JSON", err)
		}
	}
	line, counted := 1, 0
	for decoder.More() {
		var object json.RawMessage
		if err := decoder.Decode(&object); err != nil {
			return err
		}
		start := int(decoder.InputOffset()) - len(object)
		line += lineBreaks(data[counted:start])
		counted = start
		if err := t.add(line, object); err != nil {
			return err
		}
	}
	return nil
}

var errNoList = errors.New("it is not a list of rows; put the list at the top of the file, with nothing around it")

func lineBreaks(data []byte) int { return bytes.Count(data, []byte("\n")) }

var nonFinite = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// NullNonFinite replaces each bare NaN and Infinity with null.
func NullNonFinite(data []byte) []byte {
	if !bytes.Contains(data, nonFinite[0]) && !bytes.Contains(data, nonFinite[1]) {
		return data
	}
	out, copied, inString := make([]byte, 0, len(data)), 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range nonFinite {
				if bytes.HasPrefix(data[i:], word) {
					out = append(append(out, data[copied:i]...), "null"...)
					copied = i + len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	return append(out, data[copied:]...)
}
