package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// check judges files with one verifier, whose commands end as given. want is
// "pass", or else part of "fail: message" or "error: message".
func check(t *testing.T, kind, config string, files fileset.Set, out Output, execErr error, want string) {
	t.Helper()
	w := Workspace{Dir: workspace.Dir(t.TempDir()), Exec: func(context.Context, Exec) (Output, error) { return out, execErr }}
	set, problems := Compile(&schema.Task{Verifiers: []schema.Verifier{{Kind: kind, Config: []byte(config)}}})
	if err := w.Fill(files); err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	result, err := set.Verify(t.Context(), w)
	got := "fail: " + strings.TrimPrefix(result.Message, kind+": ")
	if err != nil {
		got = "error: " + strings.TrimPrefix(err.Error(), kind+" could not judge: ")
	} else if result.Passed {
		got = "pass"
	}
	if !strings.Contains(got, want) {
		t.Errorf("%s %s on %v gave %q; want %q", kind, config, files, got, want)
	}
}

func TestFileEquals(t *testing.T) {
	const endings, final = `,"exact_line_endings":true`, `,"exact_final_newline":true`
	for _, c := range [][4]string{
		{"a\nb\n", "\ufeffa\r\nb", "", "pass"},
		{"a\nb\n", "a\rb\n", "", "fail"},
		{"a\n", "a\r", "", "fail"},
		{"a\n", "a\r\r\n", "", "fail"},
		{"a\n", "a\n\n", "", "fail"},
		{"a\n", "b\n", "", "-a\n+b\n"},
		{"a\n", "a\r\n", endings, "only in line endings"},
		{"a\r\n", "a", endings, "pass"},
		{"a\n", "a", final, "fail"},
		{"a\n", "a\r\n", final, "pass"},
	} {
		check(t, "file_equals", fmt.Sprintf(`{"path":"f","content":%q%s}`, c[0], c[2]),
			fileset.Set{"f": {Data: fileset.Text(c[1])}}, Output{}, nil, c[3])
	}
}

func TestRegexMatch(t *testing.T) {
	for content, want := range map[string]string{"x\r\nok\r\n": "pass", "\ufeffok": "pass", "x\rok\n": "fail: nothing in f matches ^ok$"} {
		check(t, "regex_match", `{"path":"f","pattern":"^ok$"}`,
			fileset.Set{"f": {Data: fileset.Text(content)}}, Output{}, nil, want)
	}
}

func TestAMissingFileOrALinkIsAFailure(t *testing.T) {
	for _, kind := range []string{"file_equals", "regex_match"} {
		const config = `{"path":"f","content":"","pattern":""}`
		check(t, kind, config, nil, Output{}, nil, "fail: f does not exist")
		check(t, kind, config, fileset.Set{"f": {Link: "g"}, "g": {}}, Output{}, nil, "fail: f is a link")
	}
}

func TestShellExitZero(t *testing.T) {
	for want, out := range map[string]Output{
		"pass":                                 {},
		"fail: `x` exited with status 1\nwhy":  {Code: 1, Stderr: "why"},
		"fail: `x` timed out":                  {TimedOut: true},
		"fail: `x` exited with status 127":     {Code: 127, Stderr: "sh: 1: ./built: not found\n"},
		`error: "no-such-tool" is not on PATH`: {Code: 127, Stderr: "sh: 1: no-such-tool: not found\n"},
	} {
		check(t, "shell_exit_zero", `{"run":"x"}`, nil, out, nil, want)
	}
	check(t, "shell_exit_zero", `{"run":["x"]}`, nil, Output{}, errors.New("no start"), "error: no start")
	check(t, "shell_exit_zero", `{"run":["./x"]}`, nil, Output{}, nil, "fail: ./x is missing")
}

func TestCheckFindsWhatTheSchemaCannot(t *testing.T) {
	problems := Check(&schema.Task{Verifiers: []schema.Verifier{
		{Kind: "file_equals", Config: []byte(`{"path":"f"}`)}, {Kind: "regex_match", Config: []byte(`{"pattern":"("}`)},
	}})
	if len(problems) != 2 {
		t.Errorf("problems = %v; want the missing expected file and the bad pattern", problems)
	}
}
