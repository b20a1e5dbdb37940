// Package git asks the git program about the repository that a suite lies in.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
)

// A Repo is the repository around a folder, if there is one.
type Repo struct {
	Dir string

	env   []string
	stdin string
}

// hookVariables are what git exports to a hook to pin its repository. They
// would make git take Dir for the top of that one, wherever Dir is.
var hookVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}

func (r Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Dir
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(hookVariables, name)
	}), r.env...)
	return cmd
}

func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	cmd := r.command(ctx, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(r.stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(out), nil
}

// splitNames splits what a command printed under -z.
func splitNames(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// Head returns the commit that is checked out; "" outside a repository.
func (r Repo) Head(ctx context.Context) string {
	out, _ := r.run(ctx, "rev-parse", "--verify", "HEAD")
	return strings.TrimSpace(out)
}

// Ignored returns the absolute paths under Dir that git ignores. An ignored
// folder stands for all that is in it. Outside a repository there are none.
func (r Repo) Ignored(ctx context.Context) map[string]bool {
	return r.pathSet(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

// CheckIgnored returns those of paths that git ignores. Outside a repository there are none.
func (r Repo) CheckIgnored(ctx context.Context, paths []string) map[string]bool {
	r.stdin = strings.Join(paths, "\x00")
	out, _ := r.run(ctx, "check-ignore", "-z", "--stdin")
	ignored := map[string]bool{}
	for _, name := range splitNames(out) {
		ignored[name] = true
	}
	return ignored
}

// Stores returns the .git of each repository around Dir and, for a work tree or
// a submodule, the folder that it points to. It works without the git program.
func (r Repo) Stores() (paths []string) {
	for _, s := range r.stores() {
		paths = append(paths, s.pointer, s.own, s.common)
	}
	return paths
}

// A store is a work tree's .git, the folder that it leads to, and the one that all work trees share.
type store struct{ pointer, own, common string }

func (r Repo) stores() (found []store) {
	for dir := r.Dir; ; dir = filepath.Dir(dir) {
		pointer := filepath.Join(dir, ".git")
		if fileset.Exists(pointer) {
			own := follow(dir, pointer, "gitdir: ")
			common := own
			if fileset.Exists(filepath.Join(own, "commondir")) {
				common = follow(own, filepath.Join(own, "commondir"), "")
			}
			found = append(found, store{pointer, own, common})
		}
		if dir == filepath.Dir(dir) {
			return found
		}
	}
}

// follow returns the path, relative to dir, that file holds after prefix; file itself if it cannot be read.
func follow(dir, file, prefix string) string {
	data, err := os.ReadFile(file)
	target := strings.TrimPrefix(strings.TrimSpace(string(data)), prefix)
	switch {
	case err != nil || target == "":
		return file
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(dir, target)
}
