package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
)

// CheckIdentity returns an error if git would not know whom to commit as.
func (r Repo) CheckIdentity(ctx context.Context) error {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.run(ctx, "var", role); err != nil {
			return fmt.Errorf("git has no identity to commit with; set user.name and user.email: %w", err)
		}
	}
	return nil
}

// Deleted returns the files of a commit that the work tree no longer has, relative to Dir.
func (r Repo) Deleted(ctx context.Context, commit string) ([]string, error) {
	names, err := r.Files(ctx, commit)
	return slices.DeleteFunc(names, func(name string) bool { return fileset.Exists(filepath.Join(r.Dir, name)) }), err
}

// CommitFiles returns a new commit on parent in which files are written and
// deleted are gone; parent itself if that changes nothing. Paths are relative to
// Dir. No ref, index or file of the work tree is touched.
func (r Repo) CommitFiles(ctx context.Context, parent, message string, files fileset.Set, deleted []string) (string, error) {
	temp, err := os.MkdirTemp("", "index")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	r, err = r.withIndex(ctx, temp, parent)
	git := func(stdin string, args ...string) (out string) {
		if r.stdin = stdin; err == nil {
			out, err = r.run(ctx, args...)
		}
		return strings.TrimSuffix(out, "\n")
	}
	prefix, entries := git("", "rev-parse", "--show-prefix"), ""
	for _, name := range deleted {
		entries += fmt.Sprintf("0 %s\t%s\x00", strings.Repeat("0", len(parent)), prefix+name)
	}
	for name, f := range files {
		mode, content, filter := "100644", f.Data.String(), "--path="+name
		if f.Link != "" {
			mode, content, filter = "120000", f.Link, "--no-filters"
		} else if f.Exec {
			mode = "100755"
		}
		entries += fmt.Sprintf("%s %s\t%s\x00", mode, git(content, "hash-object", "-w", "--stdin", filter), prefix+name)
	}
	git(entries, "update-index", "-z", "--index-info")
	tree := git("", "write-tree")
	if tree == git("", "rev-parse", parent+"^{tree}") {
		return parent, err
	}
	commit := git(message, "commit-tree", tree, "-p", parent)
	return commit, err
}

// SetBranch points a branch at a commit.
func (r Repo) SetBranch(ctx context.Context, name, commit string) error {
	_, err := r.run(ctx, "branch", "--force", "--end-of-options", name, commit)
	return err
}

// DeleteBranch removes a branch, if it exists. Its commits stay until git prunes them.
func (r Repo) DeleteBranch(ctx context.Context, name string) error {
	_, err := r.run(ctx, "update-ref", "-d", "refs/heads/"+name)
	return err
}
