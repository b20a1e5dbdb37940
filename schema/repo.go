package schema

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"cuelang.org/go/cue"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
)

// A Repo is a commit of a local git repository that a task starts from.
type Repo struct {
	Path   string `json:"path"` // absolute once the task is loaded
	Commit string `json:"commit"`
}

// repoFiles returns the files of the task's commit, if it has one.
func (t *taskLoader) repoFiles(user cue.Value) fileset.Set {
	repo := t.task.Repo
	if repo == nil || len(t.problems) > 0 {
		return nil
	}
	repo.Path = (&Suite{Root: t.origin}).Path(repo.Path)
	_, err := os.Stat(repo.Path)
	var files fileset.Set
	if err == nil {
		files, err = git.Repo{Dir: repo.Path}.Tree(context.Background(), repo.Commit)
	}
	if err != nil {
		t.addf(t.pos(user.Pos()), "repo: %v", err)
	}
	return files
}

// repoPaths lists what would give a trial the later history of the tasks'
// repositories: their git folders, and their work trees unless the suite is in one.
func (s *Suite) repoPaths() (paths []string) {
	seen := map[string]bool{}
	for _, t := range s.Tasks {
		if t.Repo == nil || seen[t.Repo.Path] {
			continue
		}
		seen[t.Repo.Path] = true
		paths = append(paths, git.Repo{Dir: t.Repo.Path}.Stores()...)
		if top, _ := filepath.EvalSymlinks(t.Repo.Path); !strings.HasPrefix(s.Root+"/", top+"/") {
			paths = append(paths, top)
		}
	}
	return paths
}
