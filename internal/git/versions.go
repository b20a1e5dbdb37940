package git

import (
	"context"
	"os"
	"strings"
)

// Trail returns the first-parent commits that lead to HEAD and are not in commit, the oldest first.
func (r Repo) Trail(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, "rev-list", "--reverse", "--first-parent", "HEAD", "^"+commit, "--")
	return strings.Fields(out), err
}

// Between returns the absolute paths of the files that differ between two commits or trees.
// Dir must be the top of the work tree.
func (r Repo) Between(ctx context.Context, from, to string) ([]string, error) {
	return r.paths(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--")
}

// Mix returns a tree like base, but with some files as they are in from or, for "", in the work
// tree. Dir must be the top of that. Neither the work tree, the index nor any ref is touched.
func (r Repo) Mix(ctx context.Context, base, from string, paths []string) (string, error) {
	temp, err := os.MkdirTemp("", "index")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	if r, err = r.withIndex(ctx, temp, base); err != nil {
		return "", err
	}
	r.env = append(r.env, "GIT_LITERAL_PATHSPECS=1")
	take := []string{"reset", "--quiet", from, "--pathspec-from-file=-", "--pathspec-file-nul"}
	if from == "" {
		take = []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}
	}
	r.stdin = strings.Join(paths, "\x00")
	if len(paths) > 0 { // none would stand for all
		if _, err := r.run(ctx, take...); err != nil {
			return "", err
		}
	}
	tree, err := r.run(ctx, "write-tree")
	return strings.TrimSpace(tree), err
}
