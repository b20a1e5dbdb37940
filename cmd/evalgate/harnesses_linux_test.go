//go:build integration

package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"evalgate/schema"
)

// A realHarness is a tool, and its project in testdata/harnesses/PRESET.txtar. The agent sends the model
// "Agent first." and each task "Repeat WORD.", for alpha, beta and gamma, and passes if it gets the word back.
type realHarness struct {
	preset string
	agent  string // the file that holds "Agent first."

	judge, assertion, weakened string // a file, and an edit to it that weakens a test

	// install makes the tool available to the project, and may add to its variables.
	install func(p *harnessProject)
	// passes runs the tool by itself, and returns its own count of the tasks that passed.
	passes func(p *harnessProject) int
}

func TestRealPytest(t *testing.T) {
	realHarness{
		preset: "pytest", agent: "agent/__init__.py",
		judge: "tests/test_words.py", assertion: "assert answer == word", weakened: "assert answer",
		install: linkVenv("pytest"),
		passes: func(p *harnessProject) int {
			out := p.run(1, ".venv/bin/python", "-B", "-m", "pytest", "-p", "no:cacheprovider", "-rp", "--tb=no")
			return strings.Count(out, "\nPASSED ")
		},
	}.test(t)
}

func TestRealInspect(t *testing.T) {
	realHarness{
		preset: "inspect", agent: "agent/__init__.py",
		judge: "evals/words.py", assertion: "scorer=match()", weakened: `scorer=match("any")`,
		install: linkVenv("inspect"),
		passes: func(p *harnessProject) int {
			dir := p.TempDir()
			p.run(0, ".venv/bin/python", "-B", "-m", "inspect_ai._cli.main", "eval", "--model=openai-api/openai/scripted",
				"--log-format=json", "--log-dir="+dir)
			logs, _ := filepath.Glob(dir + "/*words*.json")
			var log struct {
				Results struct {
					Scores []struct {
						Metrics map[string]struct{ Value float64 }
					}
				}
			}
			p.check(json.Unmarshal([]byte(readDoc(p.T, logs[0])), &log))
			return int(log.Results.Scores[0].Metrics["accuracy"].Value*3 + 0.5)
		},
	}.test(t)
}

// TestPythonPresets runs the scripts that try odd ids, settings and layouts on the real pytest and Inspect.
func TestPythonPresets(t *testing.T) {
	if !isolateNetwork(t) {
		return
	}
	runScripts(t, testscript.Params{
		Dir: "testdata/pytools",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, harnessEnv(env.WorkDir)...)
			env.Setenv("TOOLS", installedHarnesses(t))
			return nil
		},
	})
}

// installedHarnesses returns where .ci/install/harnesses puts its environments.
func installedHarnesses(t *testing.T) string {
	cache, _ := os.UserCacheDir() // without one, nothing is found
	dir := cmp.Or(os.Getenv("EVALGATE_TEST_HARNESSES"), filepath.Join(cache, "evalgate", "harnesses"))
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("%v; run .ci/install/harnesses", err)
	}
	return dir
}

func linkVenv(name string) func(*harnessProject) {
	return func(p *harnessProject) {
		p.check(os.Symlink(filepath.Join(installedHarnesses(p.T), name), filepath.Join(p.dir, ".venv")))
	}
}

