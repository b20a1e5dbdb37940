package load

import (
	"context"
	"os"
	"path/filepath"

	"evalgate/internal/fileset"
	"evalgate/internal/once"
	"evalgate/schema"

	"cuelang.org/go/cue"

	"evalgate/internal/git"
)

// repoFiles returns the files of the task's commit, if it has one, less the suite's own.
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
		return nil
	}
	own := SuitePaths(fileset.Resolve(repo.Path), fileset.Resolve(t.origin))
	if _, holdsSuite := files[own[0]]; !holdsSuite {
		return files
	}
	parts := splits.Get(splitKey{*repo, own[0]}, func() split { return splitOff(files, own) })
	t.withheld = parts.suite
	return parts.project
}

// SuitePaths returns what belongs to the suite in root, as paths from a project's folder. The first is its file.
func SuitePaths(project, root string) []string {
	paths := []string{schema.SuiteFile, schema.TasksDir, schema.BaselinesDir}
	for i, name := range paths {
		paths[i] = fileset.Relative(project, filepath.Join(root, name))
	}
	return paths
}

// A split is a commit's files. Those of the suite hold answers, so no trial starts with them.
type split struct{ project, suite fileset.Set }

type splitKey struct {
	schema.Repo
	suiteFile string
}

var splits once.Map[splitKey, split]

func splitOff(files fileset.Set, suitePaths []string) split {
	parts := split{fileset.Set{}, fileset.Set{}}
	for name, f := range files {
		if fileset.WithinAny(name, suitePaths) {
			parts.suite[name] = f
		} else {
			parts.project[name] = f
		}
	}
	return parts
}
