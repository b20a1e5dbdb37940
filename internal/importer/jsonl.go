package importer

import (
	"errors"
	"fmt"

	"evalgate/internal/records"
)

func (b *batch) readJSONL(path string) error {
	data, err := records.ReadText(path, maxFileBytes)
	if err != nil {
		return err
	}
	t := table{batch: b}
	for number, line := range records.Lines(data) {
		r, err := jsonRow(line)
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if err := t.addRow(number, &r); err != nil {
			return err
		}
	}
	return t.finish()
}

func jsonRow(line []byte) (r row, err error) {
	var fields map[string]scalar
	if err := decodeJSON(line, &fields); err != nil {
		return r, fmt.Errorf("want one whole object on each line, or another --input-format: %w", err)
	}
	for name, value := range fields {
		if err := r.set(columnOf(name), name, string(value)); err != nil {
			return r, err
		}
	}
	if !r.usable() {
		return r, errors.New("want the fields " + wantedColumns + ", or another --input-format")
	}
	return r, nil
}
