package baseref

import (
	"context"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/git"
	"evalgate/schema"
)

// Behind returns nil unless some of changes, which Changes found, come from the ref having
// moved on since the branch left it. It then returns a finding that says so, and after it
// the changes that are the branch's own. With no merge base at hand, none can be told apart.
func (ref *Ref) Behind(
	ctx context.Context, changes []gate.Finding,
	suite *schema.Suite, flag string, candidate *schema.Candidate, store baseline.Store,
) []gate.Finding {
	if changes == nil {
		return nil
	}
	commit := git.Repo{Dir: ref.listing.Top}.MergeBase(ctx, ref.Commit)
	if commit == "" || commit == ref.Commit {
		return nil
	}
	fork, err := Load(ctx, commit, suite, flag, candidate)
	if err != nil {
		return nil
	}
	fork.Name = ref.Name
	sinceFork, err := fork.Changes(suite, candidate, store)
	if err != nil {
		return nil
	}
	own := slices.DeleteFunc(slices.Clone(changes), func(f gate.Finding) bool {
		return !slices.ContainsFunc(sinceFork, func(o gate.Finding) bool { return sameChange(f, o) })
	})
	if len(own) == len(changes) {
		return nil
	}
	facts := gate.Facts{Ref: ref.Name, From: commit}
	return append([]gate.Finding{{Verdict: gate.Drifted, Code: gate.BranchBehind, Facts: facts}}, own...)
}

// sameChange reports whether two findings are about the same thing, whatever it was changed from.
func sameChange(a, b gate.Finding) bool {
	return a.Code == b.Code && a.TaskID == b.TaskID && a.Facts.Name == b.Facts.Name
}
