package baseref

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/internal/baseline"
	"evalgate/internal/load"
	"evalgate/internal/render/wording"
	"evalgate/schema"
)

// An object is a struct of a suite's file.
type object = map[string]any

type list = []any

func files(name, content string) object { return object{"files": object{name: content}} }

func task(verifier object) object {
	return object{"goal": "g", "tags": list{"x"}, "verifiers": list{verifier}}
}

// verifiers has the least that each kind needs.
var verifiers = map[string]object{
	"answer":          {"number": 1},
	"tool_calls":      {"called": list{object{"name": "a"}}, "never": list{object{"name": "b"}}},
	"data_matches":    {"path": "a"},
	"file_absent":     {"path": "a"},
	"file_equals":     {"path": "a"},
	"file_exists":     {"path": "a"},
	"file_unchanged":  {"path": "a"},
	"llm_judge":       {"model": "m", "rubric": "r", "files": list{"a"}},
	"output_equals":   {"run": "true"},
	"regex_match":     {"path": "a", "pattern": "a"},
	"score":           {"run": "true"},
	"shell_exit_zero": {"run": "true"},
	"tests_pass":      {},
}

func verifier(kind string, fields object) object {
	v := object{"kind": kind}
	maps.Copy(v, verifiers[kind])
	maps.Copy(v, fields)
	return v
}

// suiteWith returns a suite in which each dotted path is set, or with nil left out.
// Its candidate, its task and that task's tag are all named x.
func suiteWith(settings ...object) object {
	suite := object{
		"suite":      "s",
		"candidates": object{"x": object{"run": "true"}},
		"tasks":      object{"x": task(verifier("file_exists", nil))},
	}
	for _, group := range settings {
		for path, value := range group {
			set(suite, strings.Split(path, "."), value)
		}
	}
	return suite
}

// set puts a copy of value at path. A list stands for its first element, whatever the step is named.
func set(in any, path []string, value any) {
	if elements, ok := in.(list); ok {
		if len(path) == 1 {
			elements[0] = value
		} else {
			set(elements[0], path[1:], value)
		}
		return
	}
	fields, name := in.(object), path[0]
	switch {
	case len(path) > 1:
		if fields[name] == nil {
			fields[name] = object{}
		}
		set(fields[name], path[1:], value)
	case value == nil:
		delete(fields, name)
	default:
		var copied any
		data, _ := json.Marshal(value)
		_ = json.Unmarshal(data, &copied)
		fields[name] = copied
	}
}

// A repo holds a suite at its top, and a repository of its own in other/.
type repo struct {
	t   *testing.T
	dir string
}

func newRepo(t *testing.T) repo {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	r := repo{t, dir}
	for _, name := range []string{"one/Dockerfile", "two/Dockerfile", "other/a"} {
		r.write(name, "FROM "+name)
	}
	r.write(".gitignore", "/other\n")
	r.git("init", "-b", "main")
	r.git("-C", "other", "init")
	return r
}

func (r repo) write(name, content string) {
	name = filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(r.t, os.WriteFile(name, []byte(content), 0o644))
}

func (r repo) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir = r.dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit commits all of the repository in folder, and returns the commit.
func (r repo) commit(folder string) string {
	r.git("-C", folder, "add", "-A")
	r.git("-C", folder, "commit", "--allow-empty", "-m", "Change")
	return r.git("-C", folder, "rev-parse", "HEAD")
}

func (r repo) writeSuite(suite object) {
	data, err := json.Marshal(suite)
	must(r.t, err)
	r.write(schema.SuiteFile, string(data))
}

// review commits was, changes it to now, and returns what needs approval, one a line.
func (r repo) review(was, now object) string {
	r.writeSuite(was)
	r.commit(".")
	r.writeSuite(now)
	return r.changes()
}

func (r repo) changes() string {
	suite, err := (&load.Loader{Root: r.dir}).Load()
	must(r.t, err)
	candidate, err := suite.Candidate("")
	must(r.t, err)
	ref, err := Load(r.t.Context(), "main", suite, "", candidate)
	must(r.t, err)
	must(r.t, ref.invalid)
	findings, err := ref.Changes(suite, candidate, baseline.Store{Root: r.dir, Candidate: candidate.Name})
	must(r.t, err)
	var lines []string
	for _, f := range findings {
		lines = append(lines, wording.Title(f))
	}
	return strings.Join(lines, "\n")
}

// expect checks that the findings have want in them or, for "", that there are none.
func expect(t *testing.T, findings, want string) {
	t.Helper()
	if !strings.Contains(findings, want) || want == "" && findings != "" {
		t.Errorf("want %q; the findings are:\n%s", want, findings)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
