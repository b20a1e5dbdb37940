package load

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
)

// solutions joins the subfolders of wrong/ or also_right/ with those declared inline at user.
func (t *taskLoader) solutions(folder string, inline map[string]inlineFiles, user cue.Value) map[string]fileset.Set {
	var names []string
	if slices.Contains(t.entries, folder) {
		entries, err := os.ReadDir(filepath.Join(t.dir, folder))
		if err != nil {
			t.Addf(t.task.Pos, "%v; %s must be a folder of solutions, each a folder", err, folder)
		}
		for _, e := range entries {
			if !fileset.IsLitter(e.Name()) && e.Name() != ".gitkeep" {
				names = append(names, e.Name())
				t.entries = append(t.entries, path.Join(folder, e.Name()))
			}
		}
	}
	for name := range inline {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	solutions := map[string]fileset.Set{}
	for _, name := range names {
		solutions[name] = t.files(path.Join(folder, name), inline[name], cuefile.Field(user, name))
	}
	return solutions
}

// checkNoChange holds a task whose right answer is to do nothing to its word.
func (t *taskLoader) checkNoChange(user cue.Value) {
	at := t.Pos(user.Pos())
	switch {
	case !t.task.NoChange:
	case len(t.task.Expected)+len(t.task.Deletes) > 0:
		t.Addf(at, "no_change: the task also has a reference solution; remove one or the other")
	case len(t.task.Wrong) == 0:
		t.Addf(at, "no_change: nothing shows that the verifiers can reject; add a wrong solution in wrong/<name>/")
	}
}
