package workspace

import (
	"io/fs"
	"os"

	"evalgate/internal/fileset"
)

// maxCheckpointBytes is the most changed content that a checkpoint holds.
const maxCheckpointBytes = 64 << 20

// Checkpoint notes all that is in the copy now. The function that it returns
// undoes what was done since, and fails if a file has changed whose content is not held.
func (c *Copy) Checkpoint() (restore func() error) {
	point := &checkpoint{Copy: &Copy{Dir: c.Dir, born: c.born, sealed: c.sealed}, room: maxCheckpointBytes}
	now, err := statusOf(string(c.Dir))
	if err == nil {
		point.root, err = point.adopt(string(c.Dir), now, c.root)
	}
	if err != nil {
		return func() error { return err }
	}
	tree := point.root.node
	return func() error { return point.Lay(tree) }
}

type checkpoint struct {
	*Copy
	room int64
}

// adopt takes an entry as it is for one that was laid. was is what was laid at its path, or nil.
func (c *checkpoint) adopt(at string, now status, was *laid) (*laid, error) {
	if !now.isDir() && c.untouched(was, now) {
		return new(*was), nil
	}
	l := &laid{node: &Node{Mode: now.permissions(), Time: now.modified}, status: now, attributes: attributes(at)}
	switch {
	case now.isDir():
		return l, c.adoptChildren(at, l, was)
	case now.isLink():
		l.node.Mode = fs.ModeSymlink
		l.node.Link, _ = os.Readlink(at) // what cannot be read cannot be put back
	case now.isRegular() && now.size <= c.room:
		if data, err := fileset.ReadContent(at); err == nil {
			l.node.Content = plainContent{data}
			c.room -= now.size
		}
	}
	return l, nil
}

func (c *checkpoint) adoptChildren(at string, l, was *laid) error {
	entries, err := list(at)
	l.node.Mode |= fs.ModeDir
	l.node.children = make(map[string]*Node, len(entries))
	l.children = make(map[string]*laid, len(entries))
	for _, e := range entries {
		child, err := c.adopt(at+"/"+e.name, e.status, was.child(e.name))
		if err != nil {
			return err
		}
		l.children[e.name] = child
		l.node.children[e.name] = child.node
	}
	return err
}
