// Package privacy says which paths a trial must not see.
package privacy

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/outputs"
	"evalgate/schema"
)

// Paths lists what a trial must never read: the paths that hold answers,
// thresholds and earlier results, here and in the repository's other work
// trees. Some may not exist.
func Paths(s *schema.Suite) []string {
	own := append([]string{s.Path(schema.BaselinesDir), s.Path(schema.StateDir)}, s.Sources...)
	tasks := s.Path(schema.TasksDir)
	if s.Harness == nil {
		own = append(own, tasks)
	}
	paths := slices.Concat(own, outputs.Ledger{State: s.Path(schema.StateDir)}.Paths(), repoPaths(s))
	for _, twin := range (git.Repo{Dir: s.Root}).Twins() {
		there := func(path string) string {
			rel, _ := filepath.Rel(twin.Of, path) // both are absolute
			return filepath.Join(twin.Top, rel)
		}
		for _, path := range own {
			if fileset.Within(path, twin.Of) && !fileset.Within(filepath.Dir(path), tasks) {
				paths = append(paths, there(path))
			}
		}
		paths = append(paths, outputs.Ledger{State: there(s.Path(schema.StateDir))}.Paths()...)
	}
	return paths
}

// OtherTrees lists the other work trees of the suite's repository and of its
// tasks'. Another branch may keep answers anywhere, so they are no part of a
// candidate unless it names them.
func OtherTrees(s *schema.Suite) (tops []string) {
	repos := []string{s.Root}
	for _, t := range s.Tasks {
		if t.Repo != nil && !slices.Contains(repos, t.Repo.Path) {
			repos = append(repos, t.Repo.Path)
		}
	}
	for _, dir := range repos {
		for _, twin := range (git.Repo{Dir: dir}).Twins() {
			if !fileset.Within(s.Root, twin.Top) {
				tops = append(tops, twin.Top)
			}
		}
	}
	return tops
}

// Hides returns a test of whether a path, with links resolved, is or lies in a
// .git, one of Paths, or what a link at the top of a private folder leads to.
func Hides(s *schema.Suite) func(path string) bool {
	private := map[string]bool{}
	add := func(path string) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			private[resolved] = true
		}
	}
	for _, path := range Paths(s) {
		add(path)
		entries, _ := os.ReadDir(path)
		for _, e := range entries {
			if e.Type()&fs.ModeSymlink != 0 {
				add(filepath.Join(path, e.Name()))
			}
		}
	}
	return func(path string) bool {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if private[path] || filepath.Base(path) == ".git" {
				return true
			}
		}
		return false
	}
}

// repoPaths lists what would give a trial the later history of the tasks'
// repositories: their git folders, and their work trees unless the suite is in one.
func repoPaths(s *schema.Suite) (paths []string) {
	seen := map[string]bool{}
	for _, t := range s.Tasks {
		if t.Repo == nil || seen[t.Repo.Path] {
			continue
		}
		seen[t.Repo.Path] = true
		paths = append(paths, git.Repo{Dir: t.Repo.Path}.Stores()...)
		if top, _ := filepath.EvalSymlinks(t.Repo.Path); !fileset.Within(s.Root, top) {
			paths = append(paths, top)
		}
	}
	return paths
}
