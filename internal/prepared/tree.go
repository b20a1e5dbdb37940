package prepared

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"evalgate/internal/workspace"
)

// A Layer is one of an entry's folders, and the places that its paths must name. The zero value is empty.
type Layer struct {
	Entry *Entry
	Nodes []Node
	To    Places
}

// Tree returns a folder that holds the layers. Of two nodes at one path, the earlier layer's wins.
func Tree(folder *workspace.Node, layers ...Layer) *workspace.Node {
	for _, layer := range layers {
		for i := range layer.Nodes {
			folder.Add(layer.Nodes[i].Path, layer.node(&layer.Nodes[i]))
		}
	}
	return folder
}

func (l *Layer) node(n *Node) *workspace.Node {
	node := &workspace.Node{Mode: n.Mode}
	if n.Link != "" {
		node.Link = string(l.Entry.From.moveTo(l.To, []byte(n.Link)))
	}
	if n.Mode.IsRegular() {
		node.Content = stored{n, l}
	}
	if !inGoCache(n.Path) {
		node.Time = n.Time
	}
	return node
}

// stored is the content of one of a layer's files, as it must be at the layer's places.
type stored struct {
	*Node
	layer *Layer
}

func (s stored) Same(other workspace.Content) bool {
	o, ok := other.(stored)
	if !ok || s.Sum != o.Sum {
		return false
	}
	return !s.Moves && !o.Moves || s.layer.To == o.layer.To && s.layer.Entry.From == o.layer.Entry.From
}

func (s stored) WriteTo(out io.Writer) (int64, error) {
	if !s.Moves {
		return s.Size, s.extract(out)
	}
	var whole bytes.Buffer
	if err := s.extract(&whole); err != nil {
		return 0, err
	}
	from, to := s.layer.Entry.From, s.layer.To
	moved := from.moveTo(to, whole.Bytes())
	if len(moved) != whole.Len() {
		return 0, fmt.Errorf("%s cannot be moved from %s to %s, a path of another length", s.Path, from.Work, to.Work)
	}
	return bytes.NewReader(moved).WriteTo(out)
}

// extract writes the content as it was packed.
func (s stored) extract(out io.Writer) error {
	const mostAtOnce = 256 << 10
	e, sum := s.layer.Entry, sha256.New()
	buffer := make([]byte, min(s.Size+1, mostAtOnce))
	content := io.NewSectionReader(e.file, s.Offset, s.Size)
	if _, err := io.CopyBuffer(io.MultiWriter(out, sum), content, buffer); err != nil {
		return err
	}
	if !bytes.Equal(sum.Sum(nil), s.Sum[:]) {
		e.damaged.Store(true)
		_ = os.Remove(e.name) // another run may have done so
		return fmt.Errorf("%w, at %s; the next try makes it anew", ErrDamaged, s.Path)
	}
	return nil
}
