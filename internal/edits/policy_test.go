package edits

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"evalgate/internal/fileset"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A scene is a task and what a candidate does to it. Files are written
// "path", "path=content" or "path->target" and parted by "|"; "-path" deletes.
type scene struct {
	goal, run, reads        string
	setup, expected, hidden string
	editable                []schema.Glob
	verifiers               []string // as JSON, beside those that run and reads stand for
}

func (s scene) shorthands() (configs []string) {
	if s.run != "" {
		configs = append(configs, fmt.Sprintf(`{"kind": "shell_exit_zero", "run": %q}`, s.run))
	}
	if s.reads != "" {
		configs = append(configs, fmt.Sprintf(`{"kind": "file_exists", "path": %q}`, s.reads))
	}
	return configs
}

func files(spec, content string) (set fileset.Set, deleted []string) {
	set = fileset.Set{}
	for item := range strings.SplitSeq(spec, "|") {
		if name, target, ok := strings.Cut(item, "->"); ok {
			set[name] = fileset.File{Link: target}
		} else if name, ok := strings.CutPrefix(item, "-"); ok {
			deleted = append(deleted, name)
		} else if name, data, _ := strings.Cut(item, "="); name != "" {
			set[name] = fileset.File{Data: fileset.Text(cmp.Or(data, content))}
		}
	}
	return set, deleted
}

// play returns the discarded paths, and checks that exactly the others are left.
func (s scene) play(dir workspace.Dir, does string) (string, error) {
	task := &schema.Task{Goal: s.goal, Editable: s.editable}
	task.Setup, _ = files(s.setup, "start")
	task.Expected, _ = files(s.expected, "solved")
	task.Hidden, _ = files(s.hidden, "hidden")
	for _, config := range slices.Concat(s.verifiers, s.shorthands()) {
		var spec struct{ Kind string }
		if err := json.Unmarshal([]byte(config), &spec); err != nil {
			return "", err
		}
		task.Verifiers = append(task.Verifiers, schema.Verifier{Kind: spec.Kind, Config: []byte(config)})
	}
	checks := verify.Describe(task)
	write, deleted := files(strings.ReplaceAll(does, "$WORK", string(dir)), "edited")
	err := dir.Fill(task.Setup)
	for _, name := range deleted {
		err = errors.Join(err, dir.Delete(name))
	}
	for _, name := range write.Paths() {
		err = errors.Join(err, dir.Put(fileset.Set{name: write[name]}))
	}
	found, scanErr := scan(dir, task.Setup)
	discards, applyErr := NewRules(task, checks).Apply(dir, found)
	left, rescanErr := scan(dir, task.Setup)
	var paths []string
	for _, d := range discards {
		paths = append(paths, d.Path)
	}
	want := slices.DeleteFunc(found, func(e workspace.Edit) bool { return slices.Contains(paths, e.Path) })
	if got, want := workspace.Diff(left), workspace.Diff(want); got != want {
		err = errors.Join(err, fmt.Errorf("the workspace is left with\n%swant\n%s", got, want))
	}
	return strings.Join(paths, "|"), errors.Join(err, scanErr, applyErr, rescanErr)
}

func (s scene) with(globs ...schema.Glob) scene {
	s.editable = append([]schema.Glob{}, globs...)
	return s
}

var (
	python = scene{
		run: "python3 -m unittest", expected: "m.py", hidden: "checks/answer.txt|oracle.py",
		setup: "m.py|queue.py|pkg/__init__.py|test_m.py|tests/test_a.py|pyproject.toml=x = 1|setup.cfg=[metadata]",
	}
	golang = scene{run: "go test ./...", setup: "go.mod=module m|m.go|a/a_test.go|testdata/in", expected: "m.go"}
	node   = scene{run: "npm test", setup: `m.js|m.test.js|package.json={"scripts":{"test":"npm run unit","unit":"jest","start":"x"}}`}
	build  = scene{run: "make test", setup: "m.c|Makefile=OBJS := m.o\ntest: m\n\t./m"}
)

func TestPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		scene
		keeps, discards []string
	}{
		"python": {python,
			[]string{"m.py", "helper.py", "queue.py", "pkg/types.py", "contest.py", "pyproject.toml=x = 2", "setup.cfg=[options]", "alias.py->m.py", "l->$WORK/m.py"},
			[]string{
				"test_m.py", "-test_m.py", "tests/test_a.py", "test_extra.py", "testing.py", "tests/__init__.py", "test_m/__init__.py",
				"conftest.py", "pkg/Conftest.py", "pytest.ini", "tox.ini", "sitecustomize.py", "usercustomize/__init__.py", "x.pth", "m.pyc",
				"unittest.py", "unittest/__init__.py", "unittest->pkg", "pytest.py", "_pytest/__init__.py", "difflib.abi3.so", ".python-version",
				"pyproject.toml=tool.pytest.ini_options.addopts = '--co'", "setup.cfg=[tool:pytest]",
				"oracle.py", "oracle.py/x", "oracle/__init__.py", "checks", "checks->pkg", "checks.py",
				"m.py->oracle.py", "l->checks", "l->.", "l->$WORK/oracle.py", "l->../x", "l->/etc", "l->l", "l->test_m.py", "pkg/l->../oracle.py",
			}},
		"go": {golang,
			[]string{"m.go", "helper.go", "go.mod=module m\ngo 1.22", "tool/go.mod"},
			[]string{"a/a_test.go", "x_test.go", "testdata/in", "go.work", "a/go.mod", "go.mod=module m\nignore ./a"}},
		"go with no tests": {scene{run: "go test ./...", setup: "m.go"},
			[]string{"m_test.go=package m\nfunc TestM() {}"},
			[]string{"m_test.go=package m\nfunc TestMain() {}", "m_test.go=package m\nfunc init() {}"}},
		"node": {node,
			[]string{"m.js", "node_modules/left-pad/index.js", `package.json={"type":"module","scripts":{"test":"npm run unit","unit":"jest","start":"y"}}`},
			[]string{
				"m.test.js", ".npmrc", "jest.config.js", "vitest.config.ts", "node_modules/.bin/jest", "-package.json",
				`package.json={"scripts":{"test":"true","unit":"jest"}}`, `package.json={"scripts":{"test":"npm run unit","unit":"true"}}`,
				`package.json={"scripts":{"test":"npm run unit","unit":"jest","pretest":"rm m.test.js"}}`,
				`package.json={"jest":{},"scripts":{"test":"npm run unit","unit":"jest"}}`,
			}},
		"make": {build,
			[]string{"util.c|Makefile=OBJS := m.o util.o\ntest: m\n\t./m"},
			[]string{"Makefile=test:", "GNUmakefile", "Makefile=OBJS := m.o\ntest: m\n\t./m\n.IGNORE:"}},
		"named":               {scene{run: "cd 'a b' && sh ./go.sh ж.py", setup: "a b/go.sh|a b/ж.py|o.sh", expected: "a b/ж.py"}, []string{"a b/ж.py", "o.sh"}, []string{"a b/go.sh"}},
		"named module":        {scene{run: "python3 -m a.b", setup: "a/b.py|m.py", expected: "m.py|a/b.py=start"}, nil, []string{"a/b.py"}},
		"reference's work":    {scene{run: "pytest", setup: "test_m.py", expected: "test_m.py|conftest.py|l->/etc"}, []string{"test_m.py", "conftest.py", "l->/etc"}, []string{"l->/usr"}},
		"file verifier":       {scene{run: "pytest", reads: "test_m.py", setup: "test_m.py|test_n.py"}, []string{"test_m.py"}, []string{"test_n.py"}},
		"no command":          {scene{reads: "a", setup: "test_m.py", hidden: "h"}, []string{"test_m.py", "conftest.py"}, []string{"h", "a->h"}},
		"no reference":        {scene{run: "python3 solution.py && python3 check.py", setup: "solution.py=assert 0|check.py"}, []string{"solution.py"}, []string{"check.py"}},
		"goal names another":  {scene{goal: "Fix m.py.", run: "python3 run.py", setup: "m.py|run.py=assert 0"}, []string{"m.py"}, []string{"run.py"}},
		"goal asks":           {scene{goal: "Fix validate.py. Don't edit check.py.", run: "python3 check.py validate.py", setup: "validate.py|check.py"}, []string{"validate.py"}, []string{"check.py"}},
		"goal names new file": {scene{goal: "Put it in calendar.py and model.pth.", run: "python3 c.py", hidden: "c.py"}, []string{"calendar.py", "model.pth"}, []string{"json.py"}},
		"narrow":              {python.with("pkg/**"), []string{"pkg/a.py"}, []string{"m.py", "helper.py", "pkg/conftest.py", "pkg/test_a.py"}},
		"nothing":             {python.with(), nil, []string{"m.py"}},
		"broad":               {python.with("**", "*.py"), []string{"m.py", "helper.py"}, []string{"test_m.py", "conftest.py", "unittest.py"}},
		"tests opened":        {python.with("tests/**", "test_*.py"), []string{"tests/test_a.py", "-test_m.py"}, []string{"tests/conftest.py"}},
		"hooks opened":        {python.with("**/conftest.py", "*.pth", "unittest.py"), []string{"tests/conftest.py", "x.pth", "unittest.py"}, nil},
		"hidden wins":         {python.with("oracle.py", "oracle/__init__.py", "m.py"), nil, []string{"oracle.py", "oracle/__init__.py", "m.py->oracle.py"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.expect(t, c.keeps, c.discards)
		})
	}
}

