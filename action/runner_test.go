//go:build integration

// Package action_test runs the steps of action.yml as GitHub's runner would.
package action_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// A manifest is action.yml. It is decoded strictly, so that no key goes unplayed.
type manifest struct {
	Name, Description string
	Inputs            map[string]struct{ Description, Default string }
	Outputs           map[string]struct{ Description, Value string }
	Runs              struct {
		Using string
		Steps []step
	}
}

type step struct {
	ID, Name, If, Shell, Run, Uses string
	Env, With                      map[string]string
	ContinueOnError                bool `yaml:"continue-on-error"`
}

func readManifest(t *testing.T) (m manifest) {
	t.Helper()
	decoder := yaml.NewDecoder(strings.NewReader(read(t, "../action.yml")))
	decoder.KnownFields(true)
	must(t, decoder.Decode(&m))
	return m
}

type vars = map[string]string

// A job is one run of the action.
type job struct {
	t       *testing.T
	dir     string
	env     []string
	cache   *cache
	context vars // the values of expressions

	code     int
	log      string
	summary  string
	path     string
	outputs  vars
	uploaded []string
}

var (
	expression = regexp.MustCompile(`\$\{\{ (.+?) \}\}`)
	comparison = regexp.MustCompile(`^(\S+) ([!=]=) '(\w*)'$`)
)

func (j *job) value(name string) string {
	value, known := j.context[name]
	if !known && !strings.HasPrefix(name, "steps.") {
		j.t.Fatalf("action.yml uses the unknown expression %q", name)
	}
	return value
}

func (j *job) expand(s string) string {
	return expression.ReplaceAllStringFunc(s, func(e string) string { return j.value(expression.FindStringSubmatch(e)[1]) })
}

func (j *job) holds(condition string) bool {
	for term := range strings.SplitSeq(condition, " && ") {
		if term == "always()" {
			continue
		}
		m := comparison.FindStringSubmatch(term)
		if m == nil {
			j.t.Fatalf("cannot evaluate the condition %q", condition)
		}
		if (j.value(m[1]) == m[3]) != (m[2] == "==") {
			return false
		}
	}
	return true
}

// run plays the action in a fresh shallow checkout of the pull request's trial merge.
func (p *pull) run(e event, inputs vars, env ...string) *job {
	t, temp := p.t, p.t.TempDir()
	t.Helper()
	payload, err := json.Marshal(e)
	must(t, err)
	for name, content := range (vars{"event": string(payload), "summary": "", "path": ""}) {
		write(t, filepath.Join(temp, name), content)
	}
	root, err := filepath.Abs("..")
	must(t, err)
	j := &job{t: t, dir: p.checkout(), cache: &p.cache, context: vars{"github.token": token}, outputs: vars{}}
	p.runs++
	j.env = append([]string{
		"GITHUB_ACTION_PATH=" + root, "GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH=" + temp + "/event",
		"GITHUB_STEP_SUMMARY=" + temp + "/summary", "GITHUB_PATH=" + temp + "/path", "RUNNER_TEMP=" + temp,
		"GITHUB_API_URL=" + p.api.URL, "GITHUB_SERVER_URL=" + p.api.URL, "GITHUB_REPOSITORY=acme/agent",
		"RUNNER_ENVIRONMENT=self-hosted", "GITHUB_RUN_ID=" + strconv.Itoa(firstRun+p.runs), "GITHUB_RUN_ATTEMPT=1",
	}, env...)

	m, given := readManifest(t), vars{"binary": binary, "dir": suiteDir}
	maps.Copy(given, inputs)
	for name, input := range m.Inputs {
		j.context["inputs."+name] = j.expand(input.Default)
	}
	for name, value := range given {
		j.value("inputs." + name)
		j.context["inputs."+name] = value
	}
	for _, s := range m.Runs.Steps {
		reached := j.code == 0 || strings.HasPrefix(s.If, "always()")
		if reached && (s.If == "" || j.holds(s.If)) {
			j.play(s)
		}
	}
	for name, output := range m.Outputs {
		j.outputs[name] = j.expand(output.Value)
	}
	j.summary, j.path = read(t, temp+"/summary"), strings.TrimSpace(read(t, temp+"/path"))
	return j
}

func (j *job) play(s step) {
	if strings.HasPrefix(s.Uses, "actions/cache/") {
		j.cache.play(j, s)
		return
	}
	if strings.HasPrefix(s.Uses, "actions/upload-artifact@") {
		entries, err := os.ReadDir(j.expand(s.With["path"]))
		must(j.t, err)
		for _, e := range entries {
			j.uploaded = append(j.uploaded, e.Name())
		}
		return
	}
	if s.Shell != "bash" || strings.Contains(s.Run, "${{") {
		j.t.Fatalf("step %q must be bash, with no expression in its script", s.Name)
	}
	outputs := filepath.Join(j.t.TempDir(), "outputs")
	write(j.t, outputs, "")
	cmd := command(j.dir, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", s.Run)
	cmd.Env = append(append(cmd.Env, j.env...), "GITHUB_OUTPUT="+outputs)
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+j.expand(value))
	}
	out, err := cmd.CombinedOutput()
	j.log += string(out)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		j.code, err = exit.ExitCode(), nil
	}
	must(j.t, err)
	for line := range strings.Lines(read(j.t, outputs)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		j.context["steps."+s.ID+".outputs."+name] = value
	}
}

// want checks how the job ended, and that its summary, or its log if it wrote none, has each phrase.
func (j *job) want(code int, status string, phrases ...string) *job {
	j.t.Helper()
	if j.code != code || j.outputs["status"] != status {
		j.t.Fatalf("exit %d, status %q; want %d, %q\n%s\n%s", j.code, j.outputs["status"], code, status, j.log, j.summary)
	}
	for _, phrase := range phrases {
		if shown := cmp.Or(j.summary, j.log); !strings.Contains(shown, phrase) {
			j.t.Errorf("want %q in:\n%s", phrase, shown)
		}
	}
	return j
}

func command(dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "no_proxy=127.0.0.1", "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	return cmd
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
	must(t, os.WriteFile(name, []byte(content), 0o644))
}
