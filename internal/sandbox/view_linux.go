package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"evalgate/internal/fileset"
	"evalgate/internal/scratch"
)

// maxScratchBytes caps a private /tmp or /dev/shm, which is held in memory.
const maxScratchBytes = 2 << 30

// A view is the file system as a supervisor with a mount namespace sees it:
// read-only but for its cell, with a /tmp, /dev/shm, /dev/pts and /proc of its
// own. A nil view is the host's.
type view struct {
	cell     string
	private  []string // the folders that are emptied after each command
	carriers []string // mounts in them, which carry what was granted under the host's

	annex   string // "" if the cell has none
	covered bool   // whether the annex is hidden

	before map[string]fs.FileMode // what the cell held when it was locked, by name
}

func newView(s setup) (*view, error) {
	s.Dir = cmp.Or(append(resolve(s.Dir), s.Dir)...)
	v := &view{cell: s.Dir, private: fileset.Outermost(resolve("/tmp", "/dev/shm"))}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, err
	}
	// The cell is cloned while it can still be written, and the rest once it cannot.
	cell, err := unix.OpenTree(unix.AT_FDCWD, s.Dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err == nil {
		err = readOnly("/", unix.AT_RECURSIVE)
	}
	if err != nil {
		return nil, err
	}
	trees := map[string]int{s.Dir: cell}
	if annex, err := unix.OpenTree(unix.AT_FDCWD, Annex(s.Dir), unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC); err == nil {
		v.annex = Annex(s.Dir)
		trees[v.annex] = annex
	}
	for _, g := range s.Confine.Grants {
		if _, cloned := trees[g.Path]; !cloned && !g.ListOnly && fileset.WithinAny(g.Path, v.private) {
			if trees[g.Path], err = unix.OpenTree(unix.AT_FDCWD, g.Path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE); err != nil {
				delete(trees, g.Path) // it has gone since it was granted
			}
		}
	}
	links := map[string]string{} // read while the host's folders can be seen
	for _, link := range s.Confine.Links {
		dir, target := resolve(filepath.Dir(link)), resolve(link)
		if dir != nil && target != nil {
			links[filepath.Join(dir[0], filepath.Base(link))] = target[0]
		}
	}
	size := fmt.Sprintf("mode=1777,size=%d", min(cmp.Or(s.DiskBytes, maxScratchBytes)+1<<20, maxScratchBytes))
	for _, dir := range v.private {
		if err := unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, size); err != nil {
			return nil, err
		}
	}
	return v, errors.Join(v.attach(trees), v.pave(s.Confine.Root, links), v.seal(), mountKernelFolders(), mask(s.Confine))
}

