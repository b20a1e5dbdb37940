package harness

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"evalgate/internal/fileset"
	"evalgate/internal/scratch"

	"github.com/gofrs/flock"
)

// ownerFile marks a temporary folder as an engine's. It is made once the folder is locked.
const ownerFile = ".evalgate-engine"

// A tempDir is an engine's folder, locked for as long as its process lives.
type tempDir struct {
	dir  string
	lock *flock.Flock
}

func newTempDir() (t tempDir, err error) {
	if t.dir, err = os.MkdirTemp("", scratch.Prefix); err != nil {
		return t, err
	}
	t.dir = fileset.Resolve(t.dir)
	t.lock = flock.New(t.dir, flock.SetFlag(os.O_RDONLY))
	return t, errors.Join(t.lock.Lock(), os.WriteFile(filepath.Join(t.dir, ownerFile), nil, 0o600))
}

func (t tempDir) remove() error { return errors.Join(scratch.Remove(t.dir), t.lock.Close()) }

// sweep removes the folders of this user's engines that were killed.
func sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, e := range entries {
		if !e.IsDir() || !strings.HasPrefix(e.Name(), scratch.Prefix) {
			continue
		}
		dir := filepath.Join(os.TempDir(), e.Name())
		info, err := os.Lstat(filepath.Join(dir, ownerFile))
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		stale := tempDir{dir, flock.New(dir, flock.SetFlag(os.O_RDONLY))}
		if locked, _ := stale.lock.TryLock(); locked {
			_ = stale.remove() // the next run tries again
		}
	}
}
