package harness

import (
	"os"
	"strings"
	"testing"
	"time"
)

// newRepoFixture returns a suite in git whose candidate has all of it for its files.
func newRepoFixture(t *testing.T, files string) suiteFixture {
	f := newSuiteFixture(t, `"candidates.*.files": ["`+files+`"], "candidates.*.read": ["lib"], "read": ["tools"],
		"candidates.*.env": ["AGENT_KEY"],
		"tasks.*.verifiers": [{"kind": "llm_judge", "model": "m", "rubric": "r", "files": ["a"]}]`)
	f.write(".gitignore", "built\n")
	f.write("agent/sample.log", "1")
	f.write("tools/tool", "1")
	f.must(os.Symlink(f.path("tools/tool"), f.path("tools/link")))
	f.commit(".")
	return f
}

func (f suiteFixture) declared() string {
	suite := f.load()
	declared, err := Declared(f.Context(), suite, suite.Candidates["x"])
	f.must(err)
	return declared
}

func TestWhatChangesAKey(t *testing.T) {
	writing := func(name string) func(suiteFixture) { return func(f suiteFixture) { f.write(name, "2") } }
	setting := func(name, value string) func(suiteFixture) { return func(f suiteFixture) { f.Setenv(name, value) } }
	for name, c := range map[string]struct {
		files    string
		change   func(suiteFixture)
		want     effect
		portable bool
	}{
		"a file":               {"agent", writing("agent/run.sh"), onAgent, true},
		"an ignored file":      {"agent", writing("agent/built/main"), onAgent, false},
		"its own read":         {"agent", writing("lib/tool"), onAgent, true},
		"the suite's read":     {"agent", writing("tools/tool"), onAgent, true},
		"ignored, under read":  {"agent", writing("lib/built/main"), onAgent, false},
		"a log that git holds": {"agent", writing("agent/sample.log"), onAgent, true},
		"an ignored log":       {"agent", writing("agent/built/run.log"), onNothing, false},
		"litter":               {"agent", writing("lib/__pycache__/tool.pyc"), onNothing, false},
		"a file out of sight":  {"agent", writing("README"), onNothing, false},
		"a baseline":           {".", writing("baselines/x/v1.json"), onNothing, false},
		"a stored run":         {".", writing(".evalgate/runs/1/run.json"), onNothing, false},
		"a key's value":        {"agent", setting("AGENT_KEY", "mended"), onNothing, false},
		"the judge's endpoint": {"agent", setting("OPENAI_BASE_URL", "http://localhost/v2"), onJudge, false},
		"a file's mode": {"agent", func(f suiteFixture) {
			f.must(os.Chmod(f.path("lib/tool"), 0o755))
		}, onAgent, true},
		"a file's time": {"agent", func(f suiteFixture) {
			f.must(os.Chtimes(f.path("lib/tool"), time.Time{}, time.Unix(1, 0)))
		}, onNothing, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepoFixture(t, c.files)
			key, declared := f.key(), f.declared()
			c.change(f)
			if got := effectOf(key, f.key()); got != c.want {
				t.Errorf("%s; want that %s", got, c.want)
			}
			if got := f.declared() != declared; got != c.portable {
				t.Errorf("Declared changed: %t; want %t", got, c.portable)
			}
		})
	}
}

func TestAnotherCheckoutHasTheSameKey(t *testing.T) {
	a, b := newRepoFixture(t, "agent"), newRepoFixture(t, "agent")
	if a.key() != b.key() || a.declared() != b.declared() {
		t.Errorf("the keys are %v and %v, and Declared is %s and %s", a.key(), b.key(), a.declared(), b.declared())
	}
}

func TestLargeFileIsKnownBySizeAndSamples(t *testing.T) {
	f := newSuiteFixture(t, `"read": ["lib"]`)
	weights := strings.Repeat("0", maxWholeBytes)
	seen := map[string]bool{}
	for _, content := range []string{weights + "0", weights + "1", "1" + weights, weights + "00"} {
		f.write("lib/weights", content)
		seen[f.key().Agent] = true
	}
	if len(seen) != 4 {
		t.Errorf("4 versions have %d keys", len(seen))
	}
}

func TestReferenceSolutionIsWhatTheBuiltinSees(t *testing.T) {
	const builtin = `"candidates.*": {"builtin": "apply_known_fixes"}`
	f := newSuiteFixture(t, builtin)
	was := f.key()
	f.write("evalgate.cue", f.declare(builtin, `"tasks.*.expected.files": {"a": "ok too"}`))
	if got := effectOf(was, f.key()); got != onAgent {
		t.Error(got)
	}
}
