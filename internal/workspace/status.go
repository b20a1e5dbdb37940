package workspace

import (
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"evalgate/internal/once"

	"golang.org/x/sys/unix"
)

// A status is what the file system says of an entry. It follows no link.
type status struct {
	inode, links      uint64
	size              int64
	modified, changed int64 // no command can set the second
	mode              uint32
	owner             [2]uint32
}

//nolint:unconvert // the types differ by platform
func statusAt(folder int, name string) (status, error) {
	var s unix.Stat_t
	if err := unix.Fstatat(folder, name, &s, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return status{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	return status{
		inode: s.Ino, links: uint64(s.Nlink), size: s.Size, modified: s.Mtim.Nano(), changed: s.Ctim.Nano(),
		mode: uint32(s.Mode), owner: [2]uint32{s.Uid, s.Gid},
	}, nil
}

func statusOf(path string) (status, error) { return statusAt(unix.AT_FDCWD, path) }

func (s status) isDir() bool     { return s.mode&unix.S_IFMT == unix.S_IFDIR }
func (s status) isLink() bool    { return s.mode&unix.S_IFMT == unix.S_IFLNK }
func (s status) isRegular() bool { return s.mode&unix.S_IFMT == unix.S_IFREG }

func (s status) permissions() fs.FileMode { return fs.FileMode(s.mode).Perm() }

// unlock lets the owner read a file, or use a folder.
func (s status) unlock(path string) error {
	needed := fs.FileMode(0o400)
	if s.isDir() {
		needed = 0o700
	}
	if s.permissions()&needed == needed || !s.isDir() && !s.isRegular() {
		return nil
	}
	return os.Chmod(path, s.permissions()|needed)
}

type entry struct {
	name string
	status
}

var listBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// list returns a folder's entries, in no order. It takes half the time of os.ReadDir and os.Lstat,
// which is most of what a trial on many files costs.
func list(dir string) ([]entry, error) {
	folder, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	defer unix.Close(folder)
	buffer := listBuffers.Get().(*[16 << 10]byte)
	defer listBuffers.Put(buffer)
	var names []string
	for {
		n, err := unix.ReadDirent(folder, buffer[:])
		if err != nil {
			return nil, &fs.PathError{Op: "list", Path: dir, Err: err}
		}
		if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	entries := make([]entry, len(names))
	for i, name := range names {
		entries[i].name = name
		entries[i].status, err = statusAt(folder, name)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// attributes returns an entry's extended attributes, access lists included, as one text.
func attributes(path string) string {
	read := func(get func([]byte) (int, error)) string {
		size, _ := get(nil) // some file systems have none
		if size <= 0 {
			return ""
		}
		data := make([]byte, size)
		_, _ = get(data) // nothing is changing it
		return string(data)
	}
	names := read(func(to []byte) (int, error) { return unix.Llistxattr(path, to) })
	all := names
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		all += read(func(to []byte) (int, error) { return unix.Lgetxattr(path, name, to) })
	}
	return all
}

// timed holds, by device, what showsWrites has found.
var timed once.Map[uint64, bool]

// showsWrites reports whether every write to a file in dir changes its status.
// One through a mapping does not on some file systems, such as tmpfs.
func showsWrites(dir string) bool {
	var s unix.Stat_t
	if unix.Stat(dir, &s) != nil {
		return false
	}
	return timed.Get(uint64(s.Dev), func() bool { return showsMappedWrite(dir) }) //nolint:unconvert // but on macOS
}

func showsMappedWrite(dir string) bool {
	f, err := os.CreateTemp(dir, "timed")
	if err != nil {
		return false
	}
	defer os.Remove(f.Name())
	defer f.Close()
	old := time.Unix(1e9, 0)
	if _, err := f.WriteString("a"); err != nil || os.Chtimes(f.Name(), old, old) != nil {
		return false
	}
	mapped, err := unix.Mmap(int(f.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	if mapped[0] == 'a' { // a page that is read first is the one whose write goes unseen
		mapped[0] = 'b'
	}
	_ = unix.Munmap(mapped)
	now, err := statusOf(f.Name())
	return err == nil && now.modified > old.UnixNano()
}
