// Package fileset holds its own copy of trees of files, so that what a task was
// digested with is exactly what its trials get. Small files are in memory, and the rest are spooled.
package fileset

import (
	"errors"
	"fmt"
	"io"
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
	Data Content
	Exec bool
	Link string
}

// Equal reports whether f and g have the same content and executable bit.
func (f File) Equal(g File) bool {
	return f.Exec == g.Exec && f.Link == g.Link && f.Data.Equal(g.Data)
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
		fmt.Fprintf(w, "%d:%s %t %d:%s %d:", len(p), p, f.Exec, len(f.Link), f.Link, f.Data.Len())
		f.Data.copyTo(w)
		fmt.Fprintln(w)
	}
}

// Clash returns the first path that is both a file and another file's folder in s and others, if any.
func (s Set) Clash(others ...Set) (string, bool) {
	sets := append([]Set{s}, others...)
	folders := map[string]bool{}
	for _, s := range sets {
		for p := range s {
			for end := strings.LastIndexByte(p, '/'); end > 0 && !folders[p[:end]]; {
				folders[p[:end]] = true
				end = strings.LastIndexByte(p[:end], '/')
			}
		}
	}
	var clashes []string
	for folder := range folders {
		if slices.ContainsFunc(sets, func(s Set) bool { _, ok := s[folder]; return ok }) {
			clashes = append(clashes, folder)
		}
	}
	if clashes == nil {
		return "", false
	}
	return slices.Min(clashes), true
}

// IsLog reports whether a file is named as logs are.
func IsLog(name string) bool { return path.Base(name) == "nohup.out" || path.Ext(name) == ".log" }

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
	loader := Loader{Set: Set{}}
	var faults error
	err := Walker{Skip: Litter}.Walk(source, func(e Entry) error {
		if e.IsDir() {
			return nil
		}
		name := path.Join(as, e.Rel)
		err := loader.Add(e, name)
		if errors.Is(err, ErrTooLarge) {
			return fmt.Errorf("%s holds %w; make it smaller", source, err)
		}
		if target := loader.Set[name].Link; target != "" && escapes(e.Rel, target) {
			delete(loader.Set, name)
			err = fmt.Errorf("%s links to %q, outside its folder; copy the file in, or declare it under `shared`",
				e.Path, target)
		}
		faults = errors.Join(faults, err)
		return nil
	})
	if faults != nil {
		err = errors.Join(faults, err)
	}
	return loader.Set, err
}

// ErrTooLarge is the error of a Loader that has reached MaxBytes.
var ErrTooLarge = errors.New("more than the limit of " + humanize.IBytes(MaxBytes))

// A Loader reads entries into a set, up to MaxBytes in all.
type Loader struct {
	Set   Set
	bytes int64
}

// Add reads an entry that is no folder, and gives it the path as.
func (l *Loader) Add(e Entry, as string) error {
	l.bytes += e.Size()
	if l.bytes > MaxBytes {
		return ErrTooLarge
	}
	f, err := e.Load()
	if err == nil {
		l.Set[as] = f
	}
	return err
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

// Relative returns a path as it is written from dir. Both must be absolute, or both from one folder.
func Relative(dir, path string) string {
	name, _ := filepath.Rel(dir, path)
	return name
}

// RelativeAll is Relative for each of some paths.
func RelativeAll(dir string, paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = Relative(dir, path)
	}
	return names
}

// IsEnvironment reports whether a folder holds installed packages.
func IsEnvironment(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "pyvenv.cfg"))
	return err == nil || filepath.Base(dir) == "node_modules"
}
