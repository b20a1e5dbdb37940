// Package prepared keeps what a prepare command left, and describes it for
// trials to copy. It runs nothing.
package prepared

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// maxMovedBytes is the size over which a file is copied as it is, whatever paths it holds.
const maxMovedBytes = 64 << 20

// Places are the two folders of a command. Those of a copy must be as long as
// those of the original, so that one can replace the other even in a binary file.
type Places struct{ Work, Home string }

func (p Places) foundIn(data []byte) bool {
	return bytes.Contains(data, []byte(p.Work)) || bytes.Contains(data, []byte(p.Home))
}

func (p Places) moveTo(to Places, data []byte) []byte {
	data = bytes.ReplaceAll(data, []byte(p.Work), []byte(to.Work))
	return bytes.ReplaceAll(data, []byte(p.Home), []byte(to.Home))
}

// A Node is a file, a folder or a link.
type Node struct {
	Path         string
	Mode         fs.FileMode
	Time         int64 // of its last change, in nanoseconds
	Link         string
	Offset, Size int64
	Sum          [sha256.Size]byte
	Moves        bool // it holds one of the Places
}

// An Index lists an entry's two folders, each folder before what it holds.
type Index struct {
	From       Places
	Made       time.Time
	Work, Home []Node
}

// An Entry is one file: the contents of all nodes, the Index, and the offset
// of that. It stays whole while it is open, even if the cache drops it.
type Entry struct {
	Index
	file *os.File
	name string // in the cache

	damaged atomic.Bool
}

// ErrDamaged means that an entry does not hold what was put in it. It has been removed from the cache.
var ErrDamaged = errors.New("the cached output of prepare is damaged")

// Damaged reports whether a copy has met ErrDamaged.
func (e *Entry) Damaged() bool { return e.damaged.Load() }

// Close releases the entry.
func (e *Entry) Close() error { return e.file.Close() }

// inGoCache reports whether a file is in Go's build cache. That checks its files
// against their names, and drops those that look old.
func inGoCache(name string) bool { return strings.Contains(name, "/go-build/") }

// A packer writes an entry.
type packer struct {
	out    *bufio.Writer
	from   Places
	offset int64
}

func pack(to io.Writer, from Places) error {
	p := packer{out: bufio.NewWriterSize(to, 1<<20), from: from}
	work, workErr := p.folder(from.Work)
	home, homeErr := p.folder(from.Home)
	index := Index{From: from, Made: time.Now(), Work: work, Home: home}
	return errors.Join(
		workErr, homeErr, gob.NewEncoder(p.out).Encode(index), binary.Write(p.out, binary.BigEndian, p.offset),
		p.out.Flush(),
	)
}

// folder packs all under top but for sockets, pipes and devices. It follows no link.
func (p *packer) folder(top string) (nodes []Node, err error) {
	err = filepath.WalkDir(top, func(name string, e fs.DirEntry, err error) error {
		if err != nil || name == top {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		n := Node{Path: name[len(top)+1:], Mode: info.Mode() & (fs.ModeType | fs.ModePerm)}
		switch e.Type() {
		case fs.ModeDir:
			n.Mode |= 0o700
			err = os.Chmod(name, n.Mode)
		case fs.ModeSymlink:
			n.Link, err = os.Readlink(name)
		case 0:
			n.Mode |= 0o400
			n.Time, n.Size = info.ModTime().UnixNano(), info.Size()
			err = errors.Join(os.Chmod(name, n.Mode), p.content(name, &n))
		default:
			return nil
		}
		nodes = append(nodes, n)
		return err
	})
	return nodes, err
}

func (p *packer) content(name string, n *Node) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	sinks := []io.Writer{p.out, sum}
	var whole bytes.Buffer
	if n.Size <= maxMovedBytes && !inGoCache(n.Path) {
		sinks = append(sinks, &whole)
	}
	_, err = io.CopyN(io.MultiWriter(sinks...), f, n.Size)
	n.Offset, n.Moves = p.offset, p.from.foundIn(whole.Bytes())
	sum.Sum(n.Sum[:0])
	p.offset += n.Size
	return err
}

func openEntry(name string) (*Entry, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	e := &Entry{file: f, name: name}
	if err := e.readIndex(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return e, nil
}

func (e *Entry) readIndex() error {
	var offset int64
	if _, err := e.file.Seek(-int64(binary.Size(offset)), io.SeekEnd); err != nil {
		return err
	}
	if err := binary.Read(e.file, binary.BigEndian, &offset); err != nil {
		return err
	}
	if _, err := e.file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	if err := gob.NewDecoder(e.file).Decode(&e.Index); err != nil {
		return err
	}
	if !isTree(e.Work) || !isTree(e.Home) {
		return ErrDamaged
	}
	return nil
}

// isTree reports whether each node is a new name in a folder that comes before it.
func isTree(nodes []Node) bool {
	isDir := map[string]bool{".": true}
	for _, n := range nodes {
		_, taken := isDir[n.Path]
		if taken || !filepath.IsLocal(n.Path) || filepath.Clean(n.Path) != n.Path || !isDir[filepath.Dir(n.Path)] {
			return false
		}
		isDir[n.Path] = n.Mode.IsDir()
	}
	return true
}
