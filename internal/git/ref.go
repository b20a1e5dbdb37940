package git

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"evalgate/internal/text"
)

var commitID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// IsID reports whether name is a whole object id, and so cannot be taken for an option.
func IsID(name string) bool { return commitID.MatchString(name) }

// Top returns the top folder of the work tree.
func (r Repo) Top(ctx context.Context) (string, error) {
	out, err := r.run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(strings.TrimSuffix(out, "\n"))
}

// Commit returns the commit that ref names. If it is not here, the error gives the command that fetches it.
func (r Repo) Commit(ctx context.Context, ref string) (string, error) {
	out, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err == nil {
		return strings.TrimSpace(out), nil
	}
	clone, fetch := "repository", "git fetch"
	if shallow, _ := r.run(ctx, "rev-parse", "--is-shallow-repository"); strings.TrimSpace(shallow) == "true" {
		clone, fetch = "shallow clone", "git fetch --depth=1"
	}
	remote, branch := "origin", ref
	remotes, _ := r.run(ctx, "remote")
	for name := range strings.FieldsSeq(remote + " " + remotes) {
		if rest, ok := strings.CutPrefix(ref, name+"/"); ok {
			remote, branch = name, rest
		}
	}
	switch {
	case strings.ContainsAny(ref, "~^") && clone == "repository": // git refuses to unshallow this
	case strings.ContainsAny(ref, "~^"):
		fetch = "git fetch --unshallow"
	case IsID(ref):
		fetch += " " + remote + " " + ref
	case branch != ref:
		fetch += " " + remote + " " + text.ShellWord(branch+":refs/remotes/"+ref)
	default:
		fetch += " " + remote + " " + text.ShellWord(ref+":"+ref)
	}
	return "", fmt.Errorf("this %s has no commit %q; check the name, or fetch it: %s", clone, ref, fetch)
}

// MergeBase returns the commit at which HEAD and commit part; "" if the clone has none, as a shallow one may not.
func (r Repo) MergeBase(ctx context.Context, commit string) string {
	out, _ := r.run(ctx, "merge-base", "HEAD", commit)
	return strings.TrimSpace(out)
}

// Files lists a commit's files, relative to Dir.
func (r Repo) Files(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--name-only", commit)
	return splitNames(out), err
}

// Export writes some of a commit's files under dir, as a checkout would. Dir
// must be the top of the work tree. Neither that nor the index is touched.
func (r Repo) Export(ctx context.Context, commit string, files []string, dir string) error {
	r, err := r.withIndex(ctx, dir, commit)
	if err != nil {
		return err
	}
	r.stdin = strings.Join(files, "\x00")
	_, err = r.run(ctx, "checkout-index", "-z", "--stdin", "--prefix="+dir+"/")
	return err
}

// withIndex returns the repository with an index of its own, in dir, that holds a commit or a tree.
func (r Repo) withIndex(ctx context.Context, dir, tree string) (Repo, error) {
	r.env = []string{"GIT_INDEX_FILE=" + filepath.Join(dir, ".git-index")}
	_, err := r.run(ctx, "read-tree", "--no-sparse-checkout", tree)
	return r, err
}
