// Package records reads files of rows as people and their programs save them.
// What the columns mean is left to its callers.
package records

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"evalgate/internal/textfile"
)

// ReadText returns a text file with its lines ending in LF or CRLF.
func ReadText(path string, limit int64) ([]byte, error) {
	data, err := textfile.Read(path, limit)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data, nil
}
