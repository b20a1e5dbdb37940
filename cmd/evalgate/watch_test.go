package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/term"

	"evalgate/gate"
	"evalgate/internal/watch"
)

// A watchedSuite is a copy of testdata/suite.txtar, and the commands run in it.
type watchedSuite struct {
	*testing.T
	ctx context.Context // ends a test that would hang
	dir string
}

func newWatchedSuite(t *testing.T) watchedSuite {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	s := watchedSuite{t, ctx, t.TempDir()}
	suite, err := txtar.ParseFile("testdata/suite.txtar")
	s.check(err)
	s.check(txtar.Write(suite, s.dir))
	return s
}

func (s watchedSuite) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// save replaces a file in one step, so that no half of it is ever seen.
func (s watchedSuite) save(name, content string) {
	draft := filepath.Join(s.TempDir(), "draft")
	s.check(os.WriteFile(draft, []byte(content), 0o644))
	s.check(os.Rename(draft, filepath.Join(s.dir, name)))
}

func (s watchedSuite) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, "evalgate", args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "TERM=xterm-256color", "NO_COLOR=")
	return cmd
}

func (s watchedSuite) exits(cmd *exec.Cmd, want int) {
	s.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
		s.Fatalf("the watch ended with %v, want exit code %d", err, want)
	}
}

// events starts a watch. until reads its events up to one of a kind, and names the tasks that ran on the way.
func (s watchedSuite) events(args ...string) (cmd *exec.Cmd, until func(kind string) (watch.Event, string)) {
	cmd = s.command(append([]string{"watch", "--format", "json"}, args...)...)
	out, err := cmd.StdoutPipe()
	s.check(err)
	s.check(cmd.Start())
	lines := bufio.NewScanner(out)
	return cmd, func(kind string) (watch.Event, string) {
		s.Helper()
		var ran []string
		trials := map[string]int{}
		for lines.Scan() {
			var e watch.Event
			s.check(json.Unmarshal(lines.Bytes(), &e))
			switch e.Kind {
			case kind:
				slices.Sort(ran)
				return e, strings.Join(slices.Compact(ran), " ")
			case watch.TaskDone:
				id, count := e.Task.TaskID, e.Task.Current.Trials+e.Task.Errors
				if slices.Contains(ran, id) && count <= trials[id] {
					s.Errorf("a task was reported again with no further trial: %s", lines.Bytes())
				}
				ran = append(ran, id)
				trials[id] = count
			case watch.Progress:
				s.Errorf("a progress event was printed: %s", lines.Bytes())
			}
		}
		s.Fatalf("the output ended before a %s event", kind)
		return watch.Event{}, ""
	}
}

func TestWatchFollowsEdits(t *testing.T) {
	for name, args := range map[string][]string{"events": nil, "poll": {"--poll"}} {
		t.Run(name, func(t *testing.T) {
			s := newWatchedSuite(t)
			s.check(s.command("baseline", "update").Run())
			cmd, until := s.events(args...)
			expect := func(verdict gate.Verdict, tasks string) {
				t.Helper()
				if e, ran := until(watch.Decided); e.Verdict != verdict || ran != tasks {
					t.Fatalf("got %q after running %q, want %q after %q", e.Verdict, ran, verdict, tasks)
				}
			}
			expect(gate.Pass, "alpha beta gamma")

			s.save("agent/quirk.sh", `[ $task != beta ] || answer=wrong`)
			until(watch.Changed)
			expect(gate.Regression, "alpha beta gamma")

			s.save("tasks/alpha/task.cue", `goal: "half`)
			if e, _ := until(watch.Broken); !strings.Contains(e.Error, "tasks/alpha/task.cue:1") {
				t.Errorf("the error does not name the file: %s", e.Error)
			}
			s.save("tasks/alpha/task.cue", `goal: "Another.", verifiers: [{kind: "file_equals", path: "answer.txt"}]`)
			until(watch.Changed)
			expect(gate.Drifted, "alpha")

			s.check(cmd.Process.Signal(os.Interrupt))
			s.exits(cmd, 0)
		})
	}
}

func TestWatchEndsWithItsBudget(t *testing.T) {
	s := newWatchedSuite(t)
	s.save("evalgate.cue", readDoc(t, filepath.Join(s.dir, "evalgate.cue"))+"budget: trials: 3\n")
	cmd, until := s.events("--tag", "files", "--trials", "1")
	if e, ran := until(watch.Decided); ran != "alpha beta" || e.TrialsSpent != 2 || e.Verdict != "" {
		t.Fatalf("ran %q, leaving %+v", ran, e.State)
	}
	s.save("agent/quirk.sh", "true")
	until(watch.Changed)
	if e, _ := until(watch.Decided); e.TrialsSpent != 3 || e.Verdict != gate.Inconclusive {
		t.Errorf("the last state is %+v", e.State)
	}
	s.exits(cmd, 5)
}

func TestWatchThatCannotStart(t *testing.T) {
	s := newWatchedSuite(t)
	for _, args := range [][]string{{"--candidate", "absent"}, {"--task", "absent"}, {"-C", t.TempDir()}} {
		cmd := s.command(append([]string{"watch"}, args...)...)
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), args[1]) {
			t.Errorf("watch %q ended with %v and %s", args, err, out)
		}
	}
}

