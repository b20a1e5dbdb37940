package baseref

import (
	"context"
	"errors"
	"slices"

	"evalgate/internal/git"
)

// A Listing is how the work tree stands to a commit. Its callers share it, and must not change it.
type Listing struct {
	Top       string   // the work tree's folder
	Held      []string // the commit's files, sorted, by their paths from Top
	Changed   []string // the absolute paths of tracked files that are not as the commit has them
	Untracked []string // those of files that git neither holds nor ignores

	commit string
}

// List returns the ref's listing, which it asks git for only once. dir is any folder of the work tree.
func (r *Ref) List(ctx context.Context, dir string) (*Listing, error) {
	if r.listing != nil && r.listing.commit == r.Commit {
		return r.listing, nil
	}
	top, err := git.Repo{Dir: dir}.Top(ctx)
	if err != nil {
		return nil, err
	}
	listing, err := readListing(ctx, git.Repo{Dir: top}, r.Commit)
	if err == nil {
		r.listing = listing
	}
	return listing, err
}

func readListing(ctx context.Context, top git.Repo, commit string) (*Listing, error) {
	held, heldErr := top.Files(ctx, commit)
	changed, changedErr := top.Changed(ctx, commit)
	untracked, untrackedErr := top.Untracked(ctx)
	slices.Sort(held)
	listing := &Listing{Top: top.Dir, Held: held, Changed: changed, Untracked: untracked, commit: commit}
	return listing, errors.Join(heldErr, changedErr, untrackedErr)
}
