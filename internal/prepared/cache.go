package prepared

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// MaxBytes is the usual bound of a cache.
const MaxBytes = 8 << 30

const (
	entrySuffix = ".entry"
	maxIdle     = 30 * 24 * time.Hour // after which any file goes
)

// A Cache is a folder of entries, which any number of processes may share.
type Cache struct {
	Dir      string
	MaxBytes int64
}

// UserDir returns the folder of this user's cache, or "" if they have no place for one.
func UserDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "evalgate", "prepare")
}

// A Filler makes two folders, and hands them to keep while they exist.
type Filler func(keep func(Places) error) error

// Get returns the entry for a key. If there is none, one caller at a time runs fill.
func (c Cache) Get(ctx context.Context, key string, fill Filler) (*Entry, error) {
	name := filepath.Join(c.Dir, key+entrySuffix)
	lock := flock.New(filepath.Join(c.Dir, key+".lock"))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	if e, err := openEntry(name); err == nil {
		_ = os.Chtimes(name, time.Time{}, time.Now()) // at worst it is dropped early
		return e, nil
	}
	pending, err := renameio.NewPendingFile(name, renameio.WithTempDir(c.Dir))
	if err != nil {
		return nil, err
	}
	defer pending.Cleanup() //nolint:errcheck // trim removes what is left
	if err := fill(func(from Places) error { return pack(pending, from) }); err != nil {
		return nil, err
	}
	e, err := openEntry(pending.Name())
	if err != nil {
		return nil, err
	}
	e.name = name
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	c.trim(name)
	return e, nil
}

// trim removes the files that were used longest ago, until the rest fit. It spares the newest entry.
func (c Cache) trim(newest string) {
	entries, _ := os.ReadDir(c.Dir) // the next entry trims again
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, f := range files {
		total += f.Size()
		name, idle := filepath.Join(c.Dir, f.Name()), time.Since(f.ModTime())
		inUse := name == newest || filepath.Ext(name) != entrySuffix && idle < 24*time.Hour // being written
		if !inUse && (f.Size() > 0 && total > c.MaxBytes || idle > maxIdle) {
			_ = os.Remove(name) // another run may have done so
		}
	}
}
