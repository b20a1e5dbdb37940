//go:build integration

package shards_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/examples/workflows"
)

// actionlint reads action.yml only where a workflow uses it by path.
func TestActionlint(t *testing.T) {
	dir := t.TempDir()
	run(t, exec.Command("git", "init", "-q", dir))
	write(t, filepath.Join(dir, "tools/evalgate/action.yml"), read(t, "../../action.yml"))
	write(t, filepath.Join(dir, ".github/workflows/shards.yml"), strings.ReplaceAll(read(t, "evalgate-shards.yml"), workflows.Action, "./tools/evalgate"))
	lint := exec.Command("actionlint")
	lint.Dir = dir
	run(t, lint)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

func write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(content), 0o755))
}

// run returns what a command that must succeed printed on stdout.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}
