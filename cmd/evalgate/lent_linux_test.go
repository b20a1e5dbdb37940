//go:build integration

package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"evalgate/internal/container"
	"evalgate/internal/enginetest"
)

// sharedNetwork gives a container that has the network the test's own, which has only loopback.
const sharedNetwork = `#!/bin/sh
case "$*" in
*"--network none"*) ;;
create*) shift; set -- create --network=host "$@" ;;
esac
exec "${0%/*}/podman" "$@"
`

// The image has no agent, no node, and few of their libraries.
func TestRealAgentsInAnImageThatLacksThem(t *testing.T) {
	if !isolateNetwork(t) {
		return
	}
	dir := t.TempDir()
	_, err := enginetest.Podman.Client(dir)
	if err := errors.Join(err, os.WriteFile(dir+"/engine", []byte(sharedNetwork), 0o755)); err != nil {
		t.Fatal(err)
	}
	for _, agent := range realAgents {
		t.Run(agent.preset, func(t *testing.T) {
			t.Parallel()
			source := fmt.Sprintf(`suite: "lent", trials: 1, retries: 0, image: %q
candidates: x: {preset: %q, model: %q, timeout: "3m"}
tasks: %q: {
	goal: "A word is misspelt."
	setup: files: "port.py": "betwxn\n"
	verifiers: [{kind: "shell_exit_zero", run: "grep between port.py && test ! -e /evalgate-agent"}]
}`, enginetest.Image, agent.preset, agent.model, realTask)
			suite := t.TempDir()
			if err := os.WriteFile(suite+"/evalgate.cue", []byte(source), 0o644); err != nil {
				t.Fatal(err)
			}
			evalgate := agent.evalgateIn(t, new(scriptedModel), suite, container.EngineVariable+"="+dir+"/engine")
			report, shown := runOnce(t, evalgate)
			if report.Tasks[0].Passes != 1 || !strings.Contains(report.Metadata.Candidate.Version, agent.version) {
				t.Errorf("want a pass by version %s; got %+v and:\n%s", agent.version, report.Metadata.Candidate, shown)
			}
			if strings.Contains(shown, "MODULE_NOT_FOUND") {
				t.Errorf("a part of the agent did not load:\n%s", shown)
			}
		})
	}
}
