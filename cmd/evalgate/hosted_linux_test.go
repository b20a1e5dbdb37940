//go:build integration

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/schema"
)

// likeHostedRunner runs a command as an ordinary user, and tells it that Landlock's version is 7.
// Its first argument limits user namespaces, inside one of its own; the change of user takes one.
const likeHostedRunner = `echo "$1" >/proc/sys/user/max_user_namespaces; shift
exec unshare --map-user=1001 --map-group=1001 strace -f -b execve -qq -o /dev/null \
	-e trace=landlock_create_ruleset -e inject=landlock_create_ruleset:retval=7 "$@"`

// The one trial passes if Codex can use a terminal, and each verifier what it needs.
const hostedSuite = `suite: "hosted", trials: 1, retries: 0
candidates: x: {preset: "codex", model: "scripted", timeout: "45s", git: true}
tasks: tools: {
	goal: "Mend the word."
	setup: files: {
		"port.py": "betwxn\n"
		"main.ts": "const n: number = 42; console.log(n)"
		"A.java": """
			class A { public static void main(String[] a) throws Exception {
				java.io.File.createTempFile("made", null);
				java.nio.file.Files.createTempDirectory("made"); } }
			"""
		"manager.py": """
			import multiprocessing
			if __name__ == "__main__":
			    for method in multiprocessing.get_all_start_methods():
			        with multiprocessing.get_context(method).Manager() as manager:
			            assert manager.list([42])[0] == 42
			"""
	}
	verifiers: [for command in ["grep between port.py", "tsx main.ts", "java A.java", "python3 manager.py"] {
		kind: "shell_exit_zero", run: command
	}]
}`

func TestOnAHostedRunner(t *testing.T) {
	if !isolateNetwork(t) {
		return
	}
	server := httptest.NewServer(&scriptedModel{onTTY: true})
	defer server.Close()
	dir := t.TempDir()
	cache, err := os.UserCacheDir()
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, schema.SuiteFile), []byte(hostedSuite), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	agents := cmp.Or(os.Getenv("EVALGATE_TEST_AGENTS"), filepath.Join(cache, "evalgate", "agents"))
	runners := cmp.Or(os.Getenv("EVALGATE_TEST_RUNNERS"), filepath.Join(cache, "evalgate", "runners"))
	evalgate := func(backend string, args ...string) string {
		t.Helper()
		limit := map[string]string{"namespaces": "1000", "referee": "1"}[backend]
		wrapper := []string{"--map-root-user", "sh", "-ec", likeHostedRunner, "sh", limit, "evalgate"}
		cmd := exec.CommandContext(t.Context(), "unshare", append(wrapper, args...)...)
		cmd.Dir, cmd.Stderr = dir, t.Output()
		cmd.Env = []string{
			fmt.Sprintf("PATH=%s/node_modules/.bin:%s/node_modules/.bin:%s", agents, runners, os.Getenv("PATH")),
			"HOME=" + os.Getenv("HOME"), "OPENAI_API_KEY=" + modelKey, "OPENAI_BASE_URL=" + server.URL + "/v1",
			"GORACE=" + os.Getenv("GORACE"),
		}
		out, err := cmd.Output()
		if len(out) == 0 {
			t.Fatalf("evalgate %s: %v; it needs agents, runners and strace from .ci/install", args[0], err)
		}
		return string(out)
	}

	for _, backend := range []string{"namespaces", "referee"} {
		var report schema.Report
		if err := json.Unmarshal([]byte(evalgate(backend, "run", "--format", "json")), &report); err != nil {
			t.Fatal(err)
		}
		if report.Tasks[0].Passes != 1 || report.Metadata.SandboxBackend != backend {
			shown := evalgate(backend, "show", "--task", "tools", "--trial", "0")
			t.Errorf("want a pass with %s; got, with %s:\n%s", backend, report.Metadata.SandboxBackend, shown)
		}
	}

	const lacks = "with the referee back end, commands here go without a private loopback, services, a literal /tmp;"
	if out := evalgate("referee", "doctor"); !strings.Contains(out, lacks) {
		t.Errorf("want %q in:\n%s", lacks, out)
	}
	if out := evalgate("namespaces", "doctor"); strings.Contains(out, "go without") {
		t.Errorf("want nothing lacking in:\n%s", out)
	}

	dir = t.TempDir() // for a suite whose baseline is quick to record
	evalgate("namespaces", "init")
	evalgate("namespaces", "baseline", "update")
	if out := evalgate("referee", "gate"); !strings.Contains(out, "sandbox_backend was namespaces and is referee") {
		t.Errorf("want the change of back end in:\n%s", out)
	}
}
