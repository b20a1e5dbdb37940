package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"evalgate/internal/fileset"
)

// Copy makes dir a repository of its own that holds the work tree around Dir as
// it is now: a copy of each file that git does not ignore, and a link to each
// that it does. edit may change the copy, given the place of Dir in it, before all is staged.
func (r Repo) Copy(ctx context.Context, dir string, edit func(place string) error) error {
	top, err := r.Top(ctx)
	if err != nil {
		return err
	}
	whole := Repo{Dir: top}
	if _, err := whole.run(ctx, "clone", "--quiet", "--shared", "--no-checkout", ".", dir); err != nil {
		return err
	}
	listed, err := whole.run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range splitNames(listed) {
		if err := copyEntry(filepath.Join(top, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	place := dir + r.Dir[len(top):]
	if err := edit(place); err != nil {
		return err
	}
	if _, err := (Repo{Dir: dir}).run(ctx, "add", "--all"); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(whole.Ignored(ctx))) {
		to := dir + path[len(top):]
		if fileset.Exists(to) {
			continue // its folder is linked already
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Symlink(path, to)); err != nil {
			return err
		}
	}
	return nil
}

// copyEntry copies a file or a link. A folder is a submodule, and is linked to.
func copyEntry(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return nil //nolint:nilerr // it is tracked, but has been deleted
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		target, _ := os.Readlink(from)
		return os.Symlink(cmp.Or(target, from), to)
	}
	data, err := fileset.ReadContent(from)
	if err != nil {
		return err
	}
	return data.WriteFile(to, info.Mode().Perm())
}
