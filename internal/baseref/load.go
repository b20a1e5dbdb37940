// Package baseref holds a change to the suite and baseline of the git ref that it
// would merge into, so that it cannot lower its own bar.
package baseref

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/baseline"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/load"
	"evalgate/internal/scratch"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A Ref is a suite as a git ref has it.
type Ref struct {
	Name      string
	Commit    string
	Suite     *schema.Suite     // nil if the ref has none here, or it is invalid
	Candidate *schema.Candidate // nil if that suite does not have it
	Baseline  *schema.Report    // nil if the candidate has none there

	listing *Listing

	invalid error           // why the suite could not be loaded
	moved   []string        // suites that the ref has elsewhere and the work tree does not
	stored  fileset.Set     // all of baselines/; those in intact are empty
	intact  map[string]bool // the baselines that the work tree has as the ref does

	accepted map[string]bool // the tasks whose falls the change's new baselines accept; Changes fills it in
}

// Load reads the ref's version of a suite. flag is the candidate that the user
// named, if any; candidate is the one that the work tree's suite picks.
func Load(ctx context.Context, name string, suite *schema.Suite, flag string, candidate *schema.Candidate) (*Ref, error) {
	top, err := git.Repo{Dir: suite.Root}.Top(ctx)
	if err != nil {
		return nil, fmt.Errorf("--base needs the suite to be in a git repository: %w", err)
	}
	repo := git.Repo{Dir: top}
	commit, err := repo.Commit(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	listing, err := readListing(ctx, repo, commit)
	if err != nil {
		return nil, err
	}
	ref := &Ref{Name: name, Commit: commit, listing: listing, accepted: map[string]bool{}}
	files := slices.Clone(listing.Held)
	folder, _ := filepath.Rel(top, suite.Root)
	if !slices.Contains(files, path.Join(folder, schema.SuiteFile)) {
		ref.moved = slices.DeleteFunc(files, func(file string) bool {
			return path.Base(file) != schema.SuiteFile || fileset.Exists(filepath.Join(top, file))
		})
		return ref, nil
	}
	temp, err := os.MkdirTemp("", scratch.Prefix)
	if err != nil {
		return nil, err
	}
	defer scratch.Remove(temp) //nolint:errcheck // what was loaded needs none of it
	// CUE files elsewhere come too, since the suite may import them, and so do its data sets.
	files = slices.DeleteFunc(files, func(file string) bool {
		_, isSource := slices.BinarySearch(suite.Sources, filepath.Join(top, file))
		return !isSource && folder != "." && !strings.HasPrefix(file, folder+"/") && path.Ext(file) != ".cue"
	})
	root := filepath.Join(temp, folder)
	if err := ref.export(ctx, files, folder, temp); err != nil {
		return nil, err
	}
	if err := lendIgnored(ctx, suite, root); err != nil {
		return nil, err
	}
	fetch := func(name string) error {
		err := os.Remove(filepath.Join(root, name))
		return errors.Join(err, repo.Export(ctx, commit, []string{path.Join(folder, name)}, temp))
	}
	return ref, ref.read(root, suite.Root, flag, candidate.Name, fetch)
}

// export writes the ref's files under dir. Old baselines can be large and many,
// so an empty file stands for each that the change leaves alone.
func (r *Ref) export(ctx context.Context, files []string, folder, dir string) error {
	repo := git.Repo{Dir: r.listing.Top}
	r.intact = map[string]bool{}
	var whole []string
	standIns := fileset.Set{}
	for _, file := range files {
		name, _ := filepath.Rel(folder, file) // both are relative
		isBaseline, _ := path.Match(schema.BaselinesDir+"/*/v*.json", name)
		if isBaseline && !slices.Contains(r.listing.Changed, filepath.Join(repo.Dir, file)) {
			r.intact[name] = true
			standIns[file] = fileset.File{}
		} else {
			whole = append(whole, file)
		}
	}
	return errors.Join(repo.Export(ctx, r.Commit, whole, dir), workspace.Dir(dir).Put(standIns))
}

// lendIgnored gives the ref's suite the data files that git never holds. The
// ref's baseline has the digests of the tasks that they make.
func lendIgnored(ctx context.Context, suite *schema.Suite, root string) error {
	ignored := git.Repo{Dir: suite.Root}.Ignored(ctx)
	for _, source := range suite.Sources {
		for dir := source; len(dir) > len(suite.Root); dir = filepath.Dir(dir) {
			to := root + source[len(suite.Root):]
			if !ignored[dir] || fileset.Exists(to) {
				continue
			}
			if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Symlink(source, to)); err != nil {
				return err
			}
		}
	}
	return nil
}

// read loads the exported suite. fetch puts a baseline in the place of its stand-in.
func (r *Ref) read(root, original, flag, fallback string, fetch func(name string) error) (err error) {
	store := baseline.Store{Root: root, Candidate: fallback}
	if r.Suite, r.invalid = (&load.Loader{Root: root, CopyOf: original}).Load(); r.Suite != nil {
		if r.Candidate, err = r.Suite.Candidate(flag); err != nil {
			r.Candidate = r.Suite.Candidates[fallback]
		}
		if store.Constraint = r.Suite.Gate.Baseline.Constraints; r.Candidate != nil {
			store.Candidate = r.Candidate.Name
		}
	}
	if dir := filepath.Join(root, schema.BaselinesDir); fileset.Exists(dir) {
		// Through a link, the ref's baselines could be whatever the work tree holds.
		if target, err := os.Readlink(dir); err == nil && !filepath.IsLocal(target) {
			return fmt.Errorf("at %s, %s is a link to %q, outside the suite; --base needs the baselines committed in the suite's folder", r.Name, schema.BaselinesDir, target)
		}
		if r.stored, err = fileset.Read(dir, schema.BaselinesDir); err != nil {
			return err
		}
	}
	if v, err := store.LatestVersion(); err == nil && r.intact[store.Path(v)] {
		if err := fetch(store.Path(v)); err != nil {
			return err
		}
	}
	if r.Baseline, err = store.Latest(); err != nil && !errors.Is(err, baseline.ErrNone) {
		return fmt.Errorf("at %s: %w", r.Name, err)
	}
	if r.Suite != nil && r.Suite.Harness != nil && r.Baseline != nil {
		r.Suite = r.Suite.Enrolled(r.Baseline.Roll())
	}
	return nil
}
