package load

import (
	"context"
	"os"

	"evalgate/internal/fileset"
	"evalgate/schema"

	"cuelang.org/go/cue"

	"evalgate/internal/git"
)

// repoFiles returns the files of the task's commit, if it has one.
func (t *taskLoader) repoFiles(user cue.Value) fileset.Set {
	repo := t.task.Repo
	if repo == nil || len(t.Problems) > 0 {
		return nil
	}
	repo.Path = (&schema.Suite{Root: t.origin}).Path(repo.Path)
	_, err := os.Stat(repo.Path)
	var files fileset.Set
	if err == nil {
		files, err = git.Repo{Dir: repo.Path}.Tree(context.Background(), repo.Commit)
	}
	if err != nil {
		t.Addf(t.Pos(user.Pos()), "repo: %v", err)
	}
	return files
}
