package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/dustin/go-humanize"

	"evalgate/internal/fileset"
	"evalgate/internal/privacy"
	"evalgate/schema"
)

// laidFiles is what a candidate lays in one place.
type laidFiles struct {
	fileset.Set
	folders []string // all that were laid, the empty ones too; outer ones first
}

// readLaid loads what a candidate lays in one place: the very files that are hashed.
func readLaid(ctx context.Context, suite *schema.Suite, laid map[string]schema.Laid) (laidFiles, error) {
	if len(laid) == 0 {
		return laidFiles{}, nil
	}
	loader, hidden := fileset.Loader{Set: fileset.Set{}}, privacy.Hides(suite)
	var folders []string
	for _, to := range slices.Sorted(maps.Keys(laid)) {
		source := laid[to].Source
		if source == "" {
			loader.Set[to] = fileset.File{Data: fileset.Text(laid[to].Text)}
			continue
		}
		top, _ := filepath.EvalSymlinks(suite.Path(source)) // the walk reports what is wrong
		err := WalkFiles(ctx, suite, &schema.Candidate{Files: []string{source}}, func(e fileset.Entry) (err error) {
			as := path.Join(to, e.Rel)
			switch {
			case hidden(e.Path):
				err = fmt.Errorf("%s is or leads to a private file of the suite, which no trial may see; move it out", e.Path)
			case e.IsDir():
				folders = append(folders, as)
			case e.IsLink():
				loader.Set[as], err = laidLink(top, e.Path)
			default:
				err = loader.Add(e, as)
			}
			return err
		})
		if errors.Is(err, fileset.ErrTooLarge) {
			err = fmt.Errorf("%s takes it past the limit of %s; lay less", top, humanize.IBytes(fileset.MaxBytes))
		}
		if err != nil {
			return laidFiles{}, err
		}
	}
	if _, ok := loader.Set["."]; ok {
		return laidFiles{}, errors.New(`only a folder can be laid at "."; give the file a name`)
	}
	if name, ok := loader.Set.Clash(); ok {
		return laidFiles{}, fmt.Errorf("%q is both a file and a folder; rename one", name)
	}
	return laidFiles{loader.Set, folders}, nil
}

// laidLink returns the link to lay for one in the source top, so that nothing outside top is ever read.
func laidLink(top, name string) (fileset.File, error) {
	target, err := filepath.EvalSymlinks(name)
	if err != nil || target == top || !fileset.Within(target, top) {
		return fileset.File{}, fmt.Errorf("%s links to nothing inside %s; lay its target by name", name, top)
	}
	link, err := filepath.Rel(filepath.Dir(name), target)
	return fileset.File{Link: link}, err
}

// covers returns the laid folders that replace the task's. The workspace itself
// is never replaced. Of a folder that is laid there, nor is a subfolder in which
// the reference solution works: what these hold is laid entry by entry.
func (c *command) covers(task *schema.Task) []string {
	if len(c.work.folders) == 0 {
		return nil
	}
	solved := task.Solved()
	var covers []string
	for _, dir := range c.work.folders {
		_, named := c.spec.Lay.Workspace[dir]
		workedIn := slices.ContainsFunc(solved, func(name string) bool { return fileset.Within(name, dir) })
		if dir != "." && (named || !workedIn) && !fileset.WithinAny(dir, covers) {
			covers = append(covers, dir)
		}
	}
	return covers
}

// furnish lays the candidate's files in the workspace and, if it asks, commits all.
func (c *command) furnish(ctx context.Context, t *episode) error {
	for _, name := range c.covers(t.task) {
		if err := t.work.Empty(name); err != nil {
			return err
		}
	}
	if err := t.work.Put(c.work.Set); err != nil || !c.spec.Git {
		return err
	}
	return t.commit(ctx, c)
}

// unfurnish undoes furnish, whatever the candidate has done at those paths,
// and puts back the starting files that they covered.
func (c *command) unfurnish(t *episode) error {
	added, covers := c.work.Paths(), c.covers(t.task)
	if c.spec.Git {
		added = append(added, ".git")
	}
	if len(added)+len(covers) == 0 {
		return nil
	}
	files, folders := map[string]bool{}, map[string]bool{}
	for _, name := range added {
		if err := t.work.Delete(name); err != nil {
			return err
		}
		files[name] = true
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, cover := range covers {
		for dir := cover; dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(folders))) {
		if reached, _ := t.work.Reach(dir); reached {
			_ = syscall.Rmdir(filepath.Join(string(t.work), dir)) // it stays if it holds anything else
		}
	}
	covered := fileset.Set{}
	for name, f := range t.task.Setup {
		for at := name; at != "."; at = path.Dir(at) {
			if files[at] || folders[name] || slices.Contains(covers, at) {
				covered[name] = f
			}
		}
	}
	return t.work.Put(covered)
}
