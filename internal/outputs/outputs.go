// Package outputs remembers the files that evalgate wrote its results to. They
// can quote answers, so its callers keep them from trials and out of digests.
package outputs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"evalgate/internal/fileset"

	"github.com/google/renameio/v2"
)

const (
	// headBytes is how much of a file tells it from a later one of the user's at its path.
	headBytes = 32

	// longestRun is how long a file that was announced may take to appear.
	longestRun = 7 * 24 * time.Hour
)

// A Ledger lists the outputs of one suite. Each has a note of its own, so that
// commands that run at the same time need no lock.
type Ledger struct {
	State string // the suite's state folder: absolute, links resolved
}

type note struct {
	Path string    `json:"path"` // relative to State, so that a checkout can be moved
	Head []byte    `json:"head"` // how the file begins; empty until it is written
	Due  time.Time `json:"due"`  // until when it may be absent
}

func (l Ledger) dir() string { return filepath.Join(l.State, "outputs") }

// Announce lists a file that is about to be written.
func (l Ledger) Announce(name string) error {
	return l.write(fileset.Resolve(name), note{Due: time.Now().Add(longestRun)})
}

// Settle notes what a file holds now that it is written, and forgets the files that are gone.
func (l Ledger) Settle(name string) error {
	path := fileset.Resolve(name)
	head, _ := readHead(path) // one that is absent is forgotten below
	err := l.write(path, note{Head: head})
	_, stale := l.read()
	for _, file := range stale {
		_ = os.Remove(file) // another command may have been quicker
	}
	return err
}

// Paths returns the absolute paths of the outputs. Some may not exist yet.
func (l Ledger) Paths() []string {
	paths, _ := l.read()
	return paths
}

func (l Ledger) write(path string, n note) (err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil // a pipe or a device keeps nothing
	}
	n.Path, err = filepath.Rel(l.State, path)
	if err != nil {
		return err
	}
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(l.dir(), 0o755); err != nil {
		return err
	}
	file := filepath.Join(l.dir(), fmt.Sprintf("%x.json", sha256.Sum256([]byte(n.Path))))
	return renameio.WriteFile(file, data, 0o644, renameio.WithTempDir(l.dir()))
}

// read returns the outputs, and the notes of those that are gone or replaced.
func (l Ledger) read() (paths, stale []string) {
	entries, _ := os.ReadDir(l.dir())
	for _, entry := range entries {
		file := filepath.Join(l.dir(), entry.Name())
		data, _ := os.ReadFile(file)
		var n note
		if filepath.Ext(file) != ".json" || json.Unmarshal(data, &n) != nil {
			continue // it is being written
		}
		path := filepath.Join(l.State, n.Path)
		head, err := readHead(path)
		if err == nil && bytes.HasPrefix(head, n.Head) || time.Now().Before(n.Due) {
			paths = append(paths, path)
		} else {
			stale = append(stale, file)
		}
	}
	return paths, stale
}

func readHead(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, os.ErrNotExist)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, headBytes))
}

// Redirected returns the path of the file that a stream is redirected to; "" if it is no file.
func Redirected(stream io.Writer) string {
	f, ok := stream.(*os.File)
	if !ok {
		return ""
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return pathOf(f)
}
