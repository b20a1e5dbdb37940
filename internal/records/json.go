package records

import (
	"bytes"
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
