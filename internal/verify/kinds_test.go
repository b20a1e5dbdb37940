package verify

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// texts makes a set of alternating paths and contents.
func texts(pairs ...string) fileset.Set {
	set := fileset.Set{}
	for i := 0; i < len(pairs); i += 2 {
		set[pairs[i]] = fileset.File{Data: fileset.Text(pairs[i+1])}
	}
	return set
}

// outcome judges edits to a task with one verifier, whose commands really
// run. It returns "pass", or a message after "fail: ", "error: " or "invalid: ".
func outcome(t *testing.T, task schema.Task, kind, config string, edits fileset.Set) string {
	t.Helper()
	task.Verifiers = []schema.Verifier{{Kind: kind, Config: []byte(config)}}
	set, problems := Compile(&task)
	if problems != nil {
		return "invalid: " + problems[0].Message
	}
	w := realWorkspace(t, task.Setup.With(edits).With(task.Hidden))
	if task.HasReference() {
		learn := sync.OnceValues(func() (Reference, error) {
			return set.Learn(t.Context(), func(use func(Workspace) error) error {
				return use(realWorkspace(t, task.Setup.With(task.Expected).With(task.Hidden)))
			})
		})
		w.Reference = func(context.Context, bool) (Reference, error) { return learn() }
	}
	result, err := set.Verify(t.Context(), w)
	if err != nil {
		return "error: " + err.Error()
	} else if !result.Passed {
		return "fail: " + strings.TrimPrefix(result.Message, kind+": ")
	}
	return "pass"
}

