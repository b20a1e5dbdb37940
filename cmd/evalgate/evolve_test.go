package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestEvolve runs each script in a copy of examples/evolve. The commit command
// makes the folder above it a repository.
func TestEvolve(t *testing.T) {
	t.Parallel()
	const suite = "mono repo/evals"
	runScripts(t, testscript.Params{
		Dir: "testdata/evolve",
		Setup: func(env *testscript.Env) error {
			config := filepath.Join(env.WorkDir, "gitconfig")
			env.Setenv("GIT_CONFIG_GLOBAL", config)
			env.Cd = filepath.Join(env.WorkDir, suite)
			return errors.Join(
				os.CopyFS(env.Cd, os.DirFS("../../examples/evolve")),
				os.WriteFile(config, []byte("[user]\nname = test\nemail = test@example.com\n"), 0o644),
			)
		},
		Cmds: scriptCmds{
			"commit": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(ts.Exec("sh", "-c", "cd .. && git init -q -b main && git add -A && git commit -q -m start"))
			},
			// tidy checks that no temporary file is left.
			"tidy": func(ts *testscript.TestScript, _ bool, _ []string) {
				if left, err := os.ReadDir(ts.Getenv("TMPDIR")); err != nil || len(left) > 0 {
					ts.Fatalf("TMPDIR holds %v (%v); want nothing", left, err)
				}
			},
		},
	})
}
