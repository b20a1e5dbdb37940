package watch

import (
	"slices"
	"strings"
	"testing"
)

func TestEditedVerifierJudgesTheSameWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.watch(Options{})
	f.save("tasks/a/task.cue", strings.NewReplacer(`"^ok"`, `"^ok!"`, `out: "ok"`, `out: "ok!"`).Replace(taskCUE("ok")))
	f.shows("a:failed z:passed")
	f.save("tasks/a/task.cue", taskCUE("ok"))
	f.shows("a:passed z:passed")
	f.ran(0, "a", "a")
}

func TestIgnoredFileChangesDuringARun(t *testing.T) {
	t.Parallel()
	f := newHeldFixture(t, `"agent"`, "a")
	f.write("agent/run.sh", agent+`while grep -q held out && [ ! -e "$EVALGATE_ROOT/latch/open" ]; do sleep 0.02; done
		cat "$EVALGATE_ROOT/agent/built/answer" >out`)
	f.write("agent/built/answer", "ok")
	f.write(".gitignore", "built\n")
	f.commit()
	f.start(Options{Emit: func(e Event) {
		if e.Kind == Broken {
			t.Errorf("the edit was shown as an error: %s", e.Error)
		}
	}})
	f.holding(1, "a:running z:queued")
	f.write("agent/built/answer", "no")
	f.write("latch/open", "")
	if s := f.verdict("the candidate changed"); statuses(s) != "a:failed z:failed" || s.Rows[0].Errors != 0 {
		t.Errorf("%+v", s)
	}
}

func TestFileThatKeepsChangingHoldsTheWatch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.write("evalgate.cue", suiteCUE(ownFolder, `sandbox: "none"`))
	f.write("agent/run.sh", agent+`echo . >>"$EVALGATE_ROOT/agent/built/state"`)
	f.write("agent/built/state", "")
	f.write(".gitignore", "built\n")
	f.commit()
	f.start(Options{})
	named := func(notice string) bool { return strings.Contains(notice, `"agent/built/state" keeps changing`) }
	f.until("notice", func(e Event) bool { return e.State != nil && slices.ContainsFunc(e.Notices, named) })
	f.save("agent/run.sh", agent)
	f.shows("z:passed")
	f.ran(maxUpsets+1, "z")
}
