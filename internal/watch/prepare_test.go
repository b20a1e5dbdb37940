package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// newPreparedFixture has a task whose agent answers with what a prepare copied from lib/answer.
func newPreparedFixture(t *testing.T, lib string) *fixture {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	f := newFixture(t, "a")
	dir := lib
	if !filepath.IsAbs(lib) {
		dir = f.path(lib)
	}
	f.must(os.MkdirAll(dir, 0o755))
	f.must(os.WriteFile(dir+"/answer", []byte("ok"), 0o644))
	f.write("evalgate.cue", suiteCUE(ownFolder, fmt.Sprintf("read: [%q]", lib)))
	f.write("tasks/a/task.cue", taskCUE("ok", fmt.Sprintf(`prepare: run: ["cp", %q, "made"]`, dir+"/answer")))
	f.write("agent/run.sh", agent+"[ ! -e made ] || cat made >out\n")
	if got := statuses(f.watch(Options{})); got != "a:passed z:passed" {
		t.Fatalf("the first run gave %s; want both to pass", got)
	}
	return f
}

func TestEditUnderReadPreparesAgain(t *testing.T) {
	f := newPreparedFixture(t, "lib")
	f.ranNothing()
	for _, step := range []struct{ answer, want string }{{"no", "a:failed z:passed"}, {"ok", "a:passed z:passed"}} {
		f.save("lib/answer", step.answer)
		if got := statuses(f.verdict("a file under `read` changed")); got != step.want {
			t.Errorf("with %q under read: %s; want %s", step.answer, got, step.want)
		}
	}
}

func TestUnwatchedReadPreparesAgainOnTheNextEdit(t *testing.T) {
	lib := t.TempDir()
	f := newPreparedFixture(t, lib)
	f.must(os.WriteFile(lib+"/answer", []byte("wrong"), 0o644))
	f.save("tasks/z/task.cue", taskCUE("ok again"))
	f.shows("a:failed z:passed")
}
