package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"evalgate/internal/load"
	"evalgate/internal/progress"
	"evalgate/internal/verify"
	"evalgate/schema"
)

func TestAnotherVersionRunsTheProbesAgain(t *testing.T) {
	const source = `suite: "s"
candidates: mine: builtin: "apply_known_fixes"
tasks: a: {goal: "Say yes.", expected: answer: "yes", verifiers: [{kind: "answer", equals: "yes"}]}`
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, schema.SuiteFile), []byte(source), 0o644))
	suite, err := (&load.Loader{Root: root, Check: verify.Check}).Load()
	must(t, err)
	for i, step := range []struct {
		version string
		probed  bool
	}{{"v1.0.0", true}, {"v1.0.0", false}, {"v1.0.1", true}} {
		var said strings.Builder
		config := Config{
			Suite: suite, Candidate: suite.Candidates["mine"], Version: step.version,
			Again: Again{Reuse: time.Hour}, Progress: progress.Reporter{Out: &said},
		}
		_, err := config.UpdateBaseline(t.Context(), UpdateOptions{DryRun: true})
		must(t, err)
		if strings.Contains(said.String(), "probes: ") != step.probed {
			t.Errorf("run %d, of %s, printed %q; want probes to be run: %t", i, step.version, &said, step.probed)
		}
	}
}
