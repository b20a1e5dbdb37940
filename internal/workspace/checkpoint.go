package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"evalgate/internal/fileset"
	"evalgate/internal/scratch"
)

// maxCheckpointBytes is the most content that a checkpoint holds.
const maxCheckpointBytes = 64 << 20

// A Checkpoint is a workspace as it was at some moment.
type Checkpoint struct {
	dir     Dir
	walker  fileset.Walker
	names   []string // folders before what they hold
	entries map[string]checked
	err     error // why it is not whole
}

type checked struct {
	fs.FileInfo
	file *fileset.File // nil for a folder, and for content that is not held
}

// Checkpoint notes all that is in the workspace, but for the paths in skip.
func (d Dir) Checkpoint(skip map[string]bool) *Checkpoint {
	c := &Checkpoint{dir: d, entries: map[string]checked{}}
	c.walker.Skip = func(e fileset.Entry) bool { return skip[e.Rel] }
	room := int64(maxCheckpointBytes)
	c.err = c.walker.Walk(string(d), func(e fileset.Entry) error {
		entry := checked{FileInfo: e.FileInfo}
		if (e.Mode().IsRegular() || e.IsLink()) && e.Size() <= room {
			if file, err := e.Load(); err == nil {
				entry.file = &file
				room -= e.Size()
			}
		}
		c.names = append(c.names, e.Rel)
		c.entries[e.Rel] = entry
		return nil
	})
	return c
}

// Restore undoes what was done since. It fails if a file has changed whose content is not held.
func (c *Checkpoint) Restore() error {
	if c.err != nil {
		return c.err
	}
	var stray []string
	intact := map[string]bool{}
	err := c.walker.Walk(string(c.dir), func(e fileset.Entry) error {
		intact[e.Rel] = c.holds(e)
		if !intact[e.Rel] {
			stray = append(stray, e.Rel)
		}
		return nil
	})
	for _, name := range stray {
		err = errors.Join(err, scratch.Remove(c.dir.path(name)))
	}
	for _, name := range c.names {
		if err == nil && !intact[name] {
			err = c.putBack(name)
		}
	}
	return err
}

// holds reports whether an entry is as it was.
func (c *Checkpoint) holds(e fileset.Entry) bool {
	was, known := c.entries[e.Rel]
	switch {
	case !known:
		return false
	case e.IsDir():
		return was.IsDir()
	case e.Mode() != was.Mode() || e.Size() != was.Size() || !e.ModTime().Equal(was.ModTime()):
		return false
	case was.file == nil:
		return true
	}
	now, err := e.Load()
	return err == nil && now.Data.Equal(was.file.Data) && now.Link == was.file.Link
}

func (c *Checkpoint) putBack(name string) error {
	was, at := c.entries[name], c.dir.path(name)
	if was.IsDir() {
		return os.Mkdir(at, was.Mode().Perm()|0o700)
	}
	if was.file == nil {
		return fmt.Errorf("%s was changed, and there is no copy to put back", name)
	}
	err := c.dir.Put(fileset.Set{name: *was.file})
	if err != nil || was.file.Link != "" {
		return err
	}
	return errors.Join(os.Chmod(at, was.Mode().Perm()), os.Chtimes(at, time.Time{}, was.ModTime()))
}
