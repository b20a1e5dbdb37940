package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"evalgate/internal/fileset"
	"evalgate/internal/once"
)

// MaxTreeBytes is the most that one commit's files may hold.
const MaxTreeBytes = 2 << 30

// blobs holds file contents by object id, so that tasks which start from
// nearby commits share what those have in common.
var blobs sync.Map

// trees holds the commits that were read, by their folders and ids.
var trees once.Map[[2]string, fileset.Set]

type treeEntry struct {
	mode, id, path string
	size           int64
}

// Tree returns the files of a commit exactly as they were committed, with no history.
// commit is a whole id. Its callers share the set, and must not change it.
func (r Repo) Tree(ctx context.Context, commit string) (fileset.Set, error) {
	key := [2]string{r.Dir, commit}
	files, err := trees.Try(key, func() (fileset.Set, error) { return r.readTree(ctx, commit) })
	if err != nil {
		trees.Forget(key) // the commit may yet be fetched
	}
	return files, err
}

func (r Repo) readTree(ctx context.Context, commit string) (fileset.Set, error) {
	entries, err := r.entries(ctx, commit)
	if err != nil {
		return nil, err
	}
	unread := slices.DeleteFunc(slices.Clone(entries), func(e treeEntry) bool { _, ok := blobs.Load(e.id); return ok })
	if err := r.readBlobs(ctx, unread); err != nil {
		return nil, err
	}
	files := make(fileset.Set, len(entries))
	for _, e := range entries {
		blob, _ := blobs.Load(e.id)
		data := blob.(fileset.Content)
		if e.mode == "120000" {
			files[e.path] = fileset.File{Link: data.String()}
		} else {
			files[e.path] = fileset.File{Data: data, Exec: e.mode == "100755"}
		}
	}
	return files, nil
}

func (r Repo) entries(ctx context.Context, commit string) (entries []treeEntry, err error) {
	if _, err := r.Commit(ctx, commit); err != nil {
		return nil, err
	}
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "-l", commit)
	var total int64
	for line := range strings.SplitSeq(strings.TrimSuffix(out, "\x00"), "\x00") {
		info, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(info)
		switch {
		case len(fields) != 4:
			return nil, errors.Join(err, errors.New("that commit has no files in this folder"))
		case fields[1] != "blob":
			return nil, fmt.Errorf("%s is a submodule, which is not supported; start from a commit that holds its files", path)
		case !filepath.IsLocal(path) || slices.Contains(strings.Split(path, "/"), ".git"):
			return nil, fmt.Errorf("the commit holds the path %q, which no workspace may have", path)
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64)
		if total += size; total > MaxTreeBytes {
			return nil, fmt.Errorf("the commit's files hold more than the limit of %s; start from a subfolder", humanize.IBytes(MaxTreeBytes))
		}
		entries = append(entries, treeEntry{fields[0], fields[2], path, size})
	}
	return entries, err
}

func (r Repo) readBlobs(ctx context.Context, entries []treeEntry) error {
	var ids strings.Builder
	for _, e := range entries {
		ids.WriteString(e.id + "\n")
	}
	cmd := r.command(ctx, "cat-file", "--batch")
	cmd.Stdin = strings.NewReader(ids.String())
	pipe, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	out := bufio.NewReader(pipe)
	for _, e := range entries {
		err = readBlob(out, e)
		if err != nil {
			break
		}
	}
	_ = pipe.Close()
	return cmp.Or(err, cmd.Wait())
}

// readBlob adds the next object that cat-file prints to blobs.
func readBlob(out *bufio.Reader, e treeEntry) error {
	header, _ := out.ReadString('\n')
	if header != fmt.Sprintf("%s blob %d\n", e.id, e.size) {
		return fmt.Errorf("git cannot read %s; fetch the commit in full", e.path)
	}
	data, err := fileset.Keep(out, e.size)
	if err != nil {
		return fmt.Errorf("%s: %w", e.path, err)
	}
	blobs.Store(e.id, data)
	_, err = out.Discard(1) // a newline follows
	return err
}
