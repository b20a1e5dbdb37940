package watch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/load"
	"evalgate/schema"
)

// patience bounds a wait for something that must happen. Only a failing test uses it up.
const patience = time.Minute

// The agent solves a task by copying its goal, so a goal other than "ok" fails.
const (
	agent     = "cat >out\n"
	ownFolder = `run: "sh \"$EVALGATE_ROOT/agent/run.sh\"", files: ["agent"]`
)

func suiteCUE(candidate string, more ...string) string {
	return fmt.Sprintf("suite: \"s\"\ntrials: 1\ncandidates: mine: {%s}\n%s\n", candidate, strings.Join(more, "\n"))
}

func taskCUE(goal string, more ...string) string {
	return fmt.Sprintf(`goal: %q
expected: files: out: "ok"
verifiers: [{kind: "regex_match", path: "out", pattern: "^ok"}]
%s
`, goal, strings.Join(more, "\n"))
}

// A fixture is a suite on disk and a watch of it.
type fixture struct {
	testing.TB
	root     string
	notifier *notifier // if set, it stands in for the usual one
	events   chan Event
	commands chan Command
	ended    chan struct{}
	spent    error // these two are set once ended is closed
	err      error

	state     *State   // the last seen
	done      []string // tasks that ended since the last call of ran
	counted   int      // the trials spent by then
	sentinels int
}

// newFixture writes a suite with these tasks and the task "z", which serves as the sentinel.
func newFixture(tb testing.TB, ids ...string) *fixture {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	f := &fixture{TB: tb, root: filepath.Join(dir, "my suite")}
	f.must(err)
	f.populate(ids...)
	return f
}

func (f *fixture) populate(ids ...string) {
	f.write("agent/run.sh", agent)
	for _, id := range append(ids, "z") {
		f.write("tasks/"+id+"/buggy/out", "broken")
		f.write("tasks/"+id+"/task.cue", taskCUE("ok"))
	}
	f.write("evalgate.cue", suiteCUE(ownFolder))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

// write saves a file in place.
func (f *fixture) write(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(content), 0o644))
}

// save saves a file by rename, so that no part of it is ever seen.
func (f *fixture) save(name, content string) {
	f.Helper()
	f.write(name+"~", content)
	f.must(os.Rename(f.path(name+"~"), f.path(name)))
}

func (f *fixture) git(args ...string) {
	f.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		f.Skip("git is not installed")
	}
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "maintenance.auto=false", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir, cmd.Env = f.root, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if out, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (f *fixture) commit() {
	f.git("init", "-q", "-b", "main")
	f.git("add", ".")
	f.git("commit", "-q", "-m", "save")
}

// baseline writes a baseline in which each task passed ten trials of ten.
func (f *fixture) baseline(version string) {
	f.Helper()
	suite, err := (&load.Loader{Root: f.root}).Load()
	f.must(err)
	report := &schema.Report{SchemaVersion: 1, Suite: suite.Name, Baseline: &schema.BaselineInfo{Version: version}}
	report.Metadata.Candidate.Name, report.Metadata.Platform = "mine", schema.Platform
	samples := make([]schema.Sample, 10)
	for i := range samples {
		samples[i] = schema.Sample{Index: i, Passed: true}
	}
	for _, task := range suite.Tasks {
		result := schema.TaskResult{TaskID: task.ID, Digest: task.Digest, Planned: len(samples)}
		result.Record(samples, len(samples))
		report.Tasks = append(report.Tasks, result)
	}
	report.Summarize(0)
	f.must(baseline.Store{Root: f.root, Candidate: "mine"}.Write(semver.MustParse(version), report))
}

func (f *fixture) start(o Options) {
	ctx, cancel := context.WithCancel(context.Background())
	f.events, f.commands, f.ended = make(chan Event, 1<<12), make(chan Command), make(chan struct{})
	o.Root, o.Commands, o.Jobs = f.root, f.commands, max(o.Jobs, 1)
	emit := o.Emit
	o.Emit = func(e Event) {
		if emit != nil {
			emit(e)
		}
		select {
		case f.events <- e:
		case <-ctx.Done():
		}
	}
	go func() {
		defer close(f.ended)
		if f.notifier != nil {
			f.spent, f.err = follow(ctx, o, f.notifier)
		} else {
			f.spent, f.err = Run(ctx, o)
		}
	}()
	f.Cleanup(func() {
		cancel()
		<-f.ended
	})
}

// watch starts the watch and waits for its first verdict.
func (f *fixture) watch(o Options) *State {
	f.Helper()
	f.start(o)
	f.verdict("first run")
	f.done, f.counted = nil, f.state.TrialsSpent
	return f.state
}

func (f *fixture) until(what string, wanted func(Event) bool) Event {
	f.Helper()
	var last Event
	for timeout := time.After(patience); ; {
		select {
		case e := <-f.events:
			if e.Kind == TaskDone {
				f.done, timeout = append(f.done, e.Task.TaskID), time.After(patience)
			} else if e.State != nil {
				f.state, last = e.State, e
			}
			if wanted(e) {
				return e
			}
		case <-timeout:
			f.Fatalf("no %s; the last event was %s (%s) %s with %+v", what, last.Kind, last.Cause, last.Error, f.state)
		}
	}
}

func (f *fixture) verdict(cause string) *State {
	f.Helper()
	return f.until("verdict after "+cause, func(e Event) bool { return e.Kind == Decided && strings.Contains(e.Cause, cause) }).State
}

func (f *fixture) broken(message string) {
	f.Helper()
	f.until("error with "+message, func(e Event) bool { return e.Kind == Broken && strings.Contains(e.Error, message) })
}

// shows waits for a verdict whose rows are these, as in "a:passed z:failed".
func (f *fixture) shows(want string) {
	f.Helper()
	f.until("verdict with "+want, func(e Event) bool { return e.Kind == Decided && statuses(e.State) == want })
}

func statuses(s *State) string {
	var words []string
	for _, r := range s.Rows {
		words = append(words, r.TaskID+":"+string(r.Status))
	}
	return strings.Join(words, " ")
}

// ran checks which tasks ended, in order, and how many trials began since it was last called.
func (f *fixture) ran(trials int, ids ...string) {
	f.Helper()
	if spent := f.state.TrialsSpent - f.counted; spent != trials || !slices.Equal(f.done, ids) {
		f.Fatalf("ran %v in %d trials, want %v in %d", f.done, spent, ids, trials)
	}
	f.done, f.counted = nil, f.state.TrialsSpent
}

// ranNothing edits the sentinel, and checks that its trial is the only one.
func (f *fixture) ranNothing() {
	f.Helper()
	f.sentinels++
	f.save("tasks/z/task.cue", taskCUE(fmt.Sprint("ok ", f.sentinels)))
	f.verdict("changed: z")
	f.ran(1, "z")
}

func (f *fixture) wantVerdict(want gate.Verdict) {
	f.Helper()
	if f.state.Verdict != want {
		f.Fatalf("the verdict is %q, want %q: %+v", f.state.Verdict, want, f.state)
	}
}
