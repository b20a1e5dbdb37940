package shell

import (
	"os/exec"
	"slices"
	"testing"

	"evalgate/schema"
)

func run(argv []string, env ...string) (output string, code int) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(cmd.Environ(), env...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func TestRootWithSpacesStaysOneWord(t *testing.T) {
	for script, want := range map[string]string{
		`printf '<%s>' $EVALGATE_ROOT/x ${EVALGATE_ROOT}`:        "</a b/x></a b>",
		`printf '<%s>' "$EVALGATE_ROOT" '$EVALGATE_ROOT'`:        "</a b><$EVALGATE_ROOT>",
		`printf '<%s>' é --at=$EVALGATE_ROOT $OTHER`:             "<é><--at=/a b><c><d>",
		`printf '%s' "$(printf '<%s>' $EVALGATE_ROOT)"`:          "</a b>",
		"printf '%s' \"`printf '<%s>' $EVALGATE_ROOT`\"":         "</a b>",
		`for f in $EVALGATE_ROOT/x; do printf '<%s>' "$f"; done`: "</a b/x>",
		"cat <<E\n$EVALGATE_ROOT\nE":                             "/a b\n",
	} {
		if got, _ := run(Argv(schema.Command{Shell: script}, "/a b"), "EVALGATE_ROOT=/a b", "OTHER=c d"); got != want {
			t.Errorf("%s printed %q; want %q", script, got, want)
		}
	}
}

func TestRootInAList(t *testing.T) {
	c := schema.Command{Argv: []string{"$EVALGATE_ROOT/x", "${EVALGATE_ROOT}", "$EVALGATE_ROOTS", "$HOME"}}
	want := []string{"/a b/x", "/a b", "$EVALGATE_ROOTS", "$HOME"}
	if got := Argv(c, "/a b"); !slices.Equal(got, want) || c.Argv[0] != "$EVALGATE_ROOT/x" {
		t.Errorf("Argv = %q and left %q; want %q", got, c.Argv, want)
	}
}

func TestStrictShowsAnEarlyFailure(t *testing.T) {
	for script, passes := range map[string]bool{
		"false; true":                                          false,
		"false\ntrue":                                          false,
		"false || true":                                        true,
		"true | true":                                          true,
		"false | cat":                                          false,
		"false && true; true":                                  false,
		"true && true; true":                                   true,
		"! true; true":                                         false,
		"! false; true":                                        true,
		"false || ! true; true":                                false,
		"false && true || true; true":                          true,
		"false && true # why\n\n# é\ntrue":                     false,
		"true && { false; true; }; true":                       false,
		"{ false && true; }; true":                             false,
		"(! true; true)":                                       false,
		"f() { ! true; true; }; f":                             false,
		"if true; then ! true; fi; true":                       false,
		"if false; then :; else ! true; true; fi":              false,
		"case a in a) ! true;; esac; true":                     false,
		"for n in 1 2; do ! test $n = 1; done":                 false,
		"for n in 1 2; do true && { true; } done":              true,
		"if false && true; then false; fi; true":               true,
		"if ! true; true; then true; else false; fi":           true,
		"while false && true; do :; done; true":                true,
		"false && exit 1; true":                                true,
		"true && exit 1; true":                                 false,
		"false && { echo bad; exit 1; }; true":                 true,
		"for n in 1 2; do test $n = 1 && continue; true; done": true,
		"false && true & wait; true":                           true,
		"! grep -q x <<E\nx\nE\ntrue":                          false,
		"! grep -q y <<E\nx\nE\ntrue":                          true,
		"echo 'false && x; true'; true":                        true,
		"set +e; false && true; true":                          true,
		"if":                                                   false,
	} {
		if _, code := run(Strict(schema.Command{Shell: script})); (code == 0) != passes {
			t.Errorf("%q exited with %d; want passing to be %t", script, code, passes)
		}
	}
}

func TestMissingProgram(t *testing.T) {
	for script, want := range map[string]string{
		"no-such-program x":                    "no-such-program",
		"true | no-such-program":               "no-such-program",
		"./no-such-file":                       "",
		"echo 'sh: not found'; exit 127":       "",
		"echo 'absent-key: not found'; exit 1": "",
	} {
		output, code := run(Strict(schema.Command{Shell: script}))
		if got := MissingProgram(code, output); got != want {
			t.Errorf("%s: MissingProgram(%d, %q) = %q; want %q", script, code, output, got, want)
		}
	}
}
