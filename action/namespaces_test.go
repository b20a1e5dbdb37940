//go:build integration

package action_test

import (
	"os"
	"strings"
	"testing"
)

// Stand-ins take the place of sysctl and sudo, so that no test changes its machine.
func TestAllowsNamespacesOnAHostedRunnerAlone(t *testing.T) {
	const asked = "sudo -n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
	for name, c := range map[string]struct {
		runner, input, restricted, sudoExit string
		asks, warns                         bool
	}{
		"hosted":       {"github-hosted", "true", "1", "0", true, false},
		"refused":      {"github-hosted", "true", "1", "1", true, true},
		"unrestricted": {"github-hosted", "true", "0", "0", false, false},
		"turned off":   {"github-hosted", "false", "1", "0", false, false},
		"self-hosted":  {"self-hosted", "true", "1", "0", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			bin := t.TempDir()
			must(t, os.WriteFile(bin+"/sysctl", []byte("#!/bin/sh\necho "+c.restricted), 0o755))
			must(t, os.WriteFile(bin+"/sudo", []byte("#!/bin/sh\necho sudo \"$@\"; exit "+c.sudoExit), 0o755))
			p := newPull(t)
			j := p.run(p.pushed(), vars{"command": "install", "namespaces": c.input},
				"RUNNER_ENVIRONMENT="+c.runner, "PATH="+bin+":"+os.Getenv("PATH"))
			if j.code != 0 || strings.Contains(j.log, asked) != c.asks || strings.Contains(j.log, "::warning") != c.warns {
				t.Errorf("exit %d; want 0, sudo asked %v and a warning %v\n%s", j.code, c.asks, c.warns, j.log)
			}
		})
	}
}
