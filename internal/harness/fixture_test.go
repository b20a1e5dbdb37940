package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/internal/load"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// plainSuite has one candidate and one task, both named "x".
const plainSuite = `{
	"suite": "s", "sandbox": "none",
	"candidates": {"x": {"run": "sh \"$EVALGATE_ROOT/agent/run.sh\"", "files": ["agent"]}},
	"tasks": {"x": {
		"goal": "Mend a.", "setup": {"files": {"a": "broken", "b": "b"}}, "expected": {"files": {"a": "ok"}},
		"verifiers": [{"kind": "regex_match", "path": "a", "pattern": "^ok"}]
	}}
}`

// A suiteFixture is a suite on disk.
type suiteFixture struct {
	*testing.T
	root string
}

func newSuiteFixture(t *testing.T, fields ...string) suiteFixture {
	root, err := filepath.EvalSymlinks(t.TempDir())
	f := suiteFixture{t, root}
	f.must(err)
	f.write("agent/run.sh", "echo ok >a\n")
	f.write("lib/tool", "1")
	f.write("evalgate.cue", f.declare(fields...))
	return f
}

func (f suiteFixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f suiteFixture) path(name string) string { return filepath.Join(f.root, name) }

func (f suiteFixture) write(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(content), 0o644))
}

// commit commits all in a folder, and returns the commit.
func (f suiteFixture) commit(dir string) string {
	f.Helper()
	cmd := exec.Command("sh", "-c", `git init -q && git add -A &&
		git -c user.name=t -c user.email=t@example.com -c maintenance.auto=false commit -qm x && git rev-parse HEAD`)
	cmd.Dir, cmd.Env = f.path(dir), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.Output()
	f.must(err)
	return strings.TrimSpace(string(out))
}

// declare returns plainSuite with further fields, each list of them written as `"path": value, ...`.
// In a path, "*" is the entry "x" of a map, and any step into a list is to its first element.
func (f suiteFixture) declare(lists ...string) string {
	f.Helper()
	var suite any
	f.must(json.Unmarshal([]byte(plainSuite), &suite))
	for _, list := range lists {
		var fields map[string]any
		f.must(json.Unmarshal([]byte("{"+list+"}"), &fields))
		for path, value := range fields {
			suite = set(suite, strings.Split(strings.ReplaceAll(path, "*", "x"), "."), value)
		}
	}
	data, err := json.MarshalIndent(suite, "", "\t")
	f.must(err)
	return string(data[1 : len(data)-1])
}

func set(in any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, ok := in.([]any); ok {
		list[0] = set(list[0], path[1:], value)
		return list
	}
	fields, ok := in.(map[string]any)
	if !ok {
		fields = map[string]any{}
	}
	fields[path[0]] = set(fields[path[0]], path[1:], value)
	if fields[path[0]] == nil {
		delete(fields, path[0])
	}
	return fields
}

func (f suiteFixture) load() *schema.Suite {
	f.Helper()
	suite, err := (&load.Loader{Root: f.root}).Load()
	f.must(err)
	return suite
}

// open returns what makes trials of the suite as it is now.
func (f suiteFixture) open() (*Engine, *Candidate, *schema.Task) {
	f.Helper()
	suite := f.load()
	if suite.Harness != nil {
		suite = suite.Enrolled(schema.Roll{"x": ""})
	}
	c, err := NewCandidate(f.Context(), suite, suite.Candidates["x"])
	f.must(err)
	e := newEngine(f.T, suite, 1)
	f.Cleanup(func() { f.must(e.Close()) })
	return e, c, suite.Tasks[0]
}

func (f suiteFixture) key() trial.Key {
	f.Helper()
	e, c, task := f.open()
	return e.Key(c, task)
}

func effectOf(was, now trial.Key) effect {
	switch {
	case was.Agent != now.Agent:
		return onAgent
	case was.Judge != now.Judge:
		return onJudge
	}
	return onNothing
}
