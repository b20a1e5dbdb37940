// Package fileset holds trees of files in memory, so that what a task was
// digested with is exactly what its trials get.
package fileset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// MaxBytes is the most that Read loads from one folder.
const MaxBytes = 256 << 20

// A File is a regular file or, when Link is set, a symbolic link.
type File struct {
	Data []byte
	Exec bool
	Link string
}

// Equal reports whether f and g have the same content and executable bit.
func (f File) Equal(g File) bool {
	return f.Exec == g.Exec && f.Link == g.Link && bytes.Equal(f.Data, g.Data)
}

// A Set maps slash-separated relative paths to files. Folders are implied.
type Set map[string]File

// Paths returns the paths in sorted order.
func (s Set) Paths() []string { return slices.Sorted(maps.Keys(s)) }

// With returns a new set: s with other laid over it.
func (s Set) With(other Set) Set {
	merged := make(Set, len(s)+len(other))
	maps.Copy(merged, s)
	maps.Copy(merged, other)
	return merged
}

// Hash writes an unambiguous encoding of the set to w. Stored digests depend
// on this encoding, so it must never change.
func (s Set) Hash(w io.Writer) {
	for _, p := range s.Paths() {
		f := s[p]
		fmt.Fprintf(w, "%d:%s %t %d:%s %d:%s\n", len(p), p, f.Exec, len(f.Link), f.Link, len(f.Data), f.Data)
	}
}

// Clash returns a path that is both a file and another file's folder, if any.
func (s Set) Clash() (string, bool) {
	for _, p := range s.Paths() {
		for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
			if _, ok := s[dir]; ok {
				return dir, true
			}
		}
	}
	return "", false
}

// IsLitter reports whether a file or folder of this name is something editors,
// operating systems and interpreters leave behind.
func IsLitter(name string) bool {
	switch name {
	case "__pycache__", ".DS_Store", "Thumbs.db", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".ipynb_checkpoints":
		return true
	}
	ext := path.Ext(name)
	return ext == ".swp" || ext == ".swo" || ext == ".swx" ||
		strings.HasSuffix(name, "~") ||
		strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._") ||
		strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#")
}

// Read loads the file or folder at source, less its litter, into a set in
// which source has the path as ("." for the top). Links must stay inside source.
func Read(source, as string) (Set, error) {
	r := reader{set: Set{}, top: source, as: as}
	info, err := os.Stat(source)
	if err != nil {
		return nil, err
	}
	return r.set, r.read(".", info.Mode().Type())
}

type reader struct {
	set     Set
	top, as string
	bytes   int64
}

func (r *reader) read(rel string, kind fs.FileMode) error {
	name := filepath.Join(r.top, rel)
	switch {
	case kind.IsDir():
		entries, err := os.ReadDir(name)
		for _, e := range entries {
			if !IsLitter(e.Name()) {
				err = errors.Join(err, r.read(path.Join(rel, e.Name()), e.Type()))
			}
			if r.bytes > MaxBytes {
				break
			}
		}
		return err
	case kind&fs.ModeSymlink != 0:
		target, err := os.Readlink(name)
		if err == nil && escapes(rel, target) {
			return fmt.Errorf("%s links to %q, outside its folder; copy the file in, or declare it under `shared`", name, target)
		}
		r.set[path.Join(r.as, rel)] = File{Link: target}
		return err
	case kind.IsRegular():
		return r.readFile(name, path.Join(r.as, rel))
	}
	return fmt.Errorf("%s is not a regular file, a folder or a link; remove it", name)
}

// escapes reports whether a link at rel could lead out of the folder. A ".."
// after a name counts, since that name may itself be a link.
func escapes(rel, target string) bool {
	rest := strings.TrimPrefix(target, "./")
	for strings.HasPrefix(rest, "../") {
		rest = rest[len("../"):]
	}
	climbsLate := rest != ".." && slices.Contains(strings.Split(rest, "/"), "..")
	return climbsLate || path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(rel), target))
}

func (r *reader) readFile(name, as string) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if r.bytes += info.Size(); r.bytes > MaxBytes {
		return fmt.Errorf("%s holds more than the limit of %s; make it smaller", r.top, humanize.IBytes(MaxBytes))
	}
	data, err := os.ReadFile(name)
	r.set[as] = File{Data: data, Exec: info.Mode()&0o100 != 0}
	return err
}

// Within reports whether path is dir or lies under it. Both must be clean.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}
