package git

import (
	"context"
	"fmt"
	"strings"
)

// A Revision is one commit of the history.
type Revision struct {
	ID      string
	Parents []string // as committed, so a shallow clone may lack them
	Message string
}

// IsRange reports whether spec has the form A..B, and so may name many commits.
func IsRange(spec string) bool { return strings.Contains(spec, "..") }

// Revisions returns the commit that spec names, or those of a range with the oldest first.
func (r Repo) Revisions(ctx context.Context, spec string) ([]Revision, error) {
	ids, err := r.revisionIDs(ctx, spec)
	if err != nil {
		return nil, err
	}
	revisions := make([]Revision, len(ids))
	for i, id := range ids {
		revisions[i], err = r.revision(ctx, id)
		if err != nil {
			return nil, err
		}
	}
	return revisions, nil
}

func (r Repo) revisionIDs(ctx context.Context, spec string) ([]string, error) {
	_, err := r.run(ctx, "rev-parse", "--git-dir")
	if err != nil {
		return nil, fmt.Errorf("%s is not in a git repository: %w", r.Dir, err)
	}
	if !IsRange(spec) {
		id, err := r.Commit(ctx, spec)
		return []string{id}, err
	}
	for end := range strings.SplitSeq(strings.Replace(spec, "...", "..", 1), "..") {
		if end == "" {
			continue
		}
		_, err := r.Commit(ctx, end)
		if err != nil {
			return nil, err
		}
	}
	out, err := r.run(ctx, "rev-list", "--reverse", "--topo-order", "--end-of-options", spec, "--")
	return strings.Fields(out), err
}

func (r Repo) revision(ctx context.Context, id string) (Revision, error) {
	object, err := r.run(ctx, "cat-file", "commit", id)
	if err != nil {
		return Revision{}, err
	}
	revision := Revision{ID: id}
	header, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		parent, found := strings.CutPrefix(line, "parent ")
		if found {
			revision.Parents = append(revision.Parents, parent)
		}
	}
	// The object's own text may be in another encoding.
	revision.Message, err = r.run(ctx, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B", id, "--")
	return revision, err
}
