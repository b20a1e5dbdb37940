package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"evalgate/internal/fileset"
	"evalgate/internal/prepared"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// builtRoot stands for the suite's folder in a build. The folders above it make
// room for paths such as "../agent", under names that are the same in any checkout.
const builtRoot = "_/_/_/_"

var errHarborBuild = errors.New("a candidate with prepare cannot run a Harbor task; install the agent in the image")

// A build is a candidate's prepare with its files.
type build struct {
	recipe
	digest string
	links  fileset.Set // to what the candidate may read, from where it would look for that
}

// newBuild reads the very files that are hashed. It returns nil for a candidate with no prepare.
func newBuild(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) (*build, error) {
	if spec.Prepare == nil {
		return nil, nil
	}
	loader := fileset.Loader{Set: fileset.Set{}}
	names := spec.Files
	if spec.BuiltFrom != nil {
		names = spec.BuiltFrom
	}
	for _, name := range names {
		to := path.Join(builtRoot, name)
		if suite.Path(name) != filepath.Join(suite.Root, name) || !filepath.IsLocal(to) {
			return nil, fmt.Errorf("%q is not a relative path near the suite's folder; move it from files to read", name)
		}
		err := WalkFiles(ctx, suite, &schema.Candidate{Files: []string{name}}, func(e fileset.Entry) error {
			target, _ := os.Readlink(e.Path)
			switch {
			case e.IsDir(), slices.Contains(spec.Lent, target):
			case e.IsLink():
				loader.Set[path.Join(to, e.Rel)] = fileset.File{Link: target}
			default:
				return loader.Add(e, path.Join(to, e.Rel))
			}
			return nil
		})
		if errors.Is(err, fileset.ErrTooLarge) {
			err = fmt.Errorf("%s takes its files past the limit of %s; move what is large to read",
				name, humanize.IBytes(fileset.MaxBytes))
		}
		if err != nil {
			return nil, err
		}
	}
	b := &build{recipe: recipe{Prepare: spec.Prepare, files: loader.Set, dir: builtRoot}}
	b.digest = Hash(spec.Prepare, hashFiles(b.files))
	b.linkReadable(suite, slices.Concat(suite.Read, spec.Read))
	return b, nil
}

// linkReadable adds a link for each entry beside the files that is, holds or lies in one of read.
func (b *build) linkReadable(suite *schema.Suite, read []string) {
	b.links = fileset.Set{}
	folders := foldersOf(b.files.With(fileset.Set{builtRoot + "/.": {}}))
	for folder := range folders {
		rel, _ := filepath.Rel(builtRoot, folder) // both are relative
		beside := filepath.Join(suite.Root, rel)
		entries, _ := os.ReadDir(beside) // what cannot be listed cannot be read in place either
		for _, e := range entries {
			target := filepath.Join(beside, e.Name())
			related := func(name string) bool {
				return fileset.Within(target, suite.Path(name)) || fileset.Within(suite.Path(name), target)
			}
			if slices.ContainsFunc(read, related) {
				b.links[path.Join(folder, e.Name())] = fileset.File{Link: target}
			}
		}
	}
}

// lay gives a trial its copy of the built agent. It returns that copy's place, and its HOME.
func (b *build) lay(ctx context.Context, t *episode) (prepared.Layer, error) {
	if t.machine != nil {
		return prepared.Layer{}, errHarborBuild
	}
	r := b.recipe
	r.image = t.image
	entry, err := t.output(ctx, b.digest, r)
	if err != nil {
		return prepared.Layer{}, err
	}
	to := prepared.Places{Work: t.placeIn(t.slot.dir, builtKind), Home: t.placeIn(t.slot.dir, "home")}
	tree := prepared.Tree(workspace.Folder(0o755), prepared.Layer{Entry: entry, Nodes: entry.Work, To: to})
	_, err = t.slot.lay(builtKind, to.Work, tree.With(b.links))
	return prepared.Layer{Entry: entry, Nodes: entry.Home, To: to}, err
}

// install readies a trial for the candidate's processes.
func (c *command) install(ctx context.Context, t *episode) (err error) {
	if c.build == nil {
		return nil
	}
	if t.built, err = c.build.lay(ctx, t); err != nil {
		return fmt.Errorf("candidate %q: %w", c.spec.Name, err)
	}
	return nil
}

// root returns what the candidate knows as the suite's folder.
func (t *episode) root() string {
	if t.built.Entry == nil {
		return t.suite.Root
	}
	return filepath.Join(t.built.To.Work, builtRoot)
}
