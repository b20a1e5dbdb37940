package control

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"evalgate/internal/baseref"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/schema"
)

// Among returns those of some absolute paths that are part of the agent, as a ref has it or as other is.
// top is the folder of the repository, all of which counts if the agent runs in no sandbox.
func Among(paths []string, top string, ref *baseref.Ref, suite *schema.Suite, other *schema.Candidate) []string {
	was := ref.Candidate
	names := slices.Concat(was.Files, was.Read, other.Files, other.Read, ref.Suite.Read, suite.Read)
	own := (&tree{suite: suite}).paths(names)
	if suite.Sandbox == schema.NoSandbox {
		own = []string{top}
	}
	return under(visibleIn(ref, suite)(slices.Clone(paths)), own)
}

// Edited returns the agent's files that are not as a ref has them, uncommitted ones included, sorted.
func Edited(ctx context.Context, ref *baseref.Ref, suite *schema.Suite, own *schema.Candidate) ([]string, error) {
	top, err := git.Repo{Dir: suite.Root}.Top(ctx)
	if err != nil {
		return nil, err
	}
	changed, err := git.Repo{Dir: top}.Changed(ctx, ref.Commit)
	untracked, unlisted := git.Repo{Dir: top}.Untracked(ctx)
	all := slices.Concat(changed, slices.DeleteFunc(untracked, fileset.IsLog))
	slices.Sort(all)
	return Among(all, top, ref, suite, own), errors.Join(err, unlisted)
}

// Names returns absolute paths as they are written from the suite's folder.
func Names(suite *schema.Suite, paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i], _ = filepath.Rel(suite.Root, path) // both are absolute
	}
	return names
}
