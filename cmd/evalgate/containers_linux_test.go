//go:build integration

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"evalgate/internal/podmantest"
)

// TestContainers gives each script a podman of its own.
func TestContainers(t *testing.T) {
	harbor, err := txtar.ParseFile("testdata/harbor.txtar")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/containers",
		Setup: func(env *testscript.Env) error {
			podman, err := podmantest.New()
			if err != nil {
				return err
			}
			env.Defer(func() {
				if err := podman.Remove(); err != nil {
					t.Error(err)
				}
			})
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("CALLS", podman.Calls())
			env.Setenv("PODMAN", podman.Program())
			env.Setenv("PATH", filepath.Dir(podman.Program())+":"+env.Getenv("PATH"))
			if strings.HasPrefix(filepath.Base(env.WorkDir), "script-harbor") {
				return txtar.Write(harbor, env.WorkDir)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": cmdExits, "json": cmdJSON, "replace": cmdReplace, "append": cmdAppend, "no-containers": cmdNoContainers,
		},
	})
}

// no-containers checks that no container or snapshot is left.
func cmdNoContainers(ts *testscript.TestScript, _ bool, _ []string) {
	out, err := exec.Command("/bin/sh", "-ec", `"$0" ps --all --format '{{.Names}}'; "$0" images --format '{{.Repository}}'`, ts.Getenv("PODMAN")).Output()
	ts.Check(err)
	for name := range strings.FieldsSeq(string(out)) {
		if strings.Contains(name, "evalgate-") && name != "localhost/evalgate-build" {
			ts.Fatalf("%s is left", name)
		}
	}
}
