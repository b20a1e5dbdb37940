//go:build integration

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"evalgate/internal/versus"
	"evalgate/schema"
)

// A realAgent is a stock agent that .ci/install/agents installs.
type realAgent struct {
	preset, model, version string
	key, baseURL, path     string // its variables, and what follows the server's address
	briefing               string // the file that it takes instructions from
	noRetries              string // CUE fields that make it give up at once
}

var realAgents = []realAgent{
	{"claude-code", "claude-sonnet-4-5", "2.1.358", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "", "CLAUDE.md", `vars: CLAUDE_CODE_MAX_RETRIES: "0"`},
	{"codex", "scripted", "0.177.4", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1", "AGENTS.md", ""},
	{
		"gemini-cli", "gemini-2.5-pro", "0.72.0", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "", "GEMINI.md",
		`lay: workspace: ".gemini/settings.json": text: #"{"general": {"maxAttempts": 1}}"#`,
	},
	{"opencode", "anthropic/claude-sonnet-4-5", "1.19.5", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1", "AGENTS.md", ""},
}

const realTask = "error-message-typo"

func TestRealAgents(t *testing.T) {
	if !isolateNetwork(t) {
		return
	}
	for _, agent := range realAgents {
		t.Run(agent.preset+"/fixes", func(t *testing.T) {
			t.Parallel()
			agent.testFix(t)
		})
		t.Run(agent.preset+"/versus", func(t *testing.T) {
			t.Parallel()
			agent.testVersus(t)
		})
		t.Run(agent.preset+"/429", func(t *testing.T) {
			t.Parallel()
			report, shown := agent.run(t, &scriptedModel{status: http.StatusTooManyRequests}, agent.noRetries)
			task := report.Tasks[0]
			if len(task.Samples) != 0 || task.Errors != 1 || report.Incomplete == "" ||
				!strings.Contains(task.Errored[0].Detail, "no answer from its model:") || !strings.Contains(task.Errored[0].Detail, "429") {
				t.Errorf("want one error that names the 429, and no judged trial; got:\n%s", shown)
			}
		})
		for name, rejection := range rejections {
			t.Run(agent.preset+"/"+name, func(t *testing.T) {
				t.Parallel()
				report, shown := agent.run(t, rejection, agent.noRetries)
				if task := report.Tasks[0]; len(task.Samples) != 1 || task.Errors != 0 || task.Passes != 0 {
					t.Errorf("want one failed trial, and no error; got:\n%s", shown)
				}
			})
		}
	}
}

// A rejection is a model that answers every request with one error.
type rejection struct {
	status  int
	message string
}

var rejections = map[string]rejection{
	"full context": {http.StatusBadRequest, "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000"},
	"too large":    {http.StatusRequestEntityTooLarge, "Request exceeds the maximum size"},
	"refusal":      {http.StatusBadRequest, "Output blocked by content filtering policy"},
}

func (r rejection) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = fmt.Fprintf(w, `{"type": "error", "error": {"type": "error", "message": %q}}`, r.message)
}

func (a realAgent) testFix(t *testing.T) {
	model := new(scriptedModel)
	report, shown := a.run(t, model, "")
	if report.Tasks[0].Passes != 1 {
		t.Fatalf("the trial did not pass:\n%s", shown)
	}
	s, replies := report.Tasks[0].Samples[0], model.replies.Load()
	got := [...]int64{*cmp.Or(s.InputTokens, new(int64)), *cmp.Or(s.CachedTokens, new(int64)), *cmp.Or(s.OutputTokens, new(int64))}
	if want := [...]int64{1000 * replies, 400 * replies, 50 * replies}; got != want {
		t.Errorf("input, cached and output tokens are %v; the server counted %v", got, want)
	}
	// The suite's prices are those that Claude Code and opencode know for their model.
	if want := float64(replies) * (600*3 + 400*0.3 + 50*15) / 1e6; s.Cost == nil || math.Abs(*s.Cost-want) > 1e-9 {
		t.Errorf("want a cost of %v in:\n%s", want, shown)
	}
	if m := report.Metadata; m.Sandbox == schema.NoSandbox || !strings.Contains(m.Candidate.Version, a.version) {
		t.Errorf("metadata is %+v; want a sandbox and version %s", m, a.version)
	}
	if !model.briefed.Load() {
		t.Errorf("no request held both the goal and the text of %s", a.briefing)
	}
	if s.Edits != 1 || !strings.Contains(shown, "[result] "+modelSawFix) || !strings.Contains(shown, "[agent] All done.") {
		t.Errorf("want one edit, and a transcript with the tool's result and the last message; got:\n%s", shown)
	}
}

// shellTools are what each preset calls the tool that runs a command.
var shellTools = map[string]string{
	"claude-code": "Bash", "codex": "command_execution", "gemini-cli": "run_shell_command", "opencode": "bash",
}

// judgeResponse has a task require the scripted model's last message and its one call.
func (a realAgent) judgeResponse(t *testing.T, file string) {
	const list = "verifiers: ["
	added := fmt.Sprintf(`{kind: "answer", equals: "All done."}, {kind: "tool_calls", called: [%q], max: 1},
{kind: "shell_exit_zero", run: "grep -F betw.n $EVALGATE_TOOL_CALLS_FILE"},`, shellTools[a.preset])
	source, err := os.ReadFile(file)
	before, after, found := strings.Cut(string(source), list)
	if err := errors.Join(err, os.WriteFile(file, []byte(before+list+added+after), 0o644)); err != nil || !found {
		t.Fatalf("add to the verifiers of %s: %v", file, err)
	}
}

// run makes one trial against model, and returns the report and what show prints of the trial.
func (a realAgent) run(t *testing.T, model http.Handler, fields string) (*schema.Report, string) {
	return runOnce(t, a.suite(t, model, fields))
}

func runOnce(t *testing.T, evalgate func(args ...string) []byte) (*schema.Report, string) {
	var report schema.Report
	if err := json.Unmarshal(evalgate("run", "--format", "json"), &report); err != nil {
		t.Fatal(err)
	}
	shown := string(evalgate("show", "--task", realTask, "--trial", "0"))
	t.Log(shown)
	return &report, shown
}

// testVersus has the model fix the task in one run, and botch it in the next.
func (a realAgent) testVersus(t *testing.T) {
	var botching atomic.Bool
	model := new(scriptedModel)
	evalgate := a.suite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		model.ServeHTTP(reply, r)
		body := reply.Body.String()
		if botching.Load() {
			body = strings.ReplaceAll(body, "/between/", "/betwixt/")
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, body)
	}), "")
	evalgate("run")
	botching.Store(true)
	evalgate("run")
	t.Log(string(evalgate("show", "--task", realTask, "--versus")))
	var pair versus.Pair
	if err := json.Unmarshal(evalgate("show", "--task", realTask, "--versus", "--format", "json"), &pair); err != nil {
		t.Fatal(err)
	}
	if pair.Parting < 0 || pair.Passing.Source != versus.Stored {
		t.Fatalf("got %+v; want transcripts that part, one from the stored run", pair)
	}
	for i, step := range pair.Steps {
		if strings.HasPrefix(step.Failing, "[stderr] ") { // opencode logs a random id there
			continue
		}
		call := strings.Contains(step.Failing, "/betwixt/") && strings.Contains(step.Passing, "/between/")
		if call != (i == pair.Parting) || step.Same == call {
			t.Errorf("step %d is %+v; want the call alone to differ", i, step)
		}
	}
	if calls := pair.Failing.Sample.ToolCalls; calls == nil || *calls != 1 {
		t.Errorf("got %+v; want one tool call", pair.Failing.Sample)
	}
}

