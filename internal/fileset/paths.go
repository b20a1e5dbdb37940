package fileset

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is dir or lies under it. Both must be clean.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// WithinAny reports whether path is Within any of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// Outermost sorts paths, and drops each that lies under another.
func Outermost(paths []string) []string {
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(a+"/", b+"/") })
	var kept []string
	for _, path := range paths {
		if len(kept) == 0 || !Within(path, kept[len(kept)-1]) {
			kept = append(kept, path)
		}
	}
	return kept
}

// Resolve returns the absolute path of a file that need not exist, with links resolved.
func Resolve(name string) string {
	path, _ := filepath.Abs(name) // with no working directory there would be no suite
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// Exists reports whether anything is at a path, if only a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
