package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// An Index gives the object id of each file that a repository tracks, by absolute path.
type Index map[string]string

// Index reads the index of the whole repository. A submodule's files are not in it.
func (r Repo) Index(ctx context.Context) (Index, error) {
	top, err := r.Top(ctx)
	if err != nil {
		return nil, err
	}
	out, err := Repo{Dir: top}.run(ctx, "ls-files", "-z", "--stage")
	index := Index{}
	for line := range strings.SplitSeq(out, "\x00") {
		info, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(info); len(fields) == 3 {
			index[filepath.Join(top, name)] = fields[1]
		}
	}
	return index, err
}

// Holds reports whether the repository has what a file holds now, but for its
// line endings. It does not if a filter decrypts the file, or fetches it.
func (x Index) Holds(path string) bool {
	id, tracked := x[path]
	if !tracked {
		return false
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	for _, content := range []string{string(data), strings.ReplaceAll(string(data), "\r\n", "\n")} {
		hash := sha1.New()
		if len(id) == 2*sha256.Size {
			hash = sha256.New()
		}
		fmt.Fprintf(hash, "blob %d\x00%s", len(content), content)
		if id == fmt.Sprintf("%x", hash.Sum(nil)) {
			return true
		}
	}
	return false
}

// Tracked returns the absolute paths of all files in the index of the repository around Dir, if there is one.
func (r Repo) Tracked(ctx context.Context) map[string]bool {
	out, _ := r.run(ctx, "ls-files", "-z", "--recurse-submodules", "--", ":/")
	tracked := map[string]bool{}
	for name := range strings.SplitSeq(out, "\x00") {
		if name != "" {
			tracked[filepath.Join(r.Dir, name)] = true
		}
	}
	return tracked
}

// Tracks reports whether the index holds a path under Dir, or anything in it, in any letter case.
func (r Repo) Tracks(ctx context.Context, name string) bool {
	out, _ := r.run(ctx, "ls-files", "--", ":(icase,literal)"+name) // outside a repository there is none
	return out != ""
}
