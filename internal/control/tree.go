package control

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/baseref"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/privacy"
	"evalgate/schema"
)

// A tree is how the work tree stands to the ref. Its paths are absolute, and
// leave out litter and all that no trial may see.
type tree struct {
	suite *schema.Suite
	ref   string
	top   string

	held      []string // the ref's files
	changed   []string // tracked files that are not as the ref has them
	untracked []string
	ignored   []string // a folder stands for all that is in it
}

func readTree(ctx context.Context, ref *baseref.Ref, suite *schema.Suite) (*tree, error) {
	listing, err := ref.List(ctx, suite.Root)
	if err != nil {
		return nil, err
	}
	t := &tree{suite: suite, ref: ref.Name, top: listing.Top}
	for _, name := range listing.Held {
		t.held = append(t.held, filepath.Join(t.top, name))
	}
	visible := visibleIn(ref, suite)
	ignored := slices.Sorted(maps.Keys(git.Repo{Dir: t.top}.Ignored(ctx)))
	t.held, t.changed = visible(t.held), visible(listing.Changed)
	t.untracked = slices.DeleteFunc(visible(listing.Untracked), fileset.IsLog)
	t.ignored = slices.DeleteFunc(visible(ignored), fileset.IsLog)
	return t, nil
}

// visibleIn returns a filter that drops litter, and what is private to either version of the suite.
func visibleIn(ref *baseref.Ref, suite *schema.Suite) func(paths []string) []string {
	private := map[string]bool{}
	for _, path := range slices.Concat(privacy.Paths(suite), privacy.OtherTrees(suite)) {
		private[path] = true
	}
	for _, source := range ref.Suite.Sources {
		private[suite.Path(fileset.Relative(ref.Suite.Root, source))] = true
	}
	unseen := func(path string) bool {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if private[path] || fileset.IsLitter(filepath.Base(path)) {
				return true
			}
		}
		return false
	}
	return func(paths []string) []string { return slices.DeleteFunc(slices.Clone(paths), unseen) }
}

// paths returns where the suite's names lead, with links resolved.
func (t *tree) paths(names []string) (paths []string) {
	for _, name := range names {
		path, err := filepath.EvalSymlinks(t.suite.Path(name))
		if err != nil {
			path = t.suite.Path(name) // the change removed it
		}
		paths = append(paths, path)
	}
	return paths
}

// name returns a path as a message shows it.
func (t *tree) name(path string) string {
	return fmt.Sprintf("%q", fileset.Relative(t.suite.Root, path))
}

func (t *tree) holds(path string) bool {
	return slices.ContainsFunc(t.held, func(file string) bool { return fileset.Within(file, path) })
}

// differs reports whether the change touches a candidate's files, or what git holds of all else that it reads.
func (t *tree) differs(files, read []string) bool {
	own := t.paths(files)
	return len(under(t.untracked, own))+len(under(t.changed, slices.Concat(own, t.paths(read)))) > 0
}

// direct reports whether a name would lead to the copy in a stage, and not back to the work tree.
func (t *tree) direct(name string) bool {
	return t.paths([]string{name})[0] == filepath.Join(t.suite.Root, name)
}

// checkFiles says why git cannot tell what a candidate's files were at the ref.
// all are the files of both sides, and old those of the ref's.
func (t *tree) checkFiles(all, old []string) error {
	for _, name := range old {
		switch {
		case !t.direct(name):
			return fmt.Errorf("%q in the candidate's files is not a relative path through no link", name)
		case !t.holds(t.suite.Path(name)):
			return fmt.Errorf("git does not hold %q, of the candidate's files, at %s", name, t.ref)
		}
	}
	for _, path := range under(t.ignored, t.paths(all)) {
		if !fileset.IsEnvironment(path) && !strings.HasPrefix(filepath.Base(path), ".env") {
			return fmt.Errorf("git ignores %s among the candidate's files, and it may be built from the change", t.name(path))
		}
	}
	return nil
}

// copyable returns the part of something readable that is to come from the ref, or "".
func (t *tree) copyable(name string) (string, error) {
	path := t.paths([]string{name})[0]
	if fileset.Within(t.top, path) {
		path = t.top
	}
	switch {
	case t.direct(name) && t.holds(path):
		return path, nil
	case !t.direct(name) && len(under(t.changed, []string{path})) > 0:
		return "", fmt.Errorf("%q under read has changed, and is not a relative path through no link", name)
	}
	return "", nil
}
