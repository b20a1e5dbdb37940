package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"evalgate/internal/slowtest"
	"evalgate/schema"
)

var (
	// readmeBreak captures the text of the line to delete, its file, the arguments
	// to run and the output that they begin with.
	readmeBreak = regexp.MustCompile(
		"(?s)delete the `([^`]+)` line from `([^`]+)`:\n\n```console\n\\$ go run ./cmd/evalgate ([^\n]+)\n(.+?)```")

	// readmeOwnAgent captures the steps, and the text to replace, its replacement and their file.
	readmeOwnAgent = regexp.MustCompile("(?s)(In an empty folder, .+?)Change `([^`]+)` to `([^`]+)` in `([^`]+)`")

	// numberedSections captures the part of a page that a new user follows.
	numberedSections = regexp.MustCompile(`(?s)\n(## 1\. .+?)(?:\n## \D|$)`)

	// step captures a fenced block: the name of a file that introduces it, its language and its text.
	step = regexp.MustCompile("(?s)(?:as\\s`([^`]+)`:\n\n)?```(\\w+)\n(.+?)```")

	runID        = regexp.MustCompile(`\d{8}-\d{6}\S+`)
	exitsComment = regexp.MustCompile(`# exits (\d)`)
)

func TestReadmeBrokenAgentIsBlocked(t *testing.T) {
	slowtest.Mark(t)
	t.Parallel()
	steps := findSteps(t, "README.md", readmeBreak)
	marker, agent := steps[1], steps[2]
	command, want := steps[3], steps[4]
	user := newReader(t, copyBundledSuite(t))
	user.run("git init && git add . && git commit -m start")
	deleteLine(t, filepath.Join(user.dir, agent), marker)
	got := user.run("evalgate " + command + " # exits 1")
	if !strings.HasPrefix(runID.ReplaceAllString(got, ""), runID.ReplaceAllString(want, "")) {
		t.Errorf("evalgate %s printed:\n%s\nwant output that begins:\n%s", command, got, want)
	}
}

func TestReadmeOwnAgentIsGated(t *testing.T) {
	slowtest.Mark(t)
	t.Parallel()
	steps := findSteps(t, "README.md", readmeOwnAgent)
	user := newReader(t, t.TempDir())
	user.follow(steps[1])
	agent := filepath.Join(user.dir, steps[4])
	writeExample(t, agent, strings.Replace(readDoc(t, agent), steps[2], steps[3], 1))
	user.run("evalgate gate # exits 1")
}

func TestPathsEndInAGatedChange(t *testing.T) {
	slowtest.Mark(t)
	t.Parallel()
	for _, page := range []string{"coding-agent.md", "answering-agent.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			followPath(t, page)
		})
	}
}

// followPath does what a page's numbered sections say, in an empty folder.
func followPath(t *testing.T, page string) {
	t.Helper()
	user := newReader(t, t.TempDir())
	user.follow(findSteps(t, "docs/"+page, numberedSections)[1])
	const blamed = "for the control (the base's agent, run beside it)"
	if !strings.Contains(user.seen, blamed) {
		t.Errorf("following %s printed:\n%s\nwant a change blocked with %q", page, user.seen, blamed)
	}
}

func findSteps(t *testing.T, page string, pattern *regexp.Regexp) []string {
	t.Helper()
	steps := pattern.FindStringSubmatch(readDoc(t, filepath.Join(docsRoot, page)))
	if steps == nil {
		t.Fatalf("%s has no steps that match %s", page, pattern)
	}
	return steps
}

// A reader does what the manual says, in a shell.
type reader struct {
	t    *testing.T
	dir  string
	env  []string
	seen string // the stdout of all its commands
}

func newReader(t *testing.T, dir string) *reader {
	env := append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env = append(env, "GIT_"+role+"_NAME=test", "GIT_"+role+"_EMAIL=test@example.com")
	}
	return &reader{t: t, dir: dir, env: env}
}

// follow saves each block of a text that has a file's name, and runs each block of sh.
func (r *reader) follow(text string) {
	r.t.Helper()
	for _, block := range step.FindAllStringSubmatch(text, -1) {
		switch {
		case block[1] != "":
			writeExample(r.t, filepath.Join(r.dir, block[1]), block[3])
		case block[2] == "sh":
			for line := range strings.Lines(block[3]) {
				r.run(strings.TrimSpace(line))
			}
		default:
			r.t.Fatalf("cannot follow a block with no file to save it as:\n%s", block[0])
		}
	}
}

// run runs a line, which must exit 0 or as its comment says, and returns its stdout.
func (r *reader) run(line string) string {
	r.t.Helper()
	if folder, ok := strings.CutPrefix(line, "cd "); ok {
		r.dir = filepath.Join(r.dir, folder)
		return ""
	}
	want := "0"
	if comment := exitsComment.FindStringSubmatch(line); comment != nil {
		want = comment[1]
	}
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir = r.dir
	cmd.Env = r.env
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if strconv.Itoa(cmd.ProcessState.ExitCode()) != want {
		r.t.Fatalf("%s ended with %v, and printed:\n%s%s\nwant exit %s", line, err, &stderr, out, want)
	}
	r.seen += string(out)
	return string(out)
}

// deleteLine removes from a file the one line that holds marker.
func deleteLine(t *testing.T, name, marker string) {
	t.Helper()
	lines := slices.Collect(strings.Lines(readDoc(t, name)))
	kept := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(line, marker) })
	if n := len(lines) - len(kept); n != 1 {
		t.Fatalf("%s has %d lines with %s; want 1", name, n, marker)
	}
	writeExample(t, name, strings.Join(kept, ""))
}

func writeExample(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// copyBundledSuite returns a temporary copy of the repository's own suite.
func copyBundledSuite(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{schema.TasksDir, schema.BaselinesDir, "examples/scripted"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(docsRoot, name))); err != nil {
			t.Fatal(err)
		}
	}
	suite := readDoc(t, filepath.Join(docsRoot, schema.SuiteFile))
	writeExample(t, filepath.Join(dir, schema.SuiteFile), suite)
	return dir
}
