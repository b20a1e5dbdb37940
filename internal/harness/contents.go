package harness

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/once"
	"evalgate/internal/privacy"
	"evalgate/internal/scratch"
	"evalgate/schema"
)

// A file over maxWholeBytes, such as a model's weights, is known by its size and evenly spaced samples.
const (
	maxWholeBytes = 16 << 20
	samples       = 64
	sampleBytes   = 16 << 10
)

// A view lists what a trial can see under some paths of a suite, git-ignored files included.
type view struct {
	suite   *schema.Suite
	hides   func(path string) bool
	omitted map[string]bool // private, or never opened with a folder around it
	home    string
	tracked func(top string) map[string]bool
}

func newView(ctx context.Context, suite *schema.Suite) *view {
	v := &view{suite: suite, hides: privacy.Hides(suite), omitted: map[string]bool{}}
	v.home, _ = filepath.EvalSymlinks(os.Getenv("HOME"))
	closed := []string{"/proc", "/sys", "/dev", "/tmp", os.TempDir(), v.home}
	for _, path := range slices.Concat(closed, privacy.Paths(suite), privacy.OtherTrees(suite)) {
		v.omitted[path] = true
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			v.omitted[resolved] = true
		}
	}
	var asked once.Map[string, map[string]bool]
	v.tracked = func(top string) map[string]bool {
		return asked.Get(top, func() map[string]bool { return git.Repo{Dir: top}.Tracked(context.WithoutCancel(ctx)) })
	}
	return v
}

// An item is an entry under one of the paths that a view was asked for.
type item struct {
	fileset.Entry
	top   string // that path, with links resolved
	aside string // for a folder, the entries in it that were left out
}

// A listing holds items by names that are the same in any checkout.
type listing map[string]*item

// list walks paths as the suite writes them. What is absent or cannot be read is absent to a trial too.
func (v *view) list(names []string) listing {
	found := listing{}
	for _, name := range names {
		top, err := filepath.EvalSymlinks(v.suite.Path(name))
		if err != nil {
			continue
		}
		skip := func(e fileset.Entry) bool {
			if !v.omits(top, e) {
				return false
			}
			found[filepath.Join(name, filepath.Dir(e.Rel))].aside += fmt.Sprintln(e.Name(), e.Signature().Inode)
			return true
		}
		_ = fileset.Walker{Skip: skip, Lenient: true}.Walk(top, func(e fileset.Entry) error {
			found[filepath.Join(name, e.Rel)] = &item{Entry: e, top: top}
			return nil
		})
	}
	return found
}

func (v *view) omits(top string, e fileset.Entry) bool {
	name, dir := e.Name(), filepath.Dir(e.Path)
	switch {
	case fileset.IsLitter(name), name == ".git", v.omitted[e.Path]:
		return true
	case dir == v.home && name[0] == '.', v.omitted[dir] && strings.HasPrefix(name, scratch.Prefix):
		return true // as the sandbox does
	case e.IsDir():
		return false
	case !e.IsLink() && !e.Mode().IsRegular():
		return true
	}
	return fileset.IsLog(name) && !v.tracked(top)[e.Path]
}

// sampled reports whether only a part of a file is hashed.
func (v *view) sampled(i *item) bool {
	return i.Size() > maxWholeBytes && i.Rel != "." && !v.tracked(i.top)[i.Path]
}

// sums returns a digest of each item but the folders, which git would not carry if they were empty.
func (v *view) sums(l listing) map[string]string {
	sums := make(map[string]string, len(l))
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, i := range l {
		if i.IsDir() {
			continue
		}
		group.Go(func() error {
			sum := v.sum(i)
			mu.Lock()
			defer mu.Unlock()
			sums[name] = sum
			return nil
		})
	}
	_ = group.Wait() // none fails
	return sums
}

func (v *view) sum(i *item) string {
	if i.IsLink() {
		target, _ := os.Readlink(i.Path) // one that has gone leads nowhere
		if fileset.Within(target, v.suite.Root) {
			target = "$EVALGATE_ROOT" + target[len(v.suite.Root):]
		}
		return "link " + target
	}
	if !i.Mode().IsRegular() {
		return "special"
	}
	f, err := os.Open(i.Path)
	if err != nil {
		return "unreadable"
	}
	defer f.Close()
	parts := []io.Reader{io.LimitReader(f, i.Size())}
	if v.sampled(i) {
		parts = nil
		for n := range int64(samples) {
			parts = append(parts, io.NewSectionReader(f, (i.Size()-sampleBytes)*n/(samples-1), sampleBytes))
		}
	}
	h := sha256.New()
	if _, err := io.Copy(h, io.MultiReader(parts...)); err != nil {
		return "unreadable"
	}
	return fmt.Sprintf("%t %d %x", i.IsExec(), i.Size(), h.Sum(nil))
}

// readable is list for paths that, unlike a candidate's files, stay closed if they are private.
func (v *view) readable(names []string) listing {
	return v.list(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return v.hides(v.suite.Path(name)) }))
}

// Contents hashes what a trial could read under paths on this machine.
func Contents(ctx context.Context, suite *schema.Suite, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	v := newView(ctx, suite)
	return hashSums(v.sums(v.readable(paths)))
}

// trackedContents is Contents for the files that the suite's own repository holds, which any checkout has.
func trackedContents(ctx context.Context, suite *schema.Suite, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	v, tracked := newView(ctx, suite), git.Repo{Dir: suite.Root}.Tracked(ctx)
	holding := map[string]bool{}
	for path := range tracked {
		for ; !holding[path]; path = filepath.Dir(path) {
			holding[path] = true
		}
	}
	found := v.readable(slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		top, _ := filepath.EvalSymlinks(suite.Path(name))
		return !holding[top] || filepath.IsAbs(name) || name[0] == '~'
	}))
	maps.DeleteFunc(found, func(_ string, i *item) bool { return !tracked[i.Path] })
	return hashSums(v.sums(found))
}

func hashSums(sums map[string]string) string {
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		fmt.Fprintf(h, "%q %q\n", name, sums[name])
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}
