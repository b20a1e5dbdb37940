package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"evalgate/internal/textfile"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 20

// readLines returns a text file with its lines ending in LF or CRLF.
func readLines(path string) ([]byte, error) {
	data, err := textfile.Read(path, maxFileBytes)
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

func (b *batch) readCSV(path string) error {
	data, err := readLines(path)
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
		record, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return t.finish()
		case err != nil:
			return err
		case blank(record) || slices.Equal(record, header):
			continue
		}
		line, _ := reader.FieldPos(0)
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
	if len(record) > len(header) && !blank(record[len(header):]) {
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

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// findHeader returns the header, and a reader that stands just past it.
func findHeader(data []byte) (*csv.Reader, []string) {
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(bytes.NewReader(data))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		for range maxTitleRows + 1 {
			record, _ := reader.Read() // a title need not be valid CSV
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
