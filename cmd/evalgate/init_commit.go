package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"evalgate/gate"
	"evalgate/internal/fromcommit"
	"evalgate/internal/git"
	"evalgate/internal/scaffold"
	"evalgate/internal/text"
)

// shortID is how much of a commit's id is shown, and ends the id of a task from a range.
const shortID = 8

// commitFlags are those of init task that make it from commits.
type commitFlags struct {
	revisions string
	repo      string
	prepare   string
}

// projectDir returns the folder whose files the tasks start from.
func (f commitFlags) projectDir(ctx context.Context, root string) (string, error) {
	if f.repo == "" {
		top, err := git.Repo{Dir: root}.Top(ctx)
		if err != nil {
			return "", fmt.Errorf("the suite is in no git repository; pass --repo with the project's folder: %w", err)
		}
		return top, nil
	}
	dir, err := filepath.Abs(f.repo)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("--repo: %w", err)
	}
	return dir, nil
}

func (a *app) initFromCommits(ctx context.Context, root, id string, flags commitFlags) error {
	dir, err := flags.projectDir(ctx, root)
	if err != nil {
		return err
	}
	maker := &fromcommit.Maker{
		Root: root, Repo: git.Repo{Dir: dir}, Prepare: flags.prepare, Noticef: a.progress().Noticef,
	}
	commits, err := maker.Repo.Revisions(ctx, flags.revisions)
	if err != nil {
		return fmt.Errorf("--from-commit: %w", err)
	}
	if git.IsRange(flags.revisions) {
		err = a.makeTasks(ctx, maker, id, commits)
	} else {
		err = a.makeTask(ctx, maker, id, commits[0])
	}
	refusal, refused := errors.AsType[fromcommit.Refusal](err)
	if refused {
		return fmt.Errorf("commit %s makes no task: %w", commits[0].ID[:shortID], refusal)
	}
	if err != nil {
		return err
	}
	maker.Noticef("a goal is drafted from its commit's message, and may give the fix away; " +
		"rewrite it to state the problem, and any new name that the hidden tests use")
	record := a.suggest("baseline update", gate.Flag{Name: "only-drifted"})
	return a.writeScaffold(scaffold.Plan{}, "review each goal, then: "+record)
}

// makeTasks makes what tasks it can of a range, and says why not of the rest.
func (a *app) makeTasks(ctx context.Context, maker *fromcommit.Maker, prefix string, commits []git.Revision) error {
	made := 0
	for _, commit := range commits {
		if len(commit.Parents) > 1 {
			a.printSkipped(commit, "it is a merge, whose commits are tried one by one; name it alone to take it whole")
			continue
		}
		err := a.makeTask(ctx, maker, prefix+"-"+commit.ID[:shortID], commit)
		refusal, refused := errors.AsType[fromcommit.Refusal](err)
		switch {
		case refused:
			a.printSkipped(commit, text.FirstLine(refusal.Error()))
		case err != nil:
			return err
		default:
			made++
		}
	}
	if made == 0 {
		return fmt.Errorf("the range has %s, and makes no task", text.Count(len(commits), "commit"))
	}
	_, err := fmt.Fprintf(a.stdout, "made %s, and skipped %s\n",
		text.Count(made, "task"), text.Count(len(commits)-made, "commit"))
	return err
}

func (a *app) makeTask(ctx context.Context, maker *fromcommit.Maker, id string, commit git.Revision) error {
	task, err := maker.Make(ctx, id, commit)
	if err != nil {
		return err
	}
	dir, _ := filepath.Rel(maker.Root, task.Dir) // both are absolute
	lines := []string{"wrote " + dir + " from " + describeCommit(commit), "  fail, then pass: " + text.Some(task.Tests)}
	if len(task.Ignored) > 0 {
		lines = append(lines, "  ignored, as they do not pass on the commit: "+text.Some(task.Ignored))
	}
	if len(task.Untracked) > 0 {
		lines = append(lines, "  git ignores "+text.Some(task.Untracked)+
			"; use git add --force, or the task will drift in another checkout")
	}
	_, err = fmt.Fprintln(a.stdout, text.Block(strings.Join(lines, "\n")))
	return err
}

func (a *app) printSkipped(commit git.Revision, why string) {
	fmt.Fprintf(a.stdout, "skipped %s\n  %s\n", describeCommit(commit), text.Line(why))
}

func describeCommit(commit git.Revision) string {
	return commit.ID[:shortID] + " " + text.Line(text.FirstLine(commit.Message))
}