// A watchTerminal is an emulated terminal with a watch on it.
type watchTerminal struct {
	watchedSuite
	cmd    *exec.Cmd
	pty    *os.File
	before *term.State
	drawn  chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    []byte
}

func (s watchedSuite) onTerminal(env ...string) *watchTerminal {
	master, tty, err := pty.Open()
	s.check(err)
	w := &watchTerminal{watchedSuite: s, cmd: s.command("watch", "--trials", "1"), pty: master, drawn: make(chan struct{}, 1), screen: vt.NewEmulator(90, 24)}
	s.Cleanup(func() { _, _ = tty.Close(), master.Close() })
	w.resize(90, 24)
	w.before, err = term.GetState(int(master.Fd()))
	s.check(err)
	w.cmd.Stdin, w.cmd.Stdout, w.cmd.Stderr, w.cmd.Env = tty, tty, tty, append(w.cmd.Env, env...)
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.check(w.cmd.Start())
	go func() { _, _ = io.Copy(w, master) }()
	go func() { _, _ = io.Copy(master, w.screen) }() // its answers to queries
	return w
}

func (w *watchTerminal) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case w.drawn <- struct{}{}:
	default:
	}
	w.raw = append(w.raw, p...)
	return w.screen.Write(p)
}

func (w *watchTerminal) resize(width, height uint16) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.screen.Resize(int(width), int(height))
	w.check(pty.Setsize(w.pty, &pty.Winsize{Cols: width, Rows: height}))
}

func (w *watchTerminal) press(keys string) {
	_, err := w.pty.WriteString(keys)
	w.check(err)
}

// await waits for the screen to match a pattern.
func (w *watchTerminal) await(pattern string) {
	w.Helper()
	for want := regexp.MustCompile("(?s)" + pattern); ; {
		w.mu.Lock()
		screen := w.screen.String()
		w.mu.Unlock()
		if want.MatchString(screen) {
			return
		}
		select {
		case <-w.drawn:
		case <-w.ctx.Done():
			w.Fatalf("the screen never matched %s:\n%s", pattern, screen)
		}
	}
}

// ends checks that the watch exits with code and gives the terminal back, and says whether it used colour.
func (w *watchTerminal) ends(code int, farewell string) (colored bool) {
	w.Helper()
	w.exits(w.cmd, code)
	w.await(farewell)
	after, err := term.GetState(int(w.pty.Fd()))
	w.check(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !reflect.DeepEqual(after, w.before) || w.screen.IsAltScreen() || w.screen.CursorHidden() {
		w.Errorf("the terminal was not restored: %q", w.raw[max(len(w.raw)-300, 0):])
	}
	return regexp.MustCompile(`\x1b\[([0-9]+;)*3[1-6][;m]`).Match(w.raw)
}

func TestWatchOnATerminal(t *testing.T) {
	w := newWatchedSuite(t).onTerminal()
	w.await(`NO BASELINE  3 passed.*spent 3 trials`)
	w.save("agent/quirk.sh", `[ $task != gamma ] || answer=wrong`)
	w.await(`1 failed, 2 passed.*the candidate changed.*> gamma +failed +1/1 +0/1.*the answer is wrong.*\+wrong`)
	w.press("f")
	w.await(`NO BASELINE.*spent 7 trials`)
	w.press("pa")
	w.await(`PAUSED  3 queued.*spent 7 trials`)
	w.press("p")
	w.await(`NO BASELINE.*spent 10 trials`)
	w.resize(40, 6)
	w.await(`1-2 of 3`)
	w.press("/bet\r")
	w.await(`> beta.*/bet 1-1 of 1`)
	w.resize(90, 24)
	w.press("q")
	if !w.ends(0, `NO BASELINE: 1 failed, 2 passed`) {
		t.Error("the screen had no colour")
	}
}

func TestWatchRestoresTheTerminal(t *testing.T) {
	signal := func(s os.Signal) func(*watchTerminal) {
		return func(w *watchTerminal) { w.check(w.cmd.Process.Signal(s)) }
	}
	for name, end := range map[string]func(*watchTerminal){
		"ctrl-c": func(w *watchTerminal) { w.press("\x03") },
		"term":   signal(syscall.SIGTERM),
		"quit":   signal(syscall.SIGQUIT),
		"budget": func(w *watchTerminal) { w.press("a") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newWatchedSuite(t)
			s.save("evalgate.cue", readDoc(t, filepath.Join(s.dir, "evalgate.cue"))+"budget: trials: 4\n")
			w := s.onTerminal("NO_COLOR=1")
			w.await(`NO BASELINE  3 passed`)
			end(w)
			code, farewell := 0, `NO BASELINE: 3 passed`
			if name == "budget" {
				code, farewell = 5, `budget.*INCONCLUSIVE: `
			}
			if w.ends(code, farewell) {
				t.Error("the screen had colour under NO_COLOR")
			}
		})
	}
}
