package importer

import (
	"errors"
	"fmt"
	"io"

	"evalgate/internal/records"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 20

func (b *batch) readCSV(path string) error {
	data, err := records.ReadText(path, maxFileBytes)
	if err != nil {
		return err
	}
	reader, header := findHeader(data)
	if reader == nil {
		return errors.New("no header names the columns " + wantedColumns + ", separated by commas, semicolons, tabs or bars")
	}
	columns := make([]column, len(header))
	for i, name := range header {
		columns[i] = columnOf(name)
	}
	t := table{batch: b}
	for {
		record, line, err := reader.ReadRow(header)
		switch {
		case errors.Is(err, io.EOF):
			return t.finish()
		case err != nil:
			return err
		}
		r, err := csvRow(header, columns, record)
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		if err := t.addRow(line, &r); err != nil {
			return err
		}
	}
}

func csvRow(header []string, columns []column, record []string) (r row, err error) {
	if len(record) > len(header) && !records.Blank(record[len(header):]) {
		return r, fmt.Errorf("it has %d cells and the header %d; quote a cell that holds the separator", len(record), len(header))
	}
	for i, c := range columns {
		value := ""
		if i < len(record) {
			value = record[i]
		} else if c == passedColumn || c == passesColumn || c == trialsColumn || c == scoreColumn {
			return r, fmt.Errorf("it ends before the column %q; complete it or, if it is a note, remove it", header[i])
		}
		if err := r.set(c, header[i], value); err != nil {
			return r, err
		}
	}
	return r, nil
}

// findHeader returns the header, and a reader that stands just past it.
func findHeader(data []byte) (*records.CSV, []string) {
	for _, separator := range records.Separators {
		reader := records.NewCSV(data, separator, separator != '\t')
		for range maxTitleRows + 1 {
			record, _, _ := reader.Read() // a title need not be valid CSV
			var r row
			for _, name := range record {
				r.has[columnOf(name)] = true
			}
			if r.usable() && (r.counted() || r.has[passedColumn] || r.has[scoreColumn]) {
				return reader, record
			}
		}
	}
	return nil, nil
}
