package load

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

func TestDefaults(t *testing.T) {
	s := tree{}.load(t)
	equal(t, "trials", []int{s.Trials, s.BaselineTrials, s.Planned(s.Tasks[0])}, []int{0, 10, 3})
	equal(t, "gate", s.Gate,
		schema.Gate{
			FalseAlarmRate: 0.05, Scope: "tasks", Control: true,
			Probes: []string{"reference", "fake_success", "wrong", "judge"},
		})
	c, err := s.Candidate("")
	must(t, err)
	equal(t, "candidate", *c,
		schema.Candidate{Name: "a", Run: schema.Command{Shell: "true"}, Timeout: schema.Duration{Duration: 10 * time.Minute}})
}

func TestChoosingACandidate(t *testing.T) {
	const second = "candidates: other: builtin: \"fake_success\"\n"
	s := suiteWith(second).load(t)
	_, err := s.Candidate("")
	wantError(t, err, "several candidates (a, other)")
	_, err = s.Candidate("othr")
	wantError(t, err, `did you mean "other"?`)
	c, err := suiteWith(second + `default_candidate: "other"`).load(t).Candidate("")
	must(t, err)
	equal(t, "builtin", c.Builtin, schema.FakeSuccess)
}

func TestFolderAndInlineFilesJoin(t *testing.T) {
	task := taskWith("setup: files: \"./in/line\": \"1\"\nshared: [\"lib\"]\ntrials: 7").with(tree{
		"tasks/t/buggy/a b/ж.py": "2", "tasks/t/expected/e": "3", "tasks/t/hidden/h": "4", "lib/x": "5",
	}).load(t).Tasks[0]
	equal(t, "setup", task.Setup,
		fileset.Set{"in/line": {Data: fileset.Text("1")}, "a b/ж.py": {Data: fileset.Text("2")}})
	equal(t, "expected", task.Expected.Paths(), []string{"e"})
	equal(t, "hidden", task.Hidden.Paths(), []string{"h", "lib/x"})
	equal(t, "trials", task.Trials, 7)
}

func TestWaysToWriteATask(t *testing.T) {
	const (
		embeds   = "@extern(embed)\n"
		embedded = "goal: _ @embed(file=\"goal.txt\", type=text)\n" + verifies
		imports  = "import \"example.com/s/lib\"\n"
		imported = "goal: lib.Goal\n" + verifies
	)
	inline := func(prefix, body string) tree {
		return tree{taskFile: "", schema.SuiteFile: prefix + head + "tasks: t: {\n" + body + "}\n"}
	}
	library := tree{"cue.mod/module.cue": module, "lib/lib.cue": "package lib\nGoal: \"g\""}
	windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	want := tree{}.load(t).Tasks[0].Digest
	for name, c := range map[string]struct {
		files   tree
		sources []string
	}{
		"inline": {inline("", goal+verifies), nil},
		"BOM and CRLF": {tree{schema.SuiteFile: windows(head),
			taskFile: windows("goal: \"\"\"\n\tg\n\t\"\"\"\n" + verifies)}, nil},
		"one package in both": {tree{schema.SuiteFile: "package p\n" + head, taskFile: "package p\n" + goal + verifies},
			nil},
		"package and module": {tree{"cue.mod/module.cue": module, schema.SuiteFile: "package p\n" + head,
			taskFile: "package p\n" + goal + verifies}, nil},
		"package of two files": {inline("package p\n", "goal: _g\n"+verifies).with(tree{"more.cue": "package p\n_g: \"g\"", "other.cue": "package q\nx: 1"}), []string{"more.cue"}},
		"sibling with a BOM":   {inline("package p\n", "goal: _g\n"+verifies).with(tree{"more.cue": windows("package p\n_g: \"g\"")}), []string{"more.cue"}},
		"standard library":     {tree{taskFile: "import \"strings\"\ngoal: strings.ToLower(\"G\")\n" + verifies}, nil},
		"helpers":              {tree{taskFile: "#G: \"g\"\n_g: #G\nlet G = _g\ngoal: G\n" + verifies}, nil},
		"import in a task":     {library.with(tree{taskFile: imports + imported}), []string{"lib/lib.cue"}},
		"import in the suite":  {library.with(inline("package p\n"+imports+"candidates: a: meta: model: lib.Goal\n", imported)), []string{"lib/lib.cue"}},
		"embed in a task":      {tree{taskFile: embeds + embedded, "tasks/t/goal.txt": "g"}, []string{"tasks/t/goal.txt"}},
		"embed in the suite":   {inline(embeds, embedded).with(tree{"goal.txt": "g"}), []string{"goal.txt"}},
		"embed in a module":    {library.with(inline(embeds+"package p\n", embedded)).with(tree{"goal.txt": "g"}), []string{"goal.txt"}},
		"embed by glob": {
			inline(embeds+"_d: _ @embed(glob=\"data/*.json\")\n", "goal: _d[\"data/a b.json\"].goal\n"+verifies).with(tree{"data/a b.json": `{"goal": "g"}`}),
			[]string{"data/a b.json"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.files.load(t)
			equal(t, "digest", s.Tasks[0].Digest, want)
			for _, source := range append(c.sources, schema.SuiteFile) {
				if !slices.Contains(s.Sources, s.Path(source)) {
					t.Errorf("Sources = %q; want %s among them", s.Sources, source)
				}
			}
		})
	}
}

