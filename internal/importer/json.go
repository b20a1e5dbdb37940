package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"evalgate/internal/records"
	"evalgate/internal/textfile"
)

func readJSON(path string, into any) error {
	data, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return err
	}
	return decodeJSON(data, into)
}

// decodeJSON decodes JSON as Python writes it.
func decodeJSON(data []byte, into any) error {
	data = records.NullNonFinite(data)
	err := json.Unmarshal(data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := min(int(syntax.Offset), len(data))
		if line := 1 + bytes.Count(data[:at], []byte("\n")); line > 1 {
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return fmt.Errorf("%w; it is cut short, or it is not JSON", err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("unexpected %s at field %q; check --input-format", wrong.Value, wrong.Field)
	}
	return err
}

// A scalar is a JSON value as text: a string without its quotes, null as "", and any other as written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// oneOrMany is a JSON list, or a single value in place of one.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return json.Unmarshal(data, &(*l)[0])
}
