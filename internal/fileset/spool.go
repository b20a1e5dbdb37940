package fileset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// A spool is a temporary file that holds contents end to end. It has no name, so nothing else
// can open or change it, and no crash leaves it behind. The garbage collector closes it, and
// so frees its space, once no Content refers to it.

const (
	tinyBytes     = 512       // a content this small is never worth spooling
	smallBytes    = 1 << 20   // one this small stays in memory while the allowance lasts
	heldAllowance = 16 << 20  // for the life of the process
	spoolBytes    = 16 << 20  // contents share a spool up to this size; a larger one has its own
	collectBytes  = 128 << 20 // how much is spooled between garbage collections, at most
)

var (
	held         atomic.Int64 // the bytes that have been set against heldAllowance
	spooledInAll atomic.Int64
)

// Keep returns the next size bytes of r as a content, which is spooled unless it is small.
func Keep(r io.Reader, size int64) (Content, error) {
	buffer := buffers.Get().(*chunk)
	defer buffers.Put(buffer)
	if size <= tinyBytes || size <= smallBytes && held.Add(size) <= heldAllowance {
		var text strings.Builder
		text.Grow(int(size))
		err := copyExactly(&text, r, size, buffer)
		return Text(text.String()), err
	}
	spool, offset, err := reserve(size)
	if err == nil {
		err = copyExactly(io.NewOffsetWriter(spool, offset), r, size, buffer)
	}
	if err != nil {
		return Content{}, fmt.Errorf("copying it to the temporary folder, which TMPDIR sets: %w", err)
	}
	return Content{spooled: io.NewSectionReader(spool, offset, size)}, nil
}

func copyExactly(w io.Writer, r io.Reader, size int64, buffer *chunk) error {
	n, err := io.CopyBuffer(w, io.LimitReader(r, size), buffer[:])
	if err == nil && n < size {
		return io.ErrUnexpectedEOF
	}
	return err
}

// ReadContent returns what a regular file holds now, whatever is done to it afterwards.
func ReadContent(name string) (Content, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // which spares Go four calls of fcntl
	if err != nil {
		return Content{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Content{}, err
	}
	c, err := Keep(file, info.Size())
	more, _ := file.Read(make([]byte, 1))
	if errors.Is(err, io.ErrUnexpectedEOF) || err == nil && more > 0 {
		return Content{}, fmt.Errorf("%s changed while it was read; try again", name)
	}
	if err != nil {
		return Content{}, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

// filling is the shared spool that still has room.
var filling struct {
	sync.Mutex
	spool *os.File
	size  int64
}

// reserve returns a stretch of a spool, for the caller to write.
func reserve(size int64) (spool *os.File, offset int64, err error) {
	// The collector knows nothing of the disk, and could leave gigabytes of dead spools for minutes.
	if total := spooledInAll.Add(size); total/collectBytes > (total-size)/collectBytes {
		runtime.GC()
	}
	if size > spoolBytes/2 {
		spool, err := newSpool()
		return spool, 0, err
	}
	filling.Lock()
	defer filling.Unlock()
	if filling.spool == nil || filling.size+size > spoolBytes {
		spool, err := newSpool()
		if err != nil {
			return nil, 0, err
		}
		filling.spool, filling.size = spool, 0
	}
	offset = filling.size
	filling.size += size
	return filling.spool, offset, nil
}

func newSpool() (*os.File, error) {
	spool, err := os.CreateTemp("", "evalgate-spool")
	if err != nil {
		return nil, err
	}
	return spool, os.Remove(spool.Name())
}
