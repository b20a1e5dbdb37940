package load

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"evalgate/schema"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func suiteWith(lines string) tree { return tree{schema.SuiteFile: head + lines} }
func taskWith(lines string) tree  { return tree{taskFile: goal + verifies + lines} }
func verifiers(list string) tree  { return tree{taskFile: goal + "verifiers: [\n" + list + "\n]\n"} }

var mistakes = []struct {
	name  string
	files tree
}{
	{"suite typos", suiteWith("trails: 3\nbudget: cots: 1\ninvariants: lint: rnu: \"x\"\nzzzzzzzz: 1")},
	{"suite typo beside inline tasks", suiteWith("trails: 3\nretries: -1\ntasks: u: {\n" + goal + verifies + "}")},
	{"suite required fields", tree{schema.SuiteFile: "trials: 3"}},
	{"suite types", suiteWith("trials: \"3\"\nbaseline_trials: 0\nretry_delay: 5\ngate: []\ntasks: [1]")},
	{"suite is a list", tree{schema.SuiteFile: "[1]"}},
	{"suite syntax", suiteWith("trials: {\n")},
	{"suite conflict", suiteWith("trials: 3\ntrials: 4\ntrails: 1")},
	{"suite unresolved reference", suiteWith("trials: nope\nretries: alsoNope")},
	{"suite incomplete", suiteWith("trials: int\ndefault_candidate: string")},
	{"candidate typos", suiteWith("candidates: b: {run: \"x\", networ: true}\ncandidates: c: builtin: \"fake-success\"\ndefault_candidate: \"aa\"")},
	{"candidate types", suiteWith("candidates: b: {run: [], env: [\"A\", \"B=1\"], timeout: \"10\", network: \"yes\", files: \"x\"}\ncandidates: c: \"true\"")},
	{"candidate rules", suiteWith("candidates: b: {}\ncandidates: c: {run: \"x\", builtin: \"fake_success\"}\ncandidates: \"../d\": {run: \"x\", files: [\"gone\"]}")},
	{"candidate rules beside a typo", suiteWith("candidates: b: {}\ncandidates: c: {run: \"x\", files: [\"gone\"]}\ntrails: 1")},
	{"no candidates", tree{schema.SuiteFile: "suite: \"s\"\ncandidates: {}"}},
	{"limit typos", suiteWith("gate: min_pass_rat: 1\ngate: tasks: t: mustpass: true\ngate: false_alarm_rate: 5\ngate: max_drop: 10")},
	{"limit names", suiteWith("gate: tasks: tt: must_pass: true\ngate: tags: pyton: must_pass: true").with(taskWith("tags: [\"python\"]"))},
	{"task typos", tree{taskFile: "gaol: \"g\"\n" + verifies + "setup: file: a: \"x\""}},
	{"task types", taskWith("tags: \"x\"\ntrials: 1.5\ntimeout: 30\nsetup: files: a: 1")},
	{"task id", taskWith("id: \"other\"")},
	{"task id and path beside a typo", taskWith("id: \"other\"\ntag: []\nsetup: files: \"../a\": \"x\"")},
	{"task conflict", taskWith("goal: \"h\"\ntag: []")},
	{"task unresolved reference", tree{taskFile: "goal: nope\n" + verifies}},
	{"task incomplete", tree{taskFile: "goal: string\n" + verifies}},
	{"task unknown import", tree{taskFile: "import \"strngs\"\ngoal: strngs.ToUpper(\"g\")\n" + verifies}},
	{"task paths", taskWith("setup: files: \"../a\": \"x\"\nhidden: files: \"/etc/a\": \"x\"\nshared: [\"gone\"]")},
	{"task shared path", taskWith("shared: [\"../x\"]")},
	{"task file twice", taskWith("setup: files: a: \"x\"\nhidden: files: \"a/b\": \"x\"").with(tree{"tasks/t/buggy/a": "y"})},
	{"task buggy is a file", tree{"tasks/t/buggy": "y"}},
	{"no verifiers", verifiers("")},
	{"verifiers missing", tree{taskFile: goal}},
	{"verifier typos", verifiers("{kind: \"regex_match\", path: \"a\", patern: \"x\"},\n{kind: \"file_equal\", path: \"a\"},\n{knd: \"file_equals\"},\n\"true\",")},
	{"verifier values", verifiers("{kind: \"regex_match\", path: \"../a\", pattern: \"(x\"},\n{kind: \"shell_exit_zero\", run: \" \", timeout: \"0s\"},\n{kind: \"file_equals\"},")},
	{"verifier conflict", verifiers("{kind: \"file_equals\", path: \"a\" & \"b\"},")},
	{"inline task", suiteWith("tasks: \"a/b c\": {\ngoal: 1\nverifiers: [{kind: \"regex_match\", path: \"a\"}]\n}\ntasks: u: 3")},
	{"inline conflict", suiteWith("tasks: u: {\n" + goal + verifies + "goal: \"h\"\n}\ntasks: v: {\ngaol: \"g\"\n" + verifies + "}")},
	{"inline blank id", suiteWith("tasks: \" \": {\n" + goal + verifies + "}")},
	{"duplicate id", suiteWith("tasks: t: {\n" + goal + verifies + "}")},
	{"typo in a package", tree{schema.SuiteFile: "@extern(embed)\n// why\n\n\n" + head + "trails: 3",
		taskFile: "package p\n\n\n" + goal + verifies + "tag: []"}},
	{"missing import", tree{"cue.mod/module.cue": module, taskFile: "import \"example.com/s/lib\"\ngoal: lib.Goal\n" + verifies}},
	{"missing embedded file",
		tree{schema.SuiteFile: "@extern(embed)\n" + head + "_d: _ @embed(file=\"d.json\")\ntasks: _d"}},
	{"folder without a task file", tree{"tasks/u/buggy/a.py": "x", "tasks/task.cue": goal}},
	{"two task files", tree{"tasks/t/task.json": "{}"}},
	{"empty suite", tree{taskFile: ""}},
	{"only litter", tree{taskFile: "", "tasks/t/__pycache__/a.pyc": "x"}},
	{"task.json syntax", jsonTask("{,}")},
	{"task.json typos", tree{taskFile: "", "tasks/t/task.json": `{"id": "j", "gaol": "g", "verifier": {"name": "regex_match", "args": {"path": "a", "patern": "x"}}}`}},
	{"task.json verifier", jsonTask(`{"name": "regex", "args": {}}`)},
	{"task.json values", jsonTask(`{"name": "regex_match", "args": {"path": "/a", "pattern": "(?<=x)"}}`)},
	{"task.json argv", jsonTask(`{"name": "shell_exit_zero", "args": {"argv": "true", "timeout_seconds": 0}}`)},
	{"task.json limit beside a typo", jsonTask(`{"name": "regex_match", "arg": {}}`).with(suiteWith("gate: tasks: j: must_pass: true"))},
	{"every file at once", suiteWith("trails: 3").with(tree{taskFile: "goal: {", "tasks/u/task.cue": goal, "tasks/v/a": "x"})},
}

func TestMistakesAreExplained(t *testing.T) {
	var got strings.Builder
	for _, m := range mistakes {
		root := m.files.write(t)
		_, err := (&Loader{Root: root}).Load()
		if _, ok := errors.AsType[schema.Problems](err); !ok {
			t.Errorf("%s: error = %v; want Problems", m.name, err)
			continue
		}
		fmt.Fprintf(&got, "# %s\n%s\n\n", m.name, strings.ReplaceAll(err.Error(), root, "ROOT"))
	}
	const golden = "testdata/mistakes.golden"
	if *update {
		must(t, os.WriteFile(golden, []byte(got.String()), 0o644))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	equal(t, golden, got.String(), string(want))
}
