//go:build integration

package verify_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// summaries match a runner's own counts of the tests that passed, failed and
// were skipped. A match with no number counts as one.
var summaries = map[string][3]string{
	"pytest": {`(\d+) passed`, `(\d+) failed`, `(\d+) (?:skipped|xfailed)`},
	"go":     {`--- PASS`, `--- FAIL`, `--- SKIP`},
	"node":   {`(?m)^# pass (\d+)`, `(?m)^# fail (\d+)`, `(?m)^# (?:skipped|todo) (\d+)`},
	"jest":   {`Tests:.* (\d+) passed`, `Tests:.* (\d+) failed`, `Tests:.* (\d+) (?:skipped|todo)`},
	"vitest": {`Tests .* (\d+) passed`, `Tests .* (\d+) failed`, `Tests .* (\d+) (?:skipped|todo)`},
	"mocha":  {`(\d+) passing`, `(\d+) failing`, `(\d+) pending`},
	"cargo":  {`(\d+) passed`, `(\d+) failed`, `(\d+) ignored`},
	"maven": { // the first is of all tests
		`(?m)Tests run: (\d+),.*Skipped: \d+$`, `(?m)Failures: (\d+),.*Skipped: \d+$`, `(?m)Skipped: (\d+)$`,
	},
}

var colour = regexp.MustCompile("\x1b\\[[\\d;]*m")

func ownCounts(runner, printed string) (counts [3]int) {
	for i, pattern := range summaries[runner] {
		for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(colour.ReplaceAllString(printed, ""), -1) {
			n := 1
			if len(m) > 1 {
				n, _ = strconv.Atoi(m[1])
			}
			counts[i] += n
		}
	}
	if runner == "maven" {
		counts[0] -= counts[1] + counts[2]
	}
	return counts
}

// useRunners puts what .ci/install/runners installed on PATH.
func useRunners(t *testing.T) {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	dir := cmp.Or(os.Getenv("EVALGATE_TEST_RUNNERS"), filepath.Join(cache, "evalgate", "runners"))
	if _, err := os.Stat(filepath.Join(dir, "installed")); err != nil {
		t.Fatalf("%v; run .ci/install/runners", err)
	}
	t.Setenv("PATH", dir+"/venv/bin:"+dir+"/node_modules/.bin:"+os.Getenv("PATH"))
	t.Setenv("GOFLAGS", "") // -race would only slow the suites down
}

// filesOf returns a part of testdata/runners.txtar.
func filesOf(t *testing.T, runner, part string) fileset.Set {
	archive, err := txtar.ParseFile("testdata/runners.txtar")
	if err != nil {
		t.Fatal(err)
	}
	group, preface := runner, ""
	if slices.Contains([]string{"node", "jest", "vitest", "mocha"}, runner) {
		group = "js"
	}
	if runner == "node" && part != "project" {
		preface = `const {describe, it} = require("node:test");` + "\n"
	}
	files := fileset.Set{}
	for _, f := range archive.Files {
		if name, ok := strings.CutPrefix(f.Name, group+"/"+part+"/"); ok {
			files[name] = fileset.File{Data: fileset.Text(preface + string(f.Data))}
		}
	}
	if len(files) == 0 {
		t.Fatalf("%s has no %s", runner, part)
	}
	if runner == "maven" && part == "project" {
		pom, err := os.ReadFile("testdata/pom.xml")
		if err != nil {
			t.Fatal(err)
		}
		files["pom.xml"] = fileset.File{Data: fileset.Bytes(pom)}
	}
	return files
}

func TestRunnersAgreeWithTheirOwnCounts(t *testing.T) {
	useRunners(t)
	suites := []struct {
		name   string
		passes bool
		whole  bool // the runner reaches its summary
	}{
		{"passing", true, true}, {"failing", false, true}, {"skipped", false, true}, {"todo", true, true},
		{"parametrised", true, true}, {"crashing", false, false}, {"exiting", false, false}, {"empty", false, false},
	}
	for runner := range summaries {
		for _, suite := range suites {
			t.Run(runner+"/"+suite.name, func(t *testing.T) {
				t.Parallel()
				task := &schema.Task{Setup: filesOf(t, runner, "project"), Hidden: filesOf(t, runner, suite.name)}
				config := fmt.Sprintf(`{"runner":%q,"min_tests":1}`, runner)
				got := verify.RunTests(t, task, config)
				if got.Passed != suite.passes {
					t.Errorf("passed = %t; want %t\n%s\n%s", got.Passed, suite.passes, got.Message, got.Printed)
				}
				if suite.name == "failing" && !strings.Contains(got.Message, "the reason") {
					t.Errorf("the message lacks the failure's reason:\n%s", got.Message)
				}
				if !suite.whole {
					return
				}
				if runner == "mocha" { // it has one reporter at a time
					got.Printed = plainMocha(t, task)
				}
				if want := ownCounts(runner, got.Printed); got.Counts != want || want == [3]int{} {
					t.Errorf("passed, failed and skipped = %v; the runner says %v\n%s", got.Counts, want, got.Printed)
				}
			})
		}
	}
}

func plainMocha(t *testing.T, task *schema.Task) string {
	cmd := exec.CommandContext(t.Context(), "mocha", "calc.test.js")
	cmd.Dir = t.TempDir()
	if err := workspace.Dir(cmd.Dir).Fill(task.Setup.With(task.Hidden)); err != nil {
		t.Fatal(err)
	}
	printed, _ := cmd.CombinedOutput() // a failing suite exits with 1
	return string(printed)
}

// In the sandbox, a task needs only the runner's name, and the name of a test that is broken.
func TestRunnersWorkInTheSandbox(t *testing.T) {
	useRunners(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for runner := range summaries {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			broken := map[string]string{"node": "sums/test_broken", "go": "Test_broken"}[runner]
			config := fmt.Sprintf(`{"runner":%q,"ignore":[%q],"min_tests":1,"timeout":"5m"}`,
				runner, cmp.Or(broken, "test_broken"))
			task := &schema.Task{
				ID: "t", Setup: filesOf(t, runner, "project"), Hidden: filesOf(t, runner, "failing"),
				NoChange:  runner != "go", // a run of the reference would compile the standard library once more
				Verifiers: []schema.Verifier{{Kind: "tests_pass", Config: []byte(config)}},
			}
			suite := &schema.Suite{Root: t.TempDir(), Tasks: []*schema.Task{task}, DiskMB: 1024}
			engine, _, err := harness.Open(t.Context(), suite, &schema.Candidate{Name: "confined"}, 1)
			if err != nil {
				t.Fatal(err)
			}
			defer engine.Close()
			job := &trial.Job{Task: task, More: trial.Fixed(1)}
			source := engine.Source(harness.Builtin(schema.ApplyKnownFixes))
			if err := trial.Run(t.Context(), source, []*trial.Job{job}, trial.Options{}); err != nil || !job.Attempts[0].Passed {
				t.Errorf("%v, %+v; want a pass", err, job.Attempts)
			}
		})
	}
}