// realWorkspace returns a workspace whose commands really run.
func realWorkspace(t *testing.T, files fileset.Set) Workspace {
	t.Helper()
	dir := t.TempDir()
	w := Workspace{Dir: workspace.Dir(dir), Exec: func(ctx context.Context, e Exec) (Output, error) {
		var stdout, stderr strings.Builder
		cmd := exec.CommandContext(ctx, e.Argv[0], e.Argv[1:]...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, io.MultiWriter(&stdout, e.Stream), &stderr
		if err := cmd.Run(); cmd.ProcessState == nil {
			return Output{}, err
		}
		return Output{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}, nil
	}}
	if err := w.Fill(files); err != nil {
		t.Fatal(err)
	}
	return w
}

type kindCase struct {
	config string
	edits  fileset.Set
	want   string // "pass", or part of another outcome
}

func checkKind(t *testing.T, task schema.Task, kind string, cases []kindCase) {
	t.Helper()
	for _, c := range cases {
		got := outcome(t, task, kind, c.config, c.edits)
		if (got == "pass") != (c.want == "pass") || !strings.Contains(got, c.want) {
			t.Errorf("%s %s on %q gave %q; want %q", kind, c.config, fmt.Sprint(c.edits), got, c.want)
		}
	}
}

func TestFileKinds(t *testing.T) {
	task, link := schema.Task{Setup: texts("keep", "a\n"), Hidden: texts("h/x", "")}, fileset.Set{"f": {Link: "keep"}}
	const f = `{"path":"f"}`
	checkKind(t, task, "file_exists", []kindCase{
		{f, texts("f", ""), "pass"}, {f, texts("f/g", ""), "pass"}, {f, nil, "fail: f does not exist"}, {f, link, "fail: f is a link"},
		{`{"path":"h/"}`, nil, "invalid: file_exists: the hidden files"},
	})
	checkKind(t, task, "file_absent", []kindCase{
		{f, nil, "pass"}, {f, texts("f", ""), "fail: f exists"}, {f, fileset.Set{"f": {Link: "nowhere"}}, "fail: f exists"},
		{`{"path":"f/g"}`, link, "fail: f is a link"},
	})
	checkKind(t, task, "file_unchanged", []kindCase{
		{`{"path":"./keep"}`, nil, "pass"}, {`{"path":"keep"}`, texts("keep", "a"), "fail: keep was changed"}, {f, nil, "invalid"},
	})
	const negated = `{"path":"f","pattern":"^TODO","negate":true}`
	checkKind(t, task, "regex_match", []kindCase{
		{negated, texts("f", "done"), "pass"}, {negated, texts("f", "a\nTODO"), "fail: line 2 of f"}, {negated, nil, "fail: f does not exist"},
	})
}

func TestStdoutPatternNeverOverridesTheStatus(t *testing.T) {
	checkKind(t, schema.Task{}, "shell_exit_zero", []kindCase{
		{`{"run":"echo ok","stdout":"^ok$"}`, nil, "pass"},
		{`{"run":"echo ok >&2","stdout":"^ok$"}`, nil, "fail: nothing that"},
		{`{"run":"echo ok; exit 3","stdout":"^ok$"}`, nil, "status 3"},
	})
}

func TestOutputEquals(t *testing.T) {
	checkKind(t, schema.Task{}, "output_equals", []kindCase{
		{`{"run":["cat"],"stdin":"$(é) 'a'\r\n","stdout":"$(é) 'a'"}`, nil, "pass"},
		{`{"run":"ls -A","stdin":"x","stdout":""}`, nil, "pass"},
		{`{"run":"echo a","stdout":"a","exact_final_newline":true}`, nil, "only in line endings"},
		{`{"run":"cat","cases":[{"stdin":"a","stdout":"a"},{"stdin":"b","stdout":"c"}]}`, nil, "-c\n+b\nits input was:\nb"},
		{`{"run":"echo a; false","stdout":"a"}`, nil, "status 1"},
		{`{"run":["./built"],"stdin":"x","stdout":""}`, nil, "fail: ./built is missing"},
		{`{"run":["no-such-tool"],"stdin":"x","stdout":""}`, nil, "error: "},
		{`{"run":"cat"}`, nil, "invalid"},
		{`{"run":"cat","stdout":"","cases":[{"stdout":""}]}`, nil, "invalid"},
	})
}

func TestDataMatchesCUE(t *testing.T) {
	for _, c := range [][3]string{
		{`port: int & >1024`, "\ufeffport: 8080\r\nother: 1", "pass"},
		{`port: int & >1024`, "port: 80", "out of bound"},
		{`port: 8080`, "{}", "port is missing"},
		{`port: *8080 | int`, "{}", "port is missing"},
		{`port!: int`, "{}", "port"},
		{`port?: int`, "{}", "pass"},
		{`a: [...{b: true}]`, "a: [{b: true}, {}]", "a[1].b is missing"},
		{`a: [...int]`, "{}", "a is missing"},
		{`a: {}`, "{}", "a is missing"},
		{`a: [1, 2]`, "a: [1]", "fail"},
		{`{a: 1} | {b: 2}`, "b: 2", "pass"},
		{`{a: 1} | {b: 2}`, "c: 3", "fail"},
		{`*{a: 1} | {b: 2}`, "{}", "fail"},
		{`a: int, if a > 1 {b: 1}`, "a: 2", "b is missing"},
		{`#P: {n: string}, p: #P`, "p: {n: x}", "pass"},
		{`#P: {n: string}, p: #P`, "p: {n: x, m: y}", "not allowed"},
		{`a: int, b: a + 1`, "{a: 1, b: 2}", "pass"},
		{"import \"strings\"\nd: strings.HasPrefix(\"2020\")", "d: 2020-01-02", "pass"},
		{`[{a: 1}, {a: 2}]`, "a: 1\n---\na: 2", "pass"},
		{`a: {x: 1, y: 2}`, "a: {x: 1}\na: {y: 2}", "not valid YAML"},
		{`a?: 1`, "", "it is empty"},
		{`a: 1`, "null", "fail"},
		{`a: (`, "", "invalid"},
		{`a: strng`, "", "invalid"},
		{`a: 1 & 2`, "", "invalid"},
	} {
		checkKind(t, schema.Task{}, "data_matches", []kindCase{{fmt.Sprintf(`{"path":"f.yml","cue":%q}`, c[0]), texts("f.yml", c[1]), c[2]}})
	}
}

func TestDataMatchesJSONSchema(t *testing.T) {
	task := schema.Task{Hidden: texts("s/a é.json", `{"$ref":"b.yaml"}`, "s/b.yaml", "required: [port]")}
	for _, c := range [][3]string{
		{`{"required":["port"]}`, `{"port":1}`, "pass"},
		{`{"required":["port"],"properties":{"port":{"default":1}}}`, `{}`, "missing property 'port'"},
		{`"{\"type\":\"integer\"}"`, `1.0`, "pass"},
		{`"s/a é.json"`, `{}`, "missing property 'port'"},
		{`{"$ref":"s/b.yaml"}`, `{"port":1}`, "pass"},
		{`{}`, `{} junk`, "not valid JSON"},
		{`"absent.json"`, `{}`, "there is no hidden/absent.json"},
		{`{"type":"strng"}`, `{}`, "invalid"},
		{`{"$ref":"other:schema"}`, `{}`, "never fetched"},
		{`{},"cue":"a: 1"`, `{}`, "exactly one"},
	} {
		checkKind(t, task, "data_matches", []kindCase{{`{"path":"f","json_schema":` + c[0] + `}`, texts("f", c[1]), c[2]}})
	}
}

func FuzzOnlyDataWithTheFieldMatches(f *testing.F) {
	for _, seed := range []string{"k: 1", "{}", "- 1", "a: &a [*a]", "<<: {k: 1}", "? [a]\n: b", "k: .nan", "#k: 1"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		document, err := decodeData("yaml", data)
		if err != nil || cueConstraint("k: 1").validate(document) != nil {
			return
		}
		if fields, _ := document.(map[string]any); fields["k"] == nil {
			t.Errorf("%q matches k: 1", data)
		}
	})
}
