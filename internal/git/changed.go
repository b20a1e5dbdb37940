package git

import (
	"context"
	"path/filepath"
)

// Changed returns the absolute paths of the tracked files that differ between a
// commit and the work tree. Dir must be the top of that.
func (r Repo) Changed(ctx context.Context, commit string) ([]string, error) {
	return r.paths(ctx, "diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=untracked", commit, "--")
}

// Untracked returns the absolute paths under Dir that git neither holds nor ignores.
func (r Repo) Untracked(ctx context.Context) ([]string, error) {
	return r.paths(ctx, "ls-files", "-z", "--others", "--exclude-standard")
}

func (r Repo) paths(ctx context.Context, args ...string) (paths []string, err error) {
	out, err := r.run(ctx, args...)
	for _, name := range splitNames(out) {
		paths = append(paths, filepath.Join(r.Dir, name))
	}
	return paths, err
}

// pathSet is paths as a set, which is empty if the command fails.
func (r Repo) pathSet(ctx context.Context, args ...string) map[string]bool {
	paths, _ := r.paths(ctx, args...)
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
