package workspace

import (
	"io"
	"io/fs"
	"strings"
	"syscall"

	"evalgate/internal/fileset"
)

// umask is read at the start, since reading it changes it for a moment.
var umask = func() fs.FileMode {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return fs.FileMode(mask)
}()

// Permissions returns those that a starting file or folder is given.
func Permissions(exec bool) fs.FileMode {
	if exec {
		return 0o755 &^ umask
	}
	return 0o644 &^ umask
}

// A Node is a file, a link or a folder with all that is in it, for a Copy to hold.
type Node struct {
	Mode    fs.FileMode
	Time    int64 // of its last change, in nanoseconds; 0 for just before the copy was first laid
	Link    string
	Content Content // of a regular file; nil if it has not been kept

	children map[string]*Node
}

// Content is what a file holds.
type Content interface {
	io.WriterTo
	// Same reports whether other surely writes the same bytes.
	Same(other Content) bool
}

type plainContent struct{ fileset.Content }

func (c plainContent) Same(other Content) bool {
	plain, ok := other.(plainContent)
	return ok && c.Equal(plain.Content)
}

// Folder returns an empty folder.
func Folder(permissions fs.FileMode) *Node { return &Node{Mode: fs.ModeDir | permissions} }

// With adds files to a folder, and returns it.
func (n *Node) With(files fileset.Set) *Node {
	for name, f := range files {
		if f.Link != "" {
			n.Add(name, &Node{Mode: fs.ModeSymlink, Link: f.Link})
		} else {
			n.Add(name, &Node{Mode: Permissions(f.Exec), Content: plainContent{f.Data}})
		}
	}
	return n
}

// Add puts a node at a path under n, with any folders that it needs. What is in the way stays, and wins.
func (n *Node) Add(name string, node *Node) {
	if !n.Mode.IsDir() {
		return
	}
	if n.children == nil {
		n.children = map[string]*Node{}
	}
	first, rest, nested := strings.Cut(name, "/")
	switch {
	case n.children[first] != nil:
	case nested:
		n.children[first] = Folder(Permissions(true))
	default:
		n.children[first] = node
	}
	if nested {
		n.children[first].Add(rest, node)
	}
}

// serves reports whether what was laid for n can stand for other, but for its time and what is in it.
func (n *Node) serves(other *Node) bool {
	switch {
	case n == other:
		return true
	case other == nil || n.Mode != other.Mode || n.Link != other.Link:
		return false
	}
	return !n.Mode.IsRegular() || n.Content != nil && n.Content.Same(other.Content)
}
