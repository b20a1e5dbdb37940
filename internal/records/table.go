package records

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/rawjson"
)

// The size limits of a table's file. YAML is parsed whole, at many times its size.
const (
	maxTableBytes = 256 << 20
	maxYAMLBytes  = 64 << 20
)

// A Table is the rows of one file.
type Table struct {
	Header []string // of separated text; "" for a column that has no name
	Rows   []Row

	maxRows int
}

// A Row is a JSON object, whatever the file's format.
type Row struct {
	Line int
	JSON []byte
}

// An Error is a mistake at one line of a file.
type Error struct {
	Line    int
	Column  int // a cell's number, from 1
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func errorAt(line int, format string, args ...any) *Error {
	return &Error{line, 1, fmt.Sprintf(format, args...)}
}

// ReadTable reads a file of at most maxRows rows, in the format that its extension names.
func ReadTable(path string, maxRows int) (*Table, error) {
	t := &Table{maxRows: maxRows}
	var read func([]byte) error
	limit := int64(maxTableBytes)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".txt":
		read = func(data []byte) error { return t.readSeparated(data, Separators) }
	case ".tsv":
		read = func(data []byte) error { return t.readSeparated(data, "\t") }
	case ".jsonl", ".ndjson":
		read = t.readJSONLines
	case ".json":
		read = t.readJSON
	case ".yaml", ".yml":
		read, limit = t.readYAML, maxYAMLBytes
	default:
		return nil, errors.New("want a name that ends in .csv, .tsv, .jsonl, .json or .yaml; save it as one of those")
	}
	data, err := ReadText(path, limit)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) > 0 {
		err = read(data)
	}
	if err == nil && len(t.Rows) == 0 {
		err = errors.New("it has no rows; add one")
	}
	return t, err
}

func (t *Table) add(line int, object []byte) error {
	if len(t.Rows) == t.maxRows {
		return fmt.Errorf("it has more rows than the limit of %d; keep a sample, or split the suite", t.maxRows)
	}
	if !bytes.HasPrefix(object, []byte("{")) {
		return errorAt(line, "row %d has no named fields; write each row as an object", len(t.Rows)+1)
	}
	t.Rows = append(t.Rows, Row{line, object})
	return nil
}

// separatorLine is how a file tells a spreadsheet its separator.
var separatorLine = regexp.MustCompile(`^sep=([,;\t|])\r?\n`)

func (t *Table) readSeparated(data []byte, separators string) error {
	if match := separatorLine.FindSubmatch(data); match != nil {
		separators = string(match[1])
		data = data[len(match[0])-1:]
	}
	separator := likeliest(data, separators)
	// Spaces after a separator are layout if the header has them, and otherwise part of a cell.
	header, _, _ := NewCSV(data, separator, false).ReadRow(nil)
	spaced := len(header) != 1 && !slices.ContainsFunc(header[min(1, len(header)):], func(name string) bool {
		return !strings.HasPrefix(name, " ")
	})
	reader := NewCSV(data, separator, spaced && separator != '\t')
	header, line, err := reader.ReadRow(nil)
	if err == nil {
		err = t.setHeader(line, header)
	}
	for err == nil {
		var cells []string
		cells, line, err = reader.ReadRow(header)
		if err == nil {
			err = t.addCells(line, cells)
		}
	}
	if _, malformed := errors.AsType[*csv.ParseError](err); malformed {
		return errorAt(line, `row %d has a quote that is left open, or text after its closing quote; `+
			`write a quote inside a quoted cell as ""`, len(t.Rows)+1)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// likeliest returns the separator that splits the header, and most of the first rows likewise.
func likeliest(data []byte, separators string) rune {
	const sampled = 20
	best, bestScore := rune(separators[0]), []int{0, 0}
	for _, separator := range separators {
		reader := NewCSV(data, separator, separator != '\t')
		header, _, err := reader.ReadRow(nil)
		if err != nil || len(header) < 2 {
			continue
		}
		alike := 0
		for range sampled {
			cells, _, _ := reader.ReadRow(header)
			if len(cells) == len(header) {
				alike++
			}
		}
		score := []int{alike, len(header)}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = separator, score
		}
	}
	return best
}

func (t *Table) setHeader(line int, names []string) error {
	numbers := map[string]int{}
	for i, name := range names {
		name = strings.TrimSpace(name)
		if name != "" && numbers[name] > 0 {
			return &Error{line, i + 1, fmt.Sprintf("columns %d and %d are both named %q; rename one", numbers[name], i+1, name)}
		}
		numbers[name] = i + 1
		t.Header = append(t.Header, name)
	}
	return nil
}

// addCells takes the cells that a short row lacks as empty, as a spreadsheet does.
func (t *Table) addCells(line int, cells []string) error {
	width := len(t.Header)
	if len(cells) > width && !Blank(cells[width:]) {
		return &Error{line, width + 1, fmt.Sprintf("row %d has %d cells and the header %d; "+
			"quote a cell that holds the separator", len(t.Rows)+1, len(cells), width)}
	}
	var members [][]byte
	for i, name := range t.Header {
		cell := ""
		if i < len(cells) {
			cell = cells[i]
		}
		if name != "" {
			members = append(members, rawjson.Member(name, rawjson.Quote(cell)))
		}
	}
	return t.add(line, rawjson.Object(members))
}