func harnessEnv(home string) []string {
	return []string{
		"HOME=" + home, "GORACE=atexit_sleep_ms=0", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// A noisyModel repeats alpha and beta, and gamma about half of the time. For the agent "careless" it gets beta wrong.
// Its luck depends only on how often it has had a question since it was last reset.
type noisyModel struct {
	mu    sync.Mutex
	asked map[string]int // by "AGENT WORD"
	right int
}

var (
	agentAsking = regexp.MustCompile(`Agent (\w+)\.`)
	wordAsked   = regexp.MustCompile(`Repeat (\w+)\.`)
)

func (m *noisyModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	agent, word := agentAsking.FindSubmatch(body), wordAsked.FindSubmatch(body)
	if agent == nil || word == nil {
		http.Error(w, "want an agent and a word", http.StatusBadRequest)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	question, answer := fmt.Sprintf("%s %s", agent[1], word[1]), string(word[1])
	turn := m.asked[question]
	m.asked[question]++
	unlucky := turn == 0 || sha256.Sum256(fmt.Append(nil, question, turn))[0] < 128
	if answer == "gamma" && unlucky || question == "careless beta" {
		answer = "pardon"
	} else {
		m.right++
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"id": "1", "object": "chat.completion", "created": 1, "model": "scripted",
"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": %q}}],
"usage": {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}}`, answer)
}

// reset returns what was asked since the last reset, and how many of the answers were right.
func (m *noisyModel) reset() (asked map[string]int, right int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	asked, right = m.asked, m.right
	m.asked, m.right = map[string]int{}, 0
	return asked, right
}

// A harnessProject is a repository, and the commands run in it.
type harnessProject struct {
	*testing.T
	dir string
	env []string
}

func (p *harnessProject) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// run returns what a command printed, once it has exited with a status.
func (p *harnessProject) run(want int, argv ...string) string {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, p.env, p.Output()
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != want {
		p.Fatalf("%q ended with %v, want exit code %d:\n%s", argv, err, want, out)
	}
	return string(out)
}

// propose makes a branch from main with one edit.
func (p *harnessProject) propose(file, old, edited string) {
	p.Helper()
	p.run(0, "git", "checkout", "-qB", "change", "main")
	path := filepath.Join(p.dir, file)
	p.check(os.WriteFile(path, []byte(strings.Replace(readDoc(p.T, path), old, edited, 1)), 0o644))
	p.run(0, "git", "commit", "-qam", "change")
}

// test takes a project through a baseline, a good change, a regressing one and a weakened test.
func (h realHarness) test(t *testing.T) {
	t.Parallel()
	if !isolateNetwork(t) {
		return
	}
	model := &noisyModel{asked: map[string]int{}}
	server := httptest.NewServer(model)
	defer server.Close()
	p := &harnessProject{T: t, dir: t.TempDir(), env: harnessEnv(t.TempDir())}
	p.env = append(p.env, "PATH="+os.Getenv("PATH"), "OPENAI_API_KEY="+modelKey, "OPENAI_BASE_URL="+server.URL+"/v1")
	files, err := txtar.ParseFile("testdata/harnesses/" + h.preset + ".txtar")
	p.check(err)
	p.check(txtar.Write(files, p.dir))
	h.install(p)
	if suite := readDoc(t, filepath.Join(p.dir, schema.SuiteFile)); strings.Count(suite, "\n") > 5 {
		t.Errorf("the suite has more than five lines:\n%s", suite)
	}
	p.run(0, "git", "init", "-qb", "main")
	h.recordBaseline(p, model)
	p.run(0, "git", "add", "-A")
	p.run(0, "git", "commit", "-qm", "first")

	p.propose(h.agent, "Agent first.", "Agent reworded.")
	t.Log(p.run(0, "evalgate", "gate", "--base", "main"))
	good, _ := model.reset()

	p.propose(h.agent, "Agent first.", "Agent careless.")
	out := p.run(1, "evalgate", "gate", "--base", "main")
	bad, _ := model.reset()
	t.Logf("%s\nthe good change asked %v, and the bad one %v", out, good, bad)
	if !regexp.MustCompile(`beta.*│ regressed`).MatchString(out) || strings.Count(out, "│ regressed") != 1 {
		t.Error("want beta alone to have regressed")
	}
	if bad["careless alpha"] > good["reworded alpha"] || bad["first alpha"] > 0 {
		t.Error("alpha was run again, though it looked no worse")
	}
	if bad["careless beta"] <= bad["careless alpha"] || bad["first beta"] == 0 {
		t.Error("beta was not run again beside the control")
	}

	p.propose(h.judge, h.assertion, h.weakened)
	if out := p.run(3, "evalgate", "gate", "--base", "main"); !strings.Contains(out, h.judge) {
		t.Errorf("want %s to need approval:\n%s", h.judge, out)
	}
	if status := p.run(0, "git", "status", "--porcelain"); status != "" {
		t.Errorf("the harness left files in the work tree:\n%s", status)
	}
}

// recordBaseline checks the baseline's totals against the model's, and its first trials against the tool's own.
func (h realHarness) recordBaseline(p *harnessProject, model *noisyModel) {
	own := h.passes(p)
	model.reset()
	p.run(0, "evalgate", "baseline", "update")
	asked, right := model.reset()
	saved, _ := filepath.Glob(filepath.Join(p.dir, schema.BaselinesDir, "*", "*.json"))
	if len(saved) != 1 {
		p.Fatalf("the baselines are %q; want one", saved)
	}
	var report schema.Report
	p.check(json.Unmarshal([]byte(readDoc(p.T, saved[0])), &report))
	var first, passes, trials int
	for _, task := range report.Tasks {
		passes += task.Passes
		trials += len(task.Samples)
		if task.Samples[0].Passed {
			first++
		}
	}
	if first != own || passes != right || trials != asked["first alpha"]+asked["first beta"]+asked["first gamma"] {
		p.Errorf("%d of %d trials passed, and %d of the first; the model got %d right of %v, and the tool counts %d",
			passes, trials, first, right, asked, own)
	}
}