// suite writes a suite whose agent calls model, and returns a function that runs evalgate in it.
func (a realAgent) suite(t *testing.T, model http.Handler, fields string) func(args ...string) []byte {
	dir := t.TempDir()
	suite := fmt.Sprintf(`suite: "real", trials: 1, retries: 0
prices: %[2]q: {input: 3, cache_read: 0.3, output: 15}
candidates: x: {preset: %[1]q, model: %[2]q, timeout: "45s", git: true, lay: workspace: %[3]q: "briefing.md"}
candidates: x: {%[4]s}`, a.preset, a.model, a.briefing, fields)
	task := filepath.Join(schema.TasksDir, realTask)
	if err := errors.Join(os.CopyFS(filepath.Join(dir, task), os.DirFS(filepath.Join(docsRoot, task))),
		os.WriteFile(filepath.Join(dir, schema.SuiteFile), []byte(suite), 0o644),
		os.WriteFile(filepath.Join(dir, "briefing.md"), []byte(modelBriefing), 0o644)); err != nil {
		t.Fatal(err)
	}
	a.judgeResponse(t, filepath.Join(dir, task, "task.cue"))
	return a.evalgateIn(t, model, dir)
}

// evalgateIn is suite for one that is written already, with further variables.
func (a realAgent) evalgateIn(t *testing.T, model http.Handler, dir string, env ...string) func(...string) []byte {
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	cache, _ := os.UserCacheDir()
	installed := cmp.Or(os.Getenv("EVALGATE_TEST_AGENTS"), filepath.Join(cache, "evalgate", "agents"))
	return func(args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), "evalgate", args...)
		cmd.Dir, cmd.Stderr = dir, t.Output()
		cmd.Env = []string{
			"PATH=" + installed + "/node_modules/.bin:" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "GORACE=atexit_sleep_ms=0",
			a.key + "=" + modelKey, a.baseURL + "=" + server.URL + a.path,
		}
		cmd.Env = append(cmd.Env, env...)
		out, err := cmd.Output()
		if len(out) == 0 {
			t.Fatalf("evalgate %s: %v; .ci/install/agents installs the agents", args[0], err)
		}
		return out
	}
}

// isolateNetwork reports whether the test may go on, in a network namespace that
// has only loopback. Outside one it runs the test again inside, and returns false.
func isolateNetwork(t *testing.T) bool {
	const marker = "EVALGATE_TEST_ISOLATED"
	if os.Getenv(marker) != "" {
		if err := raiseLoopback(); err != nil {
			t.Fatal(err)
		}
		return true
	}
	unshare := []string{"--net"}
	if os.Getuid() != 0 {
		unshare = append(unshare, "--map-root-user")
	}
	if out, err := exec.CommandContext(t.Context(), "unshare", append(unshare, "true")...).CombinedOutput(); err != nil && os.Getenv("EVALGATE_TEST_EVERY_SANDBOX") == "" {
		t.Skipf("this machine allows no network namespace: %v: %s", err, out)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", append(unshare, self, "-test.v", "-test.run="+"^"+t.Name()+"$")...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), marker+"=1"), t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Error(err)
	}
	return false
}

// raiseLoopback turns loopback on, and checks that nothing else is.
func raiseLoopback() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the network is not isolated: %s is up", i.Name)
		}
	}
	socket, socketErr := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	request, requestErr := unix.NewIfreq("lo")
	if err := errors.Join(err, socketErr, requestErr); err != nil {
		return err
	}
	defer syscall.Close(socket)
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
