//go:build integration

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"evalgate/internal/container"
	"evalgate/internal/enginetest"
)

// TestContainers runs each script on each engine.
func TestContainers(t *testing.T) {
	t.Parallel()
	enginetest.Each(t, func(t *testing.T, engine *enginetest.Engine) {
		runOnEngines(t, "testdata/containers", engine)
	})
}

// runOnEngines runs the scripts in dir with the engines on PATH. $ENGINE is the name of the first, which evalgate
// is told to use, and $CALLS has the arguments of the script's calls to them. The scripts share each engine's store.
func runOnEngines(t *testing.T, dir string, engines ...*enginetest.Engine) {
	harbor, err := txtar.ParseFile("testdata/harbor.txtar")
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			bin := t.TempDir()
			for _, engine := range engines {
				if _, err := engine.Client(bin); err != nil {
					return err
				}
			}
			env.Setenv("CALLS", bin+"/calls")
			env.Setenv("ENGINE", engines[0].Name)
			env.Setenv(container.EngineVariable, engines[0].Name)
			env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
			if strings.HasPrefix(filepath.Base(env.WorkDir), "script-harbor") {
				return txtar.Write(harbor, env.WorkDir)
			}
			return nil
		},
		Cmds: scriptCmds{
			"no-containers": cmdNoContainers,
		},
	})
}

// no-containers checks that none of the script's containers or snapshots is left.
func cmdNoContainers(ts *testscript.TestScript, _ bool, _ []string) {
	const list = `"$0" ps --all --format '{{.Names}}'; "$0" images --format '{{.Repository}}'`
	program := filepath.Join(filepath.Dir(ts.Getenv("CALLS")), ts.Getenv("ENGINE"))
	out, err := exec.Command("/bin/sh", "-ec", list, program).Output()
	ts.Check(err)
	calls, err := os.ReadFile(ts.Getenv("CALLS"))
	ts.Check(err)
	for name := range strings.FieldsSeq(string(out)) {
		ours := strings.Contains(name, "evalgate-") && strings.Contains(string(calls), name)
		if ours && name != "localhost/evalgate-build" {
			ts.Fatalf("%s is left", name)
		}
	}
}

func TestChoiceOfEngine(t *testing.T) {
	enginetest.Docker.Need(t)
	runOnEngines(t, "testdata/engines", enginetest.All...)
}