func readOnly(path string, flags uint) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// attach mounts each cloned tree at its path.
func (v *view) attach(trees map[string]int) error {
	for _, path := range slices.Sorted(maps.Keys(trees)) {
		var stat unix.Stat_t
		if err := unix.Fstat(trees[path], &stat); err != nil {
			return err
		}
		if err := v.makeMountPoint(path, stat.Mode&unix.S_IFMT == unix.S_IFDIR); err != nil {
			return err
		}
		if err := errors.Join(unix.MoveMount(trees[path], "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH), unix.Close(trees[path])); err != nil {
			return err
		}
	}
	return nil
}

// pave restores what a private folder has covered of the way to the trees: root, and links by their targets.
func (v *view) pave(root string, links map[string]string) error {
	if err := v.makeFolder(root); err != nil {
		return err
	}
	for link, target := range links {
		dir := filepath.Dir(link)
		// One that lay directly in a private folder would be a command's to replace.
		if !fileset.WithinAny(dir, v.private) || slices.Contains(v.private, dir) || exists(link) {
			continue
		}
		if err := v.makeFolder(dir); err != nil {
			return err
		}
		if err := os.Symlink(target, link); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// seal makes the carriers read-only.
func (v *view) seal() error {
	for _, carrier := range v.carriers {
		if carrier != v.cell {
			if err := readOnly(carrier, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeMountPoint makes path if a private folder has covered it.
func (v *view) makeMountPoint(path string, dir bool) error {
	if !fileset.WithinAny(path, v.private) || exists(path) {
		return nil
	}
	parent := filepath.Dir(path)
	if slices.Contains(v.private, parent) {
		v.carriers = append(v.carriers, path)
	} else if err := v.makeFolder(parent); err != nil {
		return err
	}
	if dir {
		return os.Mkdir(path, 0o755)
	}
	return os.WriteFile(path, nil, 0o644)
}

// makeFolder makes dir if a private folder has covered it. It is put on a mount
// of its own, so that no command can leave anything in it.
func (v *view) makeFolder(dir string) error {
	i := slices.IndexFunc(v.private, func(p string) bool { return fileset.Within(dir, p) })
	if i < 0 || exists(dir) {
		return nil
	}
	first, _, _ := strings.Cut(dir[len(v.private[i])+1:], "/")
	if carrier := v.private[i] + "/" + first; !slices.Contains(v.carriers, carrier) {
		v.carriers = append(v.carriers, carrier)
		if err := os.Mkdir(carrier, 0o755); err != nil {
			return err
		}
		if err := unix.Mount("tmpfs", carrier, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
			return err
		}
	}
	return os.MkdirAll(dir, 0o755)
}

func mountKernelFolders() error {
	return errors.Join(
		unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""),
		unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666"),
	)
}

// mask covers the private folders whose names could be listed, and root's secrets.
func mask(c *confinement) (err error) {
	var masked []string
	for _, g := range c.Grants {
		for _, path := range c.Private {
			if info, statErr := os.Stat(path); g.ListOnly && fileset.Within(path, g.Path) && statErr == nil && info.IsDir() {
				masked = append(masked, path)
			}
		}
	}
	if os.Geteuid() == 0 {
		masked = append(masked, resolve(rootSecrets...)...)
	}
	for _, path := range fileset.Outermost(masked) {
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			err = errors.Join(err, unix.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "mode=0"))
		} else {
			err = errors.Join(err, unix.Mount(os.DevNull, path, "", unix.MS_BIND, ""))
		}
	}
	return err
}

// lock keeps a command from writing beside its folders, in a cell under the private /tmp.
func (v *view) lock() error {
	if v == nil {
		return nil
	}
	entries, err := os.ReadDir(v.cell)
	v.before = make(map[string]fs.FileMode, len(entries))
	for _, e := range entries {
		v.before[e.Name()] = e.Type()
	}
	return errors.Join(err, os.Chmod(v.cell, 0o500))
}

// unlock undoes lock. A command owns its cell and can unlock it too, so what it
// put there is removed: above all, a link in the place of its workspace.
func (v *view) unlock() error {
	before := v.before
	if v.before = nil; before == nil {
		return nil
	}
	if err := os.Chmod(v.cell, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(v.cell)
	for _, e := range entries {
		if kind, known := before[e.Name()]; !known || kind != e.Type() {
			err = errors.Join(err, scratch.Remove(v.cell+"/"+e.Name()))
		}
	}
	return err
}

// reset unlocks the cell, and empties the private folders.
func (v *view) reset() error {
	if v == nil {
		return nil
	}
	err := v.unlock()
	for _, dir := range v.private {
		err = errors.Join(err, unix.Chmod(dir, 0o1777), scratch.Empty(dir, v.carriers))
	}
	return err
}

// scratch lists what commands have put in the private folders.
func (v *view) scratch() (paths []string) {
	if v == nil {
		return nil
	}
	for _, dir := range v.private {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if path := dir + "/" + e.Name(); !slices.Contains(v.carriers, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// isScratch reports whether a path is in a private folder, and was not carried in from the host's.
func (v *view) isScratch(path string) bool {
	return v != nil && fileset.WithinAny(path, v.private) && !fileset.WithinAny(path, v.carriers)
}

// showAnnex uncovers or covers the annex. Landlock alone would not close one that lies under a private folder.
func (v *view) showAnnex(show bool) (err error) {
	switch {
	case v == nil || v.annex == "" || v.covered != show:
		return nil
	case show:
		err = unix.Unmount(v.annex, unix.MNT_DETACH)
	default:
		err = unix.Mount("tmpfs", v.annex, "tmpfs", unix.MS_RDONLY, "mode=0")
	}
	if err == nil {
		v.covered = !show
	}
	return err
}
