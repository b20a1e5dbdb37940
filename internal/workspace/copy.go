package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"evalgate/internal/scratch"
)

// A Copy is a folder that commands may write in, and that is put back as it
// was at the cost of what they changed. It goes by each entry's status, and
// reads a file only where that could hide a change.
type Copy struct {
	Dir Dir

	root  *laid // nil if there is no folder
	born  int64
	clean bool // nothing has been changed since Tidy

	// sealed is the file system's time when the copy was last laid. An entry that is
	// no older could have been changed within the same tick. It stays 0 where writes can go unseen.
	sealed int64
}

// laid is an entry as it was written.
type laid struct {
	node       *Node
	status     status
	attributes string
	children   map[string]*laid
	stirred    bool // its status is no longer that
}

// child returns nil for what was not laid, as for all that is in it.
func (l *laid) child(name string) *laid {
	if l == nil {
		return nil
	}
	return l.children[name]
}

// untouched reports whether an entry's status proves that it is as it was laid.
func (c *Copy) untouched(l *laid, now status) bool {
	return l != nil && l.status == now && now.changed < c.sealed
}

// Born returns the time of the nodes that have none of their own.
func (c *Copy) Born() time.Time { return time.Unix(0, c.born) }

// Stir says that a command may have reached the folder.
func (c *Copy) Stir() { c.clean = false }

// Move gives the folder another path. If it cannot be renamed, it is left behind and made anew.
func (c *Copy) Move(to string) {
	if string(c.Dir) == to {
		return
	}
	if errors.Join(scratch.Remove(to), os.Rename(string(c.Dir), to)) != nil {
		c.Stir()
	}
	c.Dir = Dir(to)
}

// Lay makes the folder hold just what tree does.
func (c *Copy) Lay(tree *Node) (err error) {
	if err := c.Tidy(); err != nil {
		return err
	}
	c.Stir()
	c.born = cmp.Or(c.born, time.Now().Add(-time.Second).Truncate(time.Second).UnixNano())
	if c.root != nil {
		c.root.stirred = true // so that its stamp tells the time
	}
	c.root, err = c.lay(string(c.Dir), c.root, tree)
	if err == nil && (c.sealed != 0 || showsWrites(path.Dir(string(c.Dir)))) {
		c.sealed = c.root.status.changed
	}
	return err
}

// Tidy removes all that is not as it was laid. It follows no link.
func (c *Copy) Tidy() (err error) {
	if c.clean {
		return nil
	}
	c.root, _, err = c.tidyPath(string(c.Dir), c.root)
	c.clean = err == nil
	return err
}

// Mend puts one file or folder of the last Lay back as it was.
// It reports whether anything in it had been added or changed.
func (c *Copy) Mend(name string) (changed bool, err error) {
	if err := c.Dir.MakeParents(name); err != nil {
		return false, err
	}
	parent := c.root
	dir, base := path.Split(name)
	for folder := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		parent = parent.children[folder]
	}
	kept, changed, err := c.tidyPath(c.Dir.path(name), parent.children[base])
	if err == nil {
		kept, err = c.lay(c.Dir.path(name), kept, parent.node.children[base])
	}
	parent.children[base] = kept
	return changed, err
}

func (c *Copy) tidyPath(at string, l *laid) (kept *laid, removed bool, err error) {
	now, err := statusOf(at)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	return c.tidy(at, now, l)
}

// tidy returns what is left at a path of what was laid there, or nil.
func (c *Copy) tidy(at string, now status, l *laid) (kept *laid, removed bool, err error) {
	if !c.untouched(l, now) && !l.holds(at, now) {
		return nil, true, scratch.Remove(at)
	}
	if !now.isDir() {
		return l, false, nil
	}
	l.stirred = l.stirred || now != l.status
	if now.mode != l.status.mode {
		if err := os.Chmod(at, l.node.Mode); err != nil {
			return nil, false, err
		}
	}
	entries, err := list(at)
	children := make(map[string]*laid, len(l.children))
	for _, e := range entries {
		child, gone, failure := c.tidy(at+"/"+e.name, e.status, l.children[e.name])
		if child != nil {
			children[e.name] = child
		}
		l.stirred = l.stirred || child == nil
		removed = removed || gone
		err = cmp.Or(err, failure)
	}
	l.children = children
	return l, removed, err
}

// holds looks closely at whether an entry is as it was laid. A folder may differ in its mode and in what is in it.
func (l *laid) holds(at string, now status) bool {
	switch {
	case l == nil:
		return false
	case now.isDir():
		return l.status.isDir() && now.owner == l.status.owner && attributes(at) == l.attributes
	case now != l.status || attributes(at) != l.attributes:
		return false
	case now.isLink():
		target, _ := os.Readlink(at) // one that cannot be read is made again
		return target == l.node.Link
	case l.node.Content == nil:
		return true
	}
	f, err := os.Open(at)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = l.node.Content.WriteTo(expecting{f})
	return err == nil
}

// expecting fails a write of anything but what its reader gives next.
type expecting struct{ io.Reader }

func (e expecting) Write(p []byte) (int, error) {
	next := make([]byte, len(p))
	if _, err := io.ReadFull(e, next); err != nil || !bytes.Equal(next, p) {
		return 0, errors.New("the content differs")
	}
	return len(p), nil
}

// lay turns what a tidy path holds, which is l, into node. Either may be nil.
func (c *Copy) lay(at string, l *laid, node *Node) (_ *laid, err error) {
	if l != nil && !l.node.serves(node) {
		l, err = nil, scratch.Remove(at)
	}
	if err != nil || node == nil {
		return nil, err
	}
	if l == nil {
		if err := create(at, node); err != nil {
			return nil, err
		}
		l = &laid{attributes: attributes(at), stirred: true}
	}
	l.node = node
	if err := c.layChildren(at, l); err != nil {
		return nil, err
	}
	modified := cmp.Or(node.Time, c.born)
	if l.stirred || l.status.modified != modified {
		err = l.stamp(at, modified)
	}
	return l, err
}

func (c *Copy) layChildren(at string, l *laid) error {
	if l.children == nil && l.node.Mode.IsDir() {
		l.children = make(map[string]*laid, len(l.node.children))
	}
	for name := range l.children {
		if l.node.children[name] != nil {
			continue
		}
		delete(l.children, name)
		l.stirred = true
		if err := scratch.Remove(at + "/" + name); err != nil {
			return err
		}
	}
	for name, node := range l.node.children {
		was := l.children[name]
		now, err := c.lay(at+"/"+name, was, node)
		if err != nil {
			return err
		}
		if now != was {
			l.children[name] = now
			l.stirred = true
		}
	}
	return nil
}

func create(at string, node *Node) error {
	switch {
	case node.Mode.IsDir():
		return errors.Join(os.Mkdir(at, 0o700), os.Chmod(at, node.Mode))
	case node.Link != "":
		return os.Symlink(node.Link, at)
	case node.Content == nil:
		return fmt.Errorf("%s was changed, and there is no copy to put back", at)
	}
	f, err := os.OpenFile(at, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = node.Content.WriteTo(f)
	return errors.Join(err, f.Chmod(node.Mode), f.Close())
}

// stamp gives an entry its time, which build tools go by, and notes its status.
func (l *laid) stamp(at string, modified int64) (err error) {
	times := []unix.Timespec{unix.NsecToTimespec(modified), unix.NsecToTimespec(modified)}
	if err := unix.UtimesNanoAt(unix.AT_FDCWD, at, times, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &fs.PathError{Op: "set the time of", Path: at, Err: err}
	}
	l.status, err = statusOf(at)
	l.stirred = false
	return err
}
