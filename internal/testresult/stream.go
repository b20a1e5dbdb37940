package testresult

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"evalgate/internal/text"
)

// These bound the memory that a stream takes, however long it is.
const (
	maxLineBytes    = 256 << 10 // the rest of a longer line is passed over
	maxMessageBytes = 8 << 10
	maxCases        = 2_000_000
)

func clip(message string) string { return text.Clip(message, maxMessageBytes) }

func withoutBOM(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// lines reads a stream line by line.
type lines struct {
	in   *bufio.Reader
	text string // the current line, without its ending
	err  error  // why the lines ended, unless the stream did
}

func newLines(r io.Reader) *lines {
	return &lines{in: bufio.NewReaderSize(withoutBOM(r), maxLineBytes)}
}

// next moves to the next line, given how many tests the earlier ones held.
func (l *lines) next(cases int) bool {
	if cases > maxCases {
		l.err = fmt.Errorf("it holds more than %d tests", maxCases)
		return false
	}
	line, more, err := l.in.ReadLine()
	if err != nil {
		if !errors.Is(err, io.EOF) {
			l.err = err
		}
		return false
	}
	l.text = string(line)
	for more {
		_, more, _ = l.in.ReadLine() // an error ends the line, and comes again on the next call
	}
	return true
}

// An excerpt keeps the start and the end of any amount of text.
type excerpt struct {
	head, tail []byte
	cut        int64
}

func (e *excerpt) add(s string) {
	const half = maxMessageBytes / 2
	n := min(len(s), half-len(e.head))
	e.head = append(e.head, s[:n]...)
	e.tail = append(e.tail, s[n:]...)
	if len(e.tail) > 2*half {
		e.cut += int64(len(e.tail) - half)
		e.tail = append([]byte(nil), e.tail[len(e.tail)-half:]...)
	}
}

func (e *excerpt) String() string {
	if e.cut == 0 {
		return string(e.head) + string(e.tail)
	}
	return strings.ToValidUTF8(string(e.head)+text.CutMark(e.cut)+string(e.tail), "")
}
