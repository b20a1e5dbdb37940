package control

import (
	"context"
	"slices"

	"evalgate/internal/baseref"
	"evalgate/internal/fileset"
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
	return under(visibleIn(ref, suite)(paths), own)
}

// Edited returns the agent's files that are not as a ref has them, uncommitted ones included, sorted.
func Edited(ctx context.Context, ref *baseref.Ref, suite *schema.Suite, own *schema.Candidate) ([]string, error) {
	listing, err := ref.List(ctx, suite.Root)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(listing.Changed, slices.DeleteFunc(slices.Clone(listing.Untracked), fileset.IsLog))
	slices.Sort(all)
	return Among(all, listing.Top, ref, suite, own), nil
}
