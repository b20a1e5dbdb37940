package load

import (
	"flag"
	"os"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"evalgate/schema"
)

var inlineForms = []string{
	`{files: a: "x"}`, `{files: "é/<b>": "\u2028 &"}`, `{files: {}}`, `{files: a: 'x'}`, `{files: a: 1}`, `{files: a: null}`,
	`{files: []}`, `{Files: a: "x"}`, `{files: a: "x", more: 1}`, `{files: "../a": "x"}`, `{}`, `"a"`,
}

// fieldForms are ways to write each field. The first is valid; many of the rest
// have the JSON of a valid one, but not its meaning.
var fieldForms = []struct {
	name  string
	forms []string
}{
	{"goal", []string{`"Zw=="`, `'g'`, `"other"`, `" \n"`, `"\u00a0"`, `""`, `1`, `null`, `string`, `*"g" | string`}},
	{"verifiers", []string{
		`[{kind: "shell_exit_zero", run: "true"}]`, `[close({kind: "shell_exit_zero", run: "true"})]`,
		`[{kind: "shell_exit_zero", run: "true", timeout?: "5s"}]`, `[{kind: "shell_exit_zero", run: "true", [=~"^net"]: true}]`,
		`[{kind: "shell_exit_zero", run: "true", timeout: "5s"}]`, `[{kind: "shell_exit_zero", run: "true", timeout: *"5s" | string}]`,
		`[{kind: "shell_exit_zero", run: '\xb6\xbb\x9e'}]`, `[{kind: "shell_exit_zero", run: "true", _bad: 1 & 2}]`,
		`[{kind: "file_exists", path: "a"}, {kind: "file_absent", path: "/"}]`, `[{kind: "nope"}]`, `[1]`, `[]`, `[...]`, `{a: 1}`,
	}},
	{"setup", inlineForms},
	{"expected", inlineForms},
	{"hidden", inlineForms},
	{"id", []string{`"t"`, `"u"`, `1`}},
	{"trials", []string{`3`, `3.0`, `0`, `"3"`}},
	{"editable", []string{`["a"]`, `["a/"]`, `["a", ...]`, `[1]`}},
	{"image", []string{`{ref: "a"}`, `"a"`, `{ref: "a", cpus: 1.50}`}},
	{"gaol", []string{`"g"`}},
}

// checkAlike loads each task with one memo and with none.
func checkAlike(t rapid.TB, sources ...string) {
	shared := new(memo)
	for _, source := range sources {
		var results []*taskLoader
		for _, m := range []*memo{nil, shared} {
			l := &taskLoader{memo: m}
			l.loadCUE("t", cuecontext.New().CompileString(source, cue.Filename("task.cue")), "")
			results = append(results, l)
		}
		diff := cmp.Diff(results[0].Problems, results[1].Problems) + cmp.Diff(results[0].task, results[1].task)
		if diff != "" {
			t.Fatalf("the memo changed what this loads as:\n%s\n%s", source, diff)
		}
	}
}

func TestMemoChangesNoResult(t *testing.T) {
	for _, f := range fieldForms {
		var sources []string
		for _, form := range f.forms {
			source := f.name + ": " + form + "\n"
			for _, required := range fieldForms[:2] {
				if required.name != f.name {
					source += required.name + ": " + required.forms[0] + "\n"
				}
			}
			sources = append(sources, source, source)
		}
		checkAlike(t, sources...)
	}
}

func TestMemoChangesNoResultInAnyMix(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	task := rapid.Custom(func(t *rapid.T) string {
		var b strings.Builder
		for i, f := range fieldForms {
			if i < 2 || rapid.IntRange(0, 4).Draw(t, "has") == 4 {
				b.WriteString(f.name + ": " + rapid.SampledFrom(f.forms).Draw(t, f.name) + "\n")
			}
		}
		return b.String()
	})
	rapid.Check(t, func(t *rapid.T) { checkAlike(t, rapid.SliceOfN(task, 2, 3).Draw(t, "tasks")...) })
}

// A default would be lost by a task that is decoded from its own JSON.
func TestOnlyAnImageHasDefaults(t *testing.T) {
	source, err := schema.Sources.ReadFile("task.cue")
	must(t, err)
	for line := range strings.Lines(string(source)) {
		if code, _, _ := strings.Cut(line, "//"); strings.Contains(code, ": *") || strings.Contains(code, "| *") {
			t.Errorf("task.cue has a default, so decodeFields must not skip the schema for its field: %s", line)
		}
	}
}

func TestTasksThatDifferInTextShareAnOutline(t *testing.T) {
	outline := func(text string) string {
		return plain(cuecontext.New().CompileString(`goal: "` + text + `", setup: files: (goal): goal` + "\n" + verifies)).outline()
	}
	if a, b := outline("a"), outline("b"); a != b {
		t.Errorf("outlines %s and %s differ", a, b)
	}
}

func TestCacheKeepsInlineTasksUntilASourceChanges(t *testing.T) {
	root := tree{
		schema.SuiteFile: "@extern(embed)\n" + head + `_text: _ @embed(file="tasks/t/x.txt",type=text)` +
			"\ntasks: i: {goal: _text, shared: [\"tasks/t/lib\"], " + verifies + "}",
		"tasks/t/x.txt": "one", "tasks/t/lib/a": "one",
	}.write(t)
	loader := Loader{Root: root, Cache: new(Cache)}
	suite, err := loader.Load()
	must(t, err)
	for _, step := range []struct {
		file, text string
		kept       bool
	}{
		{taskFile, `goal: "new"` + "\n" + verifies, true},
		{"tasks/t/x.txt", "two", false},
		{"tasks/t/lib/a", "two", false},
		{schema.SuiteFile, head + "tasks: i: {" + goal + verifies + "}", false},
	} {
		was := suite.Tasks[0]
		must(t, os.WriteFile(suite.Path(step.file), []byte(step.text), 0o644))
		loader.Cache.Forget([]string{suite.Path(step.file)})
		suite, err = loader.Load()
		must(t, err)
		if diff := cmp.Diff(loadRoot(t, root).Tasks, suite.Tasks); diff != "" {
			t.Errorf("after an edit of %s, the cached load differs from a fresh one:\n%s", step.file, diff)
		}
		if kept := suite.Tasks[0] == was; kept != step.kept {
			t.Errorf("after an edit of %s, the inline task was kept: %t; want %t", step.file, kept, step.kept)
		}
	}
}
