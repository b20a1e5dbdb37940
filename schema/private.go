package schema

import (
	"path/filepath"
	"slices"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/outputs"
)

// Private lists what a trial must never read: the paths that hold answers,
// thresholds and earlier results, here and in the repository's other work
// trees. Some may not exist.
func (s *Suite) Private() []string {
	folders := []string{s.Path(TasksDir), s.Path(BaselinesDir), s.Path(StateDir)}
	own := slices.Concat(folders, s.Sources)
	paths := slices.Concat(own, outputs.Ledger{State: s.Path(StateDir)}.Paths(), s.repoPaths())
	for _, twin := range (git.Repo{Dir: s.Root}).Twins() {
		there := func(path string) string {
			rel, _ := filepath.Rel(twin.Of, path) // both are absolute
			return filepath.Join(twin.Top, rel)
		}
		for _, path := range own {
			if fileset.Within(path, twin.Of) && !fileset.Within(filepath.Dir(path), folders[0]) {
				paths = append(paths, there(path))
			}
		}
		paths = append(paths, outputs.Ledger{State: there(s.Path(StateDir))}.Paths()...)
	}
	return paths
}

// OtherTrees lists the other work trees of the suite's repository and of its
// tasks'. Another branch may keep answers anywhere, so they are no part of a
// candidate unless it names them.
func (s *Suite) OtherTrees() (tops []string) {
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
