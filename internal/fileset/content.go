package fileset

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Content is the bytes of a file, in memory or in a spool. It never changes, and the zero value is empty.
// Values that are == hold the same bytes; Equal compares any two.
//
// String and Bytes load it whole, while the other methods take little memory whatever its size.
// Those that return no error panic if the disk cannot give back what was spooled.
type Content struct {
	text    string
	spooled *io.SectionReader // nil if text is the content; only ever read at an offset
}

// Text returns a content that is held in memory.
func Text(s string) Content { return Content{text: s} }

// Bytes returns a copy of b that is held in memory.
func Bytes(b []byte) Content { return Text(string(b)) }

// Len returns the size in bytes.
func (c Content) Len() int {
	if c.spooled == nil {
		return len(c.text)
	}
	return int(c.spooled.Size())
}

// String returns the whole content.
func (c Content) String() string { return c.Head(c.Len()) }

// Bytes returns a copy of the whole content.
func (c Content) Bytes() []byte {
	data := make([]byte, c.Len())
	c.fill(data, 0)
	return data
}

// Head returns the first n bytes, or all if there are fewer.
func (c Content) Head(n int) string {
	n = min(n, c.Len())
	if c.spooled == nil {
		return c.text[:n]
	}
	var head strings.Builder
	head.Grow(n)
	Content{spooled: io.NewSectionReader(c.spooled, 0, int64(n))}.copyTo(&head)
	return head.String()
}

// MaxSourceBytes is the most of a file that is read as source code. What is larger is data.
const MaxSourceBytes = 8 << 20

// Source returns as much of the content as is worth searching for code.
func (c Content) Source() string { return c.Head(MaxSourceBytes) }

// Reader returns a reader of the content from its start.
func (c Content) Reader() io.Reader {
	if c.spooled == nil {
		return strings.NewReader(c.text)
	}
	return io.NewSectionReader(c.spooled, 0, c.spooled.Size())
}

// Lines yields the lines of the content as text, each with its newline.
// A byte order mark says how it is encoded, and is left out.
func (c Content) Lines() iter.Seq[string] {
	return func(yield func(string) bool) {
		lines := bufio.NewReader(transform.NewReader(c.Reader(), unicode.BOMOverride(transform.Nop)))
		for {
			line, err := lines.ReadString('\n')
			if !errors.Is(err, io.EOF) {
				mustRead(err)
			}
			if line == "" || !yield(line) {
				return
			}
		}
	}
}

// WriteTo writes the content to w.
func (c Content) WriteTo(w io.Writer) (int64, error) {
	buffer := buffers.Get().(*chunk)
	defer buffers.Put(buffer)
	var written int64
	for written < int64(c.Len()) {
		part := buffer[:min(chunkBytes, c.Len()-int(written))]
		if err := c.readAt(part, int(written)); err != nil {
			return written, err
		}
		n, err := w.Write(part)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// WriteFile is os.WriteFile for a content.
func (c Content) WriteFile(name string, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = c.WriteTo(file)
	return errors.Join(err, file.Close())
}

// Equal reports whether c and d hold the same bytes.
func (c Content) Equal(d Content) bool {
	if c.Len() != d.Len() {
		return false
	}
	if c == d || c.spooled == nil && d.spooled == nil {
		return c == d
	}
	same, err := c.equalsRest(d.Reader())
	mustRead(err)
	return same
}

// EqualsFile reports whether the named file holds the same bytes.
func (c Content) EqualsFile(name string) (bool, error) {
	file, err := os.Open(name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return c.equalsRest(file)
}

// equalsRest reports whether all that r has yet to give is the content.
func (c Content) equalsRest(r io.Reader) (bool, error) {
	buffer := buffers.Get().(*chunk)
	defer buffers.Put(buffer)
	ours, theirs := buffer[:chunkBytes/2], buffer[chunkBytes/2:]
	for at := 0; ; {
		n, err := r.Read(theirs)
		if at+n > c.Len() {
			return false, nil
		}
		if err := c.readAt(ours[:n], at); err != nil || !bytes.Equal(ours[:n], theirs[:n]) {
			return false, err
		}
		at += n
		if errors.Is(err, io.EOF) {
			return at == c.Len(), nil
		}
		if err != nil {
			return false, err
		}
	}
}

// Contains reports whether part is within the content.
func (c Content) Contains(part string) bool {
	if c.spooled == nil {
		return strings.Contains(c.text, part)
	}
	sought := []byte(part)
	buffer := buffers.Get().(*chunk)
	defer buffers.Put(buffer)
	window := slices.Grow(buffer[:0], 2*len(part))
	window = window[:cap(window)]
	step := len(window) - len(part) // so that each window overlaps the next
	for at := 0; at < c.Len(); at += step {
		window = window[:min(len(window), c.Len()-at)]
		c.fill(window, at)
		if bytes.Contains(window, sought) {
			return true
		}
	}
	return false
}

// Sum returns the content's SHA-256.
func (c Content) Sum() [sha256.Size]byte {
	hash := sha256.New()
	c.copyTo(hash)
	return [sha256.Size]byte(hash.Sum(nil))
}

// copyTo writes the content to w, which must take all.
func (c Content) copyTo(w io.Writer) {
	_, err := c.WriteTo(w)
	mustRead(err)
}

// readAt fills p from an offset. The content must reach that far.
func (c Content) readAt(p []byte, at int) error {
	if c.spooled == nil || len(p) == 0 {
		copy(p, c.text[min(at, len(c.text)):])
		return nil
	}
	_, err := c.spooled.ReadAt(p, int64(at))
	return err
}

func (c Content) fill(p []byte, at int) { mustRead(c.readAt(p, at)) }

// mustRead stops the program when a spool has failed: no verdict could be trusted after that.
func mustRead(err error) {
	if err != nil {
		panic("the temporary folder's disk has lost a task's file: " + err.Error())
	}
}

const chunkBytes = 128 << 10

type chunk [chunkBytes]byte

var buffers = sync.Pool{New: func() any { return new(chunk) }}
