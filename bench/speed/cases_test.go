//go:build integration

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var tiny = sizes{
	small: 2, medium: 3, standard: 3, large: 6, sleepers: 4, unequal: 4, sleep: time.Millisecond,
	served: 3, files: 8, commits: 3, bytes: 1000, further: 1, repeats: 1,
}

// expectRows runs the cases, and looks for each of wants in the table.
func expectRows(t *testing.T, b *bench, picked []string, wants ...string) {
	var out strings.Builder
	b.out = &out
	if err := b.run(picked); err != nil {
		t.Fatalf("%v\nafter:\n%s", err, &out)
	}
	t.Log(&out)
	for _, want := range wants {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no row with %q", want)
		}
	}
}

func TestEveryCaseRuns(t *testing.T) {
	expectRows(t, &bench{sizes: tiny}, caseNames(),
		"`version`", "`gate`", "against the floor", "needs `-promptfoo`", "from a data file, peak memory", "`vet`", "`merge`",
		"--format html", "`import`", "`cp -r`", "that sleep", "`probe`", "`init`", "from saving one",
		"needs `-inspect`", "`git: true`", "unequal times", "files, warm", "with a service", "with `score`", "`bisect`",
		"the bare tool", "--from-commit", "shared by 3", "a starting file of",
	)
}

func TestInspectDoesTheStandardWork(t *testing.T) {
	if exec.Command("unshare", "--map-root-user", "--net", "true").Run() != nil {
		t.Skip("this machine allows no network namespace")
	}
	cache, _ := os.UserCacheDir() // without one, nothing is found
	dir := cmp.Or(os.Getenv("EVALGATE_TEST_HARNESSES"), filepath.Join(cache, "evalgate", "harnesses"))
	b := &bench{sizes: tiny, inspect: filepath.Join(dir, "inspect", "bin", "inspect")}
	expectRows(t, b, []string{"run"}, "| Inspect, 3 tasks |")
}
