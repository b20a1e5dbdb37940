// Package git asks the git program about the repository that a suite lies in.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Repo is the repository around a folder, if there is one.
type Repo struct{ Dir string }

func (r Repo) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = r.Dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return string(out), nil
}

// Head returns the commit that is checked out; "" outside a repository.
func (r Repo) Head(ctx context.Context) string {
	out, _ := r.run(ctx, "rev-parse", "--verify", "HEAD")
	return strings.TrimSpace(out)
}

// Ignored returns the absolute paths under Dir that git ignores. An ignored
// folder stands for all that is in it. Outside a repository there are none.
func (r Repo) Ignored(ctx context.Context) map[string]bool {
	out, _ := r.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(out, "\x00") {
		if name != "" {
			ignored[filepath.Join(r.Dir, name)] = true
		}
	}
	return ignored
}
