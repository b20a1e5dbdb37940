package records

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
)

// Separators are what may stand between cells, the likeliest first.
const Separators = ",;\t|"

// A CSV reads records of any length from separated text.
type CSV struct {
	separator rune
	trim      bool

	data   []byte // what reader reads
	above  int    // the lines before data
	reader *csv.Reader
}

// NewCSV returns a reader of data. With trim, it drops the spaces after a separator.
func NewCSV(data []byte, separator rune, trim bool) *CSV {
	c := &CSV{separator: separator, trim: trim, data: data}
	c.skip(0)
	return c
}

// skip starts afresh, n bytes into the data.
func (c *CSV) skip(n int64) {
	c.above += lineBreaks(c.data[:n])
	c.data = c.data[n:]
	c.reader = csv.NewReader(bytes.NewReader(c.data))
	c.reader.Comma = c.separator
	c.reader.FieldsPerRecord = -1
	c.reader.TrimLeadingSpace = c.trim
}

// Read returns the next record and the line that it starts on, or io.EOF, or a *csv.ParseError.
func (c *CSV) Read() (cells []string, line int, err error) {
	start := c.reader.InputOffset()
	cells, err = c.reader.Read()
	if err == nil {
		line, _ = c.reader.FieldPos(0)
		return cells, c.above + line, nil
	}
	malformed, ok := errors.AsType[*csv.ParseError](err)
	if !ok {
		return nil, 0, err
	}
	malformed.StartLine += c.above
	malformed.Line += c.above
	// Tab-separated text often has no quoting, so that a cell may open with a quote and go on.
	if errors.Is(err, csv.ErrBareQuote) || c.separator == '\t' {
		cells = c.readLoosely(start)
		if cells != nil {
			return cells, malformed.StartLine, nil
		}
	}
	return nil, malformed.StartLine, err
}

// readLoosely reads the line at start, whose quotes are part of its text. It
// keeps to that line, so that a quote left open cannot swallow the rows below.
func (c *CSV) readLoosely(start int64) []string {
	rest := bytes.TrimLeft(c.data[start:], "\r\n")
	line, after, _ := bytes.Cut(rest, []byte("\n"))
	cells := strings.Split(strings.TrimSuffix(string(line), "\r"), "\t")
	if c.separator != '\t' {
		loose := NewCSV(slices.Concat(line, []byte("\n")), c.separator, c.trim).reader
		loose.LazyQuotes = true
		cells, _ = loose.Read()
		if len(cells) == 0 || strings.HasSuffix(cells[len(cells)-1], "\n") {
			return nil
		}
	}
	c.skip(int64(len(c.data) - len(after)))
	return cells
}

// ReadRow is Read, less the records that are blank or repeat the header.
func (c *CSV) ReadRow(header []string) (cells []string, line int, err error) {
	for {
		cells, line, err = c.Read()
		if err != nil || !Blank(cells) && !slices.Equal(cells, header) {
			return cells, line, err
		}
	}
}

// Blank reports whether no cell holds more than white space.
func Blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
