package watch

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/fsnotify/fsnotify"
)

func TestSaveByMovingTheOldFileAway(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.watch(Options{})
	for undone, step := range [][2]string{{"no", "a:failed z:passed"}, {"ok", "a:passed z:passed"}} {
		f.must(os.Rename(f.path("tasks/a/task.cue"), f.path("tasks/a/task.cue~")))
		f.write("tasks/a/task.cue", taskCUE(step[0]))
		f.must(os.Remove(f.path("tasks/a/task.cue~")))
		f.shows(step[1])
		f.ran(1-undone, "a")
	}
}

func TestRenamedTaskIsStillWatched(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.watch(Options{})
	f.must(os.Rename(f.path("tasks/a"), f.path("tasks/b")))
	f.shows("b:passed z:passed")
	f.save("tasks/b/buggy/out", "ok already")
	f.shows("b:unsound z:passed")
}

func TestBranchSwitch(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a", "b")
	f.commit()
	f.git("switch", "-q", "-c", "other")
	f.must(os.RemoveAll(f.path("tasks/b")))
	f.write("tasks/a/task.cue", taskCUE("no"))
	f.write("tasks/c/task.cue", taskCUE("ok"))
	f.commit()
	f.watch(Options{})
	f.git("switch", "-q", "main")
	f.shows("a:passed b:passed z:passed")
	f.git("switch", "-q", "other")
	f.shows("a:failed c:passed z:passed")
	f.save("tasks/c/task.cue", taskCUE("no"))
	f.shows("a:failed c:failed z:passed")
}

func TestFolderDeletedAndMadeAgain(t *testing.T) {
	// This agent fails if it can so much as list the tasks.
	const wary = `ls "$EVALGATE_ROOT/tasks" | grep -q z || cat "$EVALGATE_ROOT/tasks/z/task.cue" || ` + agent
	for _, folder := range []string{"tasks", "agent", "."} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			// Not under /tmp, all of which the sandbox covers with one of its own.
			dir, err := os.MkdirTemp("/var/tmp", "watch") //nolint:usetesting // see above
			f := &fixture{TB: t}
			f.must(err)
			t.Cleanup(func() { _ = os.RemoveAll(dir) })
			dir, err = filepath.EvalSymlinks(dir)
			f.must(err)
			f.root = filepath.Join(dir, "suite")
			fill := func() {
				f.write("agent/run.sh", wary)
				f.write("tasks/a/task.cue", taskCUE("ok"))
				f.write("tasks/z/task.cue", taskCUE("ok"))
				f.write("evalgate.cue", suiteCUE(strings.Replace(ownFolder, `["agent"]`, `[".", "agent"]`, 1)))
			}
			fill()
			if got := statuses(f.watch(Options{})); got != "a:passed z:passed" {
				t.Fatal(got)
			}
			f.must(os.RemoveAll(f.path(folder)))
			f.broken("")
			fill()
			f.write("tasks/b/task.cue", taskCUE("ok"))
			f.shows("a:passed b:passed z:passed")
			f.save("tasks/a/task.cue", taskCUE("no"))
			f.shows("a:failed b:passed z:passed")
			f.save("agent/run.sh", "echo ok >out")
			f.shows("a:passed b:passed z:passed")
		})
	}
}

func TestOverflow(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a", "b")
	n, err := newNotifier(false)
	f.must(err)
	errs := make(chan error)
	n.events, n.errs, f.notifier = nil, errs, n // every event is lost
	f.watch(Options{})
	f.save("tasks/a/task.cue", taskCUE("no"))
	errs <- fsnotify.ErrEventOverflow
	f.shows("a:failed b:passed z:passed")
	f.ran(1, "a")
}

func TestWatchLimitNamesItsRemedy(t *testing.T) {
	t.Parallel()
	for errno, setting := range map[syscall.Errno]string{syscall.ENOSPC: "max_user_watches", syscall.EMFILE: "max_user_instances"} {
		f := newFixture(t)
		n, err := newNotifier(false)
		f.must(err)
		n.add, f.notifier = func(string) error { return errno }, n
		f.start(Options{})
		if <-f.ended; f.err == nil || !strings.Contains(f.err.Error(), setting) || !strings.Contains(f.err.Error(), "--poll") {
			t.Errorf("%v gave %v", errno, f.err)
		}
	}
}

func TestHalfTypedFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.write("evalgate.cue", `suite: "s`)
	f.start(Options{})
	f.broken("evalgate.cue:1")
	f.save("evalgate.cue", suiteCUE(ownFolder))
	f.shows("a:passed z:passed")
	f.ran(2, "a", "z")

	f.save("tasks/a/task.cue", "goal: {")
	f.broken("tasks/a/task.cue:1")
	f.save("tasks/z/task.cue", taskCUE("no")) // it must outlast the error
	f.save("tasks/a/task.cue", taskCUE("ok"))
	f.shows("a:passed z:failed")
	f.ran(1, "z")
}

func TestMissingFileArrives(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.write("tasks/a/task.cue", taskCUE("ok", `shared: ["lib/deep/check.txt"]`))
	f.start(Options{})
	f.broken("check.txt")
	f.save("lib/deep/check.txt", "1")
	f.shows("a:passed z:passed")
	f.save("lib/deep/check.txt", "2")
	f.verdict("changed: a")
	f.ran(2, "a", "z", "a")
}
