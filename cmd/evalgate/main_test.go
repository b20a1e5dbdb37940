package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"evalgate/internal/enginetest"
	"evalgate/internal/slowtest"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

func TestMain(m *testing.M) {
	testscript.Main(withEngines{m}, map[string]func(){"evalgate": main})
}

// withEngines runs the tests, and then stops the container engines that they shared.
type withEngines struct{ *testing.M }

func (m withEngines) Run() int {
	// Or each evalgate that has the race detector sleeps for a second as it exits. Scripts inherit this.
	_ = os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0") // the name is valid
	status := m.M.Run()
	if err := enginetest.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return status
}

// scriptCmds are commands by name.
type scriptCmds = map[string]func(*testscript.TestScript, bool, []string)

// runScripts runs a folder of scripts, with the commands that all have. A slow one begins "[quick] skip".
func runScripts(t *testing.T, p testscript.Params) {
	cmds := scriptCmds{"exits": cmdExits, "json": cmdJSON, "replace": cmdReplace, "append": cmdAppend}
	maps.Copy(cmds, p.Cmds)
	p.Cmds = cmds
	p.Condition = func(name string) (bool, error) {
		if name != "quick" {
			return false, fmt.Errorf("unknown condition %q", name)
		}
		return !slowtest.Wanted(), nil
	}
	testscript.Run(t, p)
}

func TestScripts(t *testing.T) {
	t.Parallel()
	suite, err := txtar.ParseFile("testdata/suite.txtar")
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: scriptCmds{
			// suite writes testdata/suite.txtar into the current folder.
			"suite": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(txtar.Write(suite, ts.MkAbs("."))) },
			// agent LINE... makes the suite's agent do this before it writes $answer.
			"agent": func(ts *testscript.TestScript, _ bool, lines []string) {
				ts.Check(os.WriteFile(ts.MkAbs("agent/quirk.sh"), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
			},
		},
	})
}

// exits CODE ARG... runs evalgate and checks its exact exit code.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("evalgate", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json FILE EXPR... checks that each CUE expression is true of the JSON in FILE.
func cmdJSON(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	if !json.Valid(data) {
		ts.Fatalf("%s is not JSON", args[0])
	}
	ctx := cuecontext.New()
	value := ctx.CompileBytes(data)
	if value.Kind() == cue.ListKind {
		value = ctx.CompileString("{}").FillPath(cue.ParsePath("list"), value)
	}
	for _, expr := range args[1:] {
		if ok, err := ctx.CompileString(expr, cue.Scope(value)).Bool(); !ok {
			ts.Fatalf("%s does not hold of %s (%v)", expr, args[0], err)
		}
	}
}

// replace FILE OLD NEW replaces the first OLD, which must be there.
func cmdReplace(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(content, args[1], args[2], 1)), 0o644))
}

// append FILE LINE... adds lines to a file.
func cmdAppend(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+strings.Join(args[1:], "\n")+"\n"), 0o644))
}
