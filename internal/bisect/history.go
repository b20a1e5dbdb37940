package bisect

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"evalgate/internal/baseref"
	"evalgate/internal/control"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/text"
)

// A step is a change to the agent: a commit, or the edits in the work tree.
type step struct {
	commit, subject string // "" for the work tree
	before, after   *baseref.Ref
	files           []string // absolute
	settings        []string
}

func (s step) label() string {
	if s.commit == "" {
		return "the uncommitted edits"
	}
	return fmt.Sprintf("%.12s", s.commit)
}

func (s step) size() int { return len(s.files) + len(s.settings) }

// part returns the files and settings that keep accepts. They are numbered in that order.
func (s step) part(keep func(int) bool) (files, settings []string) {
	for i, name := range slices.Concat(s.files, s.settings) {
		switch {
		case !keep(i):
		case i < len(s.files):
			files = append(files, name)
		default:
			settings = append(settings, name)
		}
	}
	return files, settings
}

// history returns the steps since the base that change the agent, the oldest first.
func (b *bisection) history(ctx context.Context) (steps []step, err error) {
	base, err := baseref.Load(ctx, b.Base, b.Suite, b.NamedCandidate, b.Candidate)
	if err != nil {
		return nil, err
	}
	b.readBaseline(base)
	b.repo.Dir, err = git.Repo{Dir: b.Suite.Root}.Top(ctx)
	if err != nil {
		return nil, err
	}
	commits, err := b.repo.Trail(ctx, base.Commit)
	if err != nil {
		return nil, err
	}
	start := "HEAD"
	if len(commits) > 0 {
		start = commits[0] + "^"
	}
	last, err := baseref.Load(ctx, start, b.Suite, b.NamedCandidate, b.Candidate)
	if err != nil {
		return nil, err
	}
	if last.Candidate == nil {
		return nil, fmt.Errorf("commit %.12s, where the changes since %s begin, does not have candidate %q; "+
			"give --base a later commit", last.Commit, b.Base, b.Candidate.Name)
	}
	for _, commit := range append(commits, "") {
		s, err := b.stepTo(ctx, last, commit)
		if err != nil {
			return nil, err
		}
		if s.size() > 0 {
			steps = append(steps, s)
		}
		last = s.after
	}
	return steps, nil
}

// stepTo returns the step from a version to a commit or, for "", to the work tree. A commit
// whose suite does not load makes none, so that its changes count with the next one's.
func (b *bisection) stepTo(ctx context.Context, before *baseref.Ref, commit string) (s step, err error) {
	s = step{commit: commit, before: before}
	if commit == "" {
		s.after, err = b.workTree(ctx, before)
	} else {
		s.after, s.subject, err = b.committed(ctx, before, commit)
	}
	if err != nil || s.after.Candidate == nil {
		return step{after: before}, err
	}
	changed, err := b.repo.Between(ctx, before.Commit, s.after.Commit)
	s.files = control.Among(changed, b.repo.Dir, before, b.Suite, s.after.Candidate)
	s.settings = before.Candidate.Differences(s.after.Candidate)
	return s, err
}

// committed returns a commit's agent and subject. Its suite is loaded only if that may differ from the one before.
func (b *bisection) committed(ctx context.Context, before *baseref.Ref, commit string) (*baseref.Ref, string, error) {
	changed, err := b.repo.Between(ctx, before.Commit, commit)
	revisions, unread := b.repo.Revisions(ctx, commit)
	if err != nil || unread != nil {
		return nil, "", errors.Join(err, unread)
	}
	after := at(before, commit)
	declares := func(path string) bool { return filepath.Ext(path) == ".cue" || slices.Contains(b.Suite.Sources, path) }
	if slices.ContainsFunc(changed, declares) {
		after, err = baseref.Load(ctx, commit, b.Suite, b.NamedCandidate, b.Candidate)
	}
	return after, text.FirstLine(revisions[0].Message), err
}

// workTree returns the agent as it is now, in a tree that no commit has.
func (b *bisection) workTree(ctx context.Context, before *baseref.Ref) (*baseref.Ref, error) {
	edited, err := control.Edited(ctx, before, b.Suite, b.Candidate)
	if err != nil {
		return nil, err
	}
	tree, err := b.repo.Mix(ctx, before.Commit, "", edited)
	now := at(before, tree)
	now.Suite, now.Candidate = b.Suite, b.Candidate
	return now, err
}

// mix returns the agent from before a step, with some of that step's files and settings.
func (b *bisection) mix(ctx context.Context, s step, files, settings []string) (*baseref.Ref, error) {
	tree, err := b.repo.Mix(ctx, s.before.Commit, s.after.Commit, files)
	if err != nil {
		return nil, err
	}
	held, err := b.repo.Files(ctx, tree)
	mixed := at(s.before, tree)
	mixed.Candidate = s.before.Candidate.With(s.after.Candidate, settings)
	mixed.Candidate.Files = slices.DeleteFunc(mixed.Candidate.Files, func(name string) bool {
		return !slices.ContainsFunc(held, func(file string) bool {
			return fileset.Within(filepath.Join(b.repo.Dir, file), b.Suite.Path(name))
		})
	})
	return mixed, err
}

// at returns ref with the files of another commit or tree.
func at(ref *baseref.Ref, commit string) *baseref.Ref {
	moved := *ref
	moved.Commit, moved.Name = commit, fmt.Sprintf("%.12s", commit)
	return &moved
}
