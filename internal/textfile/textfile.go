// Package textfile reads text files as users save them, up to a limit on size.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"

	"evalgate/internal/text"
)

// Read returns the text of a file that holds at most limit bytes.
func Read(name string, limit int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it is only read
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, TooLarge(name, limit)
	}
	// A pipe or a device has no size, and may have no end.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
		return nil, err
	} else if n > limit {
		return nil, TooLarge(name, limit)
	}
	return text.Decode(data.Bytes())
}

// TooLarge is the error for a file of more than limit bytes.
func TooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %s; split it", name, humanize.IBytes(uint64(limit)))
}
