package prepared

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"evalgate/internal/scratch"
)

// A Layer is one of an entry's folders, and the places that its paths must name.
type Layer struct {
	Entry *Entry
	Nodes []Node
	To    Places
}

// A Copy is a folder that commands may write in, and that is put back as it was
// at the cost of what they changed. It goes by each file's inode and time of
// last status change, which no command can set. It must be used only while none lives.
type Copy struct {
	Dir  string
	laid map[string]laid
}

// laid is a file as it was written.
type laid struct {
	node *Node
	signature
}

type signature struct {
	inode    uint64
	size     int64
	changed  int64
	modified int64
}

func signatureOf(stat *unix.Stat_t) signature {
	return signature{stat.Ino, stat.Size, stat.Ctim.Nano(), stat.Mtim.Nano()}
}

// wanted is a node that the copy must hold.
type wanted struct {
	*Node
	layer   *Layer
	present bool
}

func (w *wanted) target() string {
	return string(w.layer.Entry.From.moveTo(w.layer.To, []byte(w.Link)))
}

// A restorer is one call of Restore.
type restorer struct {
	*Copy
	want       map[string]*wanted
	trustTimes bool
	buffer     []byte
	newest     int64 // the last change that it made to a file
	changed    bool  // it found something that a command had done
}

// Restore makes each of tops, which is "." or a path in a real folder, hold just
// what the layers do. Of two nodes at one path, the earlier layer's wins. It
// returns the tops in which something had been added or changed, and follows no link.
func (c *Copy) Restore(tops []string, layers ...Layer) (changed []string, err error) {
	if c.laid == nil {
		c.laid = map[string]laid{}
	}
	r := restorer{Copy: c, trustTimes: keepsTimes(path.Dir(c.Dir)), buffer: make([]byte, 256<<10)}
	order := r.plan(tops, layers)
	for _, top := range tops {
		r.changed = false
		if err := r.prune(top); err != nil {
			return nil, err
		}
		if r.changed {
			changed = append(changed, top)
		}
	}
	for _, w := range order {
		if w.present {
			continue
		}
		if err := r.create(w); err != nil {
			return nil, err
		}
	}
	return changed, r.settle()
}

// keepsTimes reports whether every write under dir shows in a file's times. On tmpfs, one through a mapping does not.
func keepsTimes(dir string) bool {
	const tmpfs = 0x01021994
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && stat.Type != tmpfs
}

// plan fills in want, and returns its nodes with each folder before what it holds.
func (r *restorer) plan(tops []string, layers []Layer) (order []*wanted) {
	r.want = map[string]*wanted{}
	isTop := map[string]bool{}
	for _, top := range tops {
		isTop[top] = true
	}
	root := Layer{Nodes: []Node{{Path: ".", Mode: fs.ModeDir | 0o755}}}
	for _, layer := range slices.Concat([]Layer{root}, layers) {
		for i := range layer.Nodes {
			n := &layer.Nodes[i]
			parent := r.want[path.Dir(n.Path)]
			if r.want[n.Path] == nil && (isTop[n.Path] || parent != nil && parent.Mode.IsDir()) {
				r.want[n.Path] = &wanted{Node: n, layer: &layer}
				order = append(order, r.want[n.Path])
			}
		}
	}
	return order
}

// prune removes all at and under name that is not as it should be.
func (r *restorer) prune(name string) error {
	at, w := path.Join(r.Dir, name), r.want[name]
	var stat unix.Stat_t
	if err := unix.Lstat(at, &stat); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case w == nil:
	case kind == unix.S_IFDIR && w.Mode.IsDir():
		w.present = true
		return r.pruneFolder(name, fs.FileMode(stat.Mode&0o7777) != w.Mode.Perm())
	case kind == unix.S_IFLNK && w.Link != "":
		target, _ := os.Readlink(at) // one that cannot be read is made again
		w.present = target == w.target()
	case kind == unix.S_IFREG && r.laid[name].signature == signatureOf(&stat):
		return r.keep(w)
	}
	if w != nil && w.present {
		return nil
	}
	r.changed = true
	return scratch.Remove(at)
}

func (r *restorer) pruneFolder(name string, modeDiffers bool) error {
	at := path.Join(r.Dir, name)
	if modeDiffers {
		if err := os.Chmod(at, r.want[name].Mode); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(at)
	for _, e := range entries {
		if err == nil {
			err = r.prune(path.Join(name, e.Name()))
		}
	}
	return err
}

// keep lets a file that no command has touched serve again, even for another entry that has the same.
func (r *restorer) keep(w *wanted) error {
	was := r.laid[w.Path].node
	alike := was.Sum == w.Sum && was.Mode == w.Mode && !was.Moves && !w.Moves
	if !r.trustTimes || was != w.Node && !alike {
		return os.Remove(path.Join(r.Dir, w.Path))
	}
	w.present = true
	if was == w.Node {
		return nil
	}
	return r.stamp(w)
}

func (r *restorer) create(w *wanted) error {
	at := path.Join(r.Dir, w.Path)
	switch {
	case w.Mode.IsDir():
		return errors.Join(os.Mkdir(at, w.Mode.Perm()), os.Chmod(at, w.Mode))
	case w.Link != "":
		return os.Symlink(w.target(), at)
	}
	f, err := os.OpenFile(at, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = errors.Join(w.layer.Entry.extract(f, w.Node, w.layer.To, r.buffer), f.Chmod(w.Mode), f.Close())
	if err != nil {
		return err
	}
	return r.stamp(w)
}

// stamp gives a file its time, which build tools go by, and notes how it then looks.
func (r *restorer) stamp(w *wanted) error {
	at, modified := path.Join(r.Dir, w.Path), time.Unix(0, w.Time)
	if inGoCache(w.Path) {
		modified = time.Now()
	}
	var stat unix.Stat_t
	if err := errors.Join(os.Chtimes(at, time.Time{}, modified), unix.Lstat(at, &stat)); err != nil {
		return err
	}
	r.laid[w.Path] = laid{w.Node, signatureOf(&stat)}
	r.newest = stat.Ctim.Nano()
	return nil
}

// settle waits for the file system's clock to tick, so that any later change to a file shows.
func (r *restorer) settle() error {
	for r.newest != 0 {
		var stat unix.Stat_t
		if err := errors.Join(os.Chtimes(r.Dir, time.Time{}, time.Now()), unix.Lstat(r.Dir, &stat)); err != nil {
			return err
		}
		if stat.Ctim.Nano() != r.newest {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}
