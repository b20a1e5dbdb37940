package watch

import (
	"slices"
	"strings"
	"testing"
	"time"

	"evalgate/gate"
	"evalgate/internal/runner"
)

// newHeldFixture has an agent that holds the goal "ok, held" until the file latch/open exists.
func newHeldFixture(t *testing.T, files string, ids ...string) *fixture {
	f := newFixture(t, ids...)
	f.write("latch/note", "")
	f.write("agent/run.sh", agent+`while grep -q held out && [ ! -e "$EVALGATE_ROOT/latch/open" ]; do sleep 0.02; done`)
	f.write("evalgate.cue", suiteCUE(strings.Replace(ownFolder, `"agent"]`, files+`], read: ["latch"]`, 1)))
	for _, id := range ids {
		f.write("tasks/"+id+"/task.cue", taskCUE("ok, held"))
	}
	return f
}

// holding waits until so many trials have begun, and the rows are these.
func (f *fixture) holding(trials int, want string) {
	f.Helper()
	for start := time.Now(); f.state == nil || f.state.TrialsSpent != trials || statuses(f.state) != want; {
		if f.state != nil && f.state.TrialsSpent > trials || time.Since(start) > patience {
			f.Fatalf("want %d trials and %s, got %+v", trials, want, f.state)
		}
		// The start of a trial is no event, so ask for one.
		f.commands <- TogglePause
		f.until("pause", func(e Event) bool { return e.State != nil && e.Paused })
		f.commands <- TogglePause
		f.until("end of the pause", func(e Event) bool { return e.State != nil && !e.Paused })
	}
}

func TestChangeDuringARunCancelsWhatItOutdates(t *testing.T) {
	t.Parallel()
	f := newHeldFixture(t, `"agent"`, "a", "b")
	f.start(Options{Jobs: 2})
	f.holding(2, "a:running b:running z:queued")
	f.save("tasks/a/task.cue", taskCUE("no"))
	f.holding(4, "a:failed b:running z:passed")
	f.write("latch/open", "")
	f.shows("a:failed b:passed z:passed")
	f.ran(4, "a", "z", "b")
}

func TestCandidateChangeDuringARun(t *testing.T) {
	t.Parallel()
	f := newHeldFixture(t, `"agent"`, "a")
	f.start(Options{})
	f.holding(1, "a:running z:queued")
	f.save("agent/run.sh", "echo no >out")
	f.shows("a:failed z:failed")
	f.ran(3, "a", "z")
}

func TestGrantedFileReplacedDuringARun(t *testing.T) {
	t.Parallel()
	f := newHeldFixture(t, `"agent/run.sh", "prompt.txt"`, "a")
	f.write("prompt.txt", "be brief")
	f.start(Options{Trials: 2})
	f.holding(1, "a:running z:queued")
	f.save("prompt.txt", "be brief") // the running sandbox grants a file that is gone
	f.holding(2, "a:running z:queued")
	f.write("latch/open", "")
	f.shows("a:passed z:passed")
	f.ran(5, "a", "z")
}

func TestDriftShowsWhileTrialsRun(t *testing.T) {
	t.Parallel()
	f := newHeldFixture(t, `"agent"`)
	f.baseline("1.0.0")
	f.watch(Options{})
	f.save("tasks/a/task.cue", taskCUE("ok, held"))
	f.holding(3, "a:running z:held")
	if f.wantVerdict(""); !slices.Equal(f.state.Drift.Added, []string{"a"}) {
		t.Errorf("the drift is %+v", f.state.Drift)
	}
}

func TestFilters(t *testing.T) {
	for name, filter := range map[string]runner.Filter{"task": {Tasks: []string{"a*"}}, "tag": {Tags: []string{"fast"}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "a", "b", "c", "d", "e", "f", "g")
			f.write("tasks/a/task.cue", taskCUE("ok", `tags: ["fast"]`))
			f.write("evalgate.cue", suiteCUE(ownFolder, "gate: min_pass_rate: 0.9"))
			f.baseline("1.0.0")
			if s := f.watch(Options{Filter: filter}); statuses(s) != "a:held" || s.TrialsSpent != 2 {
				t.Fatalf("%+v", s)
			}
			f.wantVerdict(gate.Pass)
			f.save("tasks/b/task.cue", taskCUE("no"))
			f.save("tasks/a2/task.cue", taskCUE("ok", `tags: ["fast"]`))
			f.shows("a:held a2:passed")
			f.ran(1, "a2")
		})
	}
}

func TestBudgetCapsTheWholeWatch(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.write("evalgate.cue", suiteCUE(ownFolder, "budget: trials: 3"))
	f.watch(Options{})
	f.save("evalgate.cue", suiteCUE(ownFolder, "budget: trials: 30"))
	f.until("notice", func(e Event) bool {
		return e.State != nil && strings.Contains(strings.Join(e.Notices, " "), "the budget was edited")
	})
	f.save("agent/run.sh", "echo ok >out")
	f.verdict("the candidate changed")
	f.wantVerdict(gate.Inconclusive)
	if <-f.ended; f.err != nil || f.spent == nil || !strings.Contains(f.spent.Error(), "budget.trials of 3") || f.state.TrialsSpent != 3 {
		t.Errorf("it ended with %v and %v after %d trials", f.spent, f.err, f.state.TrialsSpent)
	}
}

func TestCommands(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a", "b")
	f.watch(Options{})
	f.commands <- TogglePause
	f.save("tasks/b/task.cue", taskCUE("no"))
	f.until("queued task", func(e Event) bool {
		return e.State != nil && e.Paused && statuses(e.State) == "a:passed b:queued z:passed"
	})
	f.ran(0)
	f.commands <- TogglePause
	f.shows("a:passed b:failed z:passed")
	f.ran(1, "b")
	f.commands <- RerunFailures
	f.verdict("rerun of the failures")
	f.ran(1, "b")
	f.commands <- RerunAll
	f.verdict("rerun of all tasks")
	f.ran(3, "b", "a", "z")
	close(f.commands)
	f.ranNothing()
}
