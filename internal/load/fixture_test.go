package load

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"evalgate/schema"
)

// Pieces of a valid suite, each a whole number of lines.
const (
	head     = "suite: \"s\"\ncandidates: a: run: \"true\"\n"
	goal     = "goal: \"g\"\n"
	verifies = "verifiers: [{kind: \"shell_exit_zero\", run: \"true\"}]\n"
	module   = "module: \"example.com/s\"\nlanguage: version: \"v0.17.0\"\n"
	taskFile = "tasks/t/task.cue"
)

// A tree maps paths to text. Empty text leaves the file out.
type tree map[string]string

// write lays the tree over a valid suite with one task, t, and returns its folder.
func (files tree) write(t testing.TB) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "my suite é")
	for name, content := range (tree{schema.SuiteFile: head, taskFile: goal + verifies}).with(files) {
		if content == "" {
			continue
		}
		name = filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
	return root
}

func (files tree) with(other tree) tree {
	merged := tree{}
	for _, layer := range []tree{files, other} {
		for name, content := range layer {
			merged[name] = content
		}
	}
	return merged
}

func (files tree) load(t *testing.T) *schema.Suite {
	t.Helper()
	return loadRoot(t, files.write(t))
}

func loadRoot(t *testing.T, root string) *schema.Suite {
	t.Helper()
	suite, err := (&Loader{Root: root}).Load()
	must(t, err)
	return suite
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v; want one with %q", err, part)
	}
}

// jsonTask is a tree whose task t is a task.json with the given verifier.
func jsonTask(verifier string) tree {
	return tree{taskFile: "", "tasks/t/task.json": "{\n\"id\": \"j\",\n\"goal\": \"g\",\n\"verifier\": " + verifier + "\n}\n"}
}