func TestGeneratedTasksAreSortedByID(t *testing.T) {
	s := tree{
		"rows.json": `["z/1", "задача 2", "a b"]`,
		schema.SuiteFile: "@extern(embed)\n" + head +
			"_rows: _ @embed(file=\"rows.json\")\nfor r in _rows {tasks: (r): {\ngoal: r\n" + verifies + "}}",
	}.load(t)
	var ids []string
	for _, task := range s.Tasks {
		ids = append(ids, task.ID)
	}
	equal(t, "ids", ids, []string{"a b", "t", "z/1", "задача 2"})
}

func TestTaskJSONEqualsItsTranslation(t *testing.T) {
	for verifier, translation := range map[string]string{
		`{"name": "file_equals", "args": {"path": "a"}}`:                                      `{kind: "file_equals", path: "a"}`,
		`{"name": "file_equals", "args": {"path": "a", "normalize_trailing_newline": false}}`: `{kind: "file_equals", path: "a", exact_final_newline: true}`,
		`{"name": "regex_match", "args": {"path": "a", "pattern": "^x\\("}}`:                  `{kind: "regex_match", path: "a", pattern: "^x\\("}`,
		`{"name": "shell_exit_zero", "args": {"argv": ["a", "b c"]}}`:                         `{kind: "shell_exit_zero", run: ["a", "b c"], timeout: "10s"}`,
		`{"name": "shell_exit_zero", "args": {"argv": ["a"], "timeout_seconds": 0.5}}`:        `{kind: "shell_exit_zero", run: ["a"], timeout: "0.5s"}`,
	} {
		files := tree{"tasks/t/buggy/a": "1", "tasks/t/expected/a": "2"}
		fromJSON := files.with(jsonTask(verifier))
		fromJSON["tasks/t/task.json"] = "\ufeff" + strings.ReplaceAll(fromJSON["tasks/t/task.json"], "\n", "\r\n")
		got, want := fromJSON.load(t).Tasks[0], files.with(verifiers(translation)).load(t).Tasks[0]
		equal(t, verifier, []string{got.ID, got.Digest}, []string{"j", want.Digest})
	}
}

func TestCheckAddsProblems(t *testing.T) {
	check := func(task *schema.Task) schema.Problems {
		return schema.Problems{{Pos: task.Verifiers[0].Pos, Message: "no good"}}
	}
	_, err := (&Loader{Root: tree{}.write(t), Check: check}).Load()
	wantError(t, err, "tasks/t/task.cue:2:13: no good")
}

func TestFindRoot(t *testing.T) {
	root, err := filepath.EvalSymlinks(tree{}.write(t))
	must(t, err)
	got, err := FindRoot(filepath.Join(root, "tasks", "t"))
	must(t, err)
	equal(t, "root", got, root)
	must(t, os.Remove(filepath.Join(root, schema.SuiteFile)))
	_, err = FindRoot(root)
	wantError(t, err, "no evalgate.cue in")
}
