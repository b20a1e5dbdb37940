package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"evalgate/internal/sandbox"
)

func TestServices(t *testing.T) { runWithLoopback(t, "testdata/services") }

// runWithLoopback runs scripts that need a sandbox with a private loopback.
func runWithLoopback(t *testing.T, dir string) {
	t.Parallel()
	box, err := sandbox.New(sandbox.Policy{})
	if err != nil {
		t.Skip(err)
	}
	cell, err := box.Open(t.TempDir())
	if err == nil {
		err = cell.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	if !sandbox.AbilitiesOf(box).Loopback {
		t.Skip("this machine does not allow namespaces")
	}
	runScripts(t, testscript.Params{Dir: dir})
}