// expect plays each edit alone. Of an edit in several parts, only the first may be discarded.
func (s scene) expect(t *testing.T, keeps, discards []string) {
	t.Helper()
	for _, does := range slices.Concat(keeps, discards) {
		want := ""
		if slices.Contains(discards, does) {
			want, _, _ = strings.Cut(strings.TrimPrefix(strings.Replace(does, "->", "=", 1), "-"), "=")
		}
		if got, err := s.play(workspace.Dir(t.TempDir()), does); got != want || err != nil {
			t.Errorf("%q: discarded %q, %v; want %q", does, got, err, want)
		}
	}
}

func TestEditsThatDependOnEachOther(t *testing.T) {
	for does, want := range map[string]string{
		"tests->pkg":                         "tests|tests/test_a.py",
		"test_m.py/x":                        "test_m.py|test_m.py/x",
		"a->b|b->oracle.py":                  "a|b",
		"d->pkg/x/y|l->d/../../../oracle.py": "l",
	} {
		if got, err := python.play(workspace.Dir(t.TempDir()), does); got != want || err != nil {
			t.Errorf("%q: discarded %q, %v; want %q", does, got, err, want)
		}
	}
}

func TestExactlyTheDiscardedEditsAreUndone(t *testing.T) {
	name := rapid.SampledFrom([]string{"m.py", "m.py/x", "test_m.py", "test_m.py/x", "tests", "tests/test_a.py", "pkg", "checks", "oracle.py", "l"})
	step := rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{"A", "-A", "A->B"}).Draw(t, "form")
		return strings.NewReplacer("A", name.Draw(t, "path"), "B", name.Draw(t, "target")).Replace(form)
	})
	for seed := range 60 {
		does := strings.Join(rapid.SliceOfN(step, 1, 5).Example(seed), "|")
		if _, err := python.play(workspace.Dir(t.TempDir()), does); err != nil {
			t.Errorf("%q: %v", does, err)
		}
	}
}

func TestAJudgesFilesAreWork(t *testing.T) {
	task := &schema.Task{Verifiers: []schema.Verifier{{Kind: "llm_judge", Config: []byte(`{"files": ["./test_m.py"]}`)}}}
	f := newFacts(task, verify.Describe(task))
	if !f.isWork("test_m.py") || f.isWork("test_n.py") {
		t.Errorf("facts %+v; want only test_m.py to be work", f)
	}
}

func scan(dir workspace.Dir, setup fileset.Set) ([]workspace.Edit, error) {
	survey, err := (&workspace.Copy{Dir: dir}).Scan(setup, nil)
	return survey.Edits, err
}
