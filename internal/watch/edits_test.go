package watch

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"evalgate/gate"
)

func TestEditedTaskRerunsAlone(t *testing.T) {
	for name, poll := range map[string]bool{"events": false, "poll": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "a", "b")
			if s := f.watch(Options{Poll: poll}); statuses(s) != "a:passed b:passed z:passed" || s.Verdict != "" || s.TrialsSpent != 3 {
				t.Fatalf("with no baseline: %+v", s)
			}
			f.save("tasks/a/task.cue", taskCUE("no"))
			f.shows("a:failed b:passed z:passed")
			f.ran(1, "a")
			if a := f.state.Rows[0]; a.Failure == nil || a.Previous == nil || a.Previous.Passes != 1 {
				t.Errorf("the row lacks its failure or its earlier tally: %+v", a)
			}
			f.save("tasks/b/buggy/new/deep/file", "1")
			f.verdict("changed: b")
			f.ran(1, "b")
			f.save("tasks/b/buggy/new/deep/file", "2")
			f.verdict("changed: b")
			f.ran(1, "b")
			f.save("tasks/b/buggy/out", "ok already")
			f.shows("a:failed b:unsound z:passed")
			f.ran(1, "b")
			f.write("tasks/a/task.cue", taskCUE("no"))
			f.ranNothing()
		})
	}
}

func TestEditKeepingSizeAndTime(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.watch(Options{})
	name := f.path("tasks/a/task.cue")
	info, err := os.Stat(name)
	f.must(err)
	f.write("tasks/a/task.cue", taskCUE("no"))
	f.must(os.Chtimes(name, info.ModTime(), info.ModTime()))
	f.shows("a:failed z:passed")
}

func TestWrongSolutionRerunsOnlyProbes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.watch(Options{})
	f.save("tasks/a/wrong/sly/out", "ok, but wrong")
	f.shows("a:unsound z:passed")
	f.wantVerdict(gate.Unsound)
	f.ran(0, "a")
	f.save("tasks/a/wrong/sly/out", "wrong")
	f.shows("a:passed z:passed")
	f.ran(0, "a")
}

func TestInlineTasksAndEmbeddedData(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	suite := func(goal string) string {
		return "@extern(embed)\npackage s\n" + suiteCUE(ownFolder, "tasks: i: {"+taskCUE(goal)+"}",
			`_a: _ @embed(glob="data/*.txt", type=text)`, `_b: _ @embed(glob="*.txt", type=text)`,
			`for _, set in [_a, _b] for name, text in set {tasks: (name): {`+strings.Replace(taskCUE(""), `""`, "text", 1)+"}}")
	}
	f.write("data/d.txt", "ok")
	f.write("r.txt", "ok")
	f.write("evalgate.cue", suite("ok"))
	f.watch(Options{})
	for _, edit := range []struct{ file, content, task string }{
		{"evalgate.cue", suite("ok then"), "i"},
		{"data/d.txt", "ok then", "data/d.txt"},
		{"data/e.txt", "ok", "data/e.txt"},
		{"s.txt", "ok", "s.txt"},
		{"s.txt", "ok then", "s.txt"},
		{"more.cue", "package s\ntasks: m: {" + taskCUE("ok") + "}", "m"},
	} {
		f.save(edit.file, edit.content)
		f.verdict("changed: " + edit.task)
		f.ran(1, edit.task)
	}
}

func TestSharedFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a", "b", "c")
	f.write("lib/check.txt", "1")
	f.write("tasks/a/task.cue", taskCUE("ok", `shared: ["lib"]`))
	f.write("tasks/b/task.cue", taskCUE("ok", `shared: ["lib/check.txt"]`))
	f.watch(Options{})
	f.save("lib/check.txt", "2")
	f.verdict("changed: a")
	f.ran(0, "a", "b") // their work is judged again
	f.save("lib/sub/new.txt", "1")
	f.verdict("changed: a")
	f.ran(0, "a")
}

func TestLinkedFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.write("../kept/a/task.cue", taskCUE("ok"))
	f.write("../other/b.cue", taskCUE("ok"))
	f.write("tasks/b/buggy/out", "broken")
	f.must(os.Symlink(f.path("../kept/a"), f.path("tasks/a")))
	f.must(os.Symlink(f.path("../other/b.cue"), f.path("tasks/b/task.cue")))
	f.watch(Options{})
	f.save("../kept/a/task.cue", taskCUE("no"))
	f.shows("a:failed b:passed z:passed")
	f.save("../other/b.cue", taskCUE("no"))
	f.shows("a:failed b:failed z:passed")
	f.ran(2, "a", "b")
}

func TestEditedCandidateRerunsFailuresFirst(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a", "b")
	f.write("tasks/b/task.cue", taskCUE("no"))
	f.watch(Options{})
	f.save("agent/run.sh", "echo ok >out\n")
	f.shows("a:passed b:passed z:passed")
	f.ran(3, "b", "a", "z")
	f.save("agent/prompts/new.txt", "be brief")
	f.verdict("the candidate changed")
	f.ran(3, "a", "b", "z")
}

func TestCandidateFileReplacedByRename(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.write("evalgate.cue", suiteCUE(strings.Replace(ownFolder, `["agent"]`, `["agent/run.sh"]`, 1)))
	f.watch(Options{})
	f.save("agent/run.sh", agent) // the same text in another file, which the sandbox must grant anew
	f.ranNothing()
	if got := statuses(f.state); got != "a:passed z:passed" {
		t.Fatal(got)
	}
	f.save("agent/run.sh", "echo no >out\n")
	f.shows("a:failed z:failed")
	f.save("agent/run.sh", agent)
	f.shows("a:passed z:passed")
	f.ran(2, "a", "z", "a", "z") // undoing the edit costs none
}

func TestOwnLogAmongTheCandidatesFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.write("evalgate.cue", suiteCUE(`run: "sh \"$EVALGATE_ROOT/run.sh\"", files: ["."]`))
	f.write("run.sh", agent)
	log, err := os.Create(f.path("watch.log"))
	f.must(err)
	t.Cleanup(func() { _ = log.Close() })
	info, err := log.Stat()
	f.must(err)
	f.watch(Options{OwnLogs: []fs.FileInfo{info}, Emit: func(e Event) { _, _ = log.WriteString(e.Kind + "\n") }})
	f.ranNothing()
	f.save("run.sh", agent)
	f.write(".evalgate/runs/1/journal", "from another command")
	f.ranNothing()
	f.write("prompt.txt", "ok")
	f.save("run.sh", `cat "$EVALGATE_ROOT/prompt.txt" >out`)
	f.verdict("the candidate changed")
	f.save("prompt.txt", "no")
	f.shows("a:failed z:failed")
	f.save("prompt.txt", "ok")
	f.shows("a:passed z:passed")
}

func TestThresholdsAndBaselinesRepeatNoTrial(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.watch(Options{})
	f.baseline("1.0.0")
	f.verdict("the baseline changed")
	f.wantVerdict(gate.Pass)
	f.save("evalgate.cue", suiteCUE(ownFolder, `gate: {max_mean_latency: "0.001ms", baseline: "~1.0"}`))
	f.verdict("the thresholds changed")
	f.wantVerdict(gate.Regression)
	f.baseline("1.0.1")
	if s := f.verdict("the baseline changed"); s.BaselineVersion != "v1.0.1" {
		t.Errorf("the baseline is %q", s.BaselineVersion)
	}
	f.must(os.RemoveAll(f.path("baselines")))
	f.shows("a:passed z:passed")
	f.ran(2, "a", "z") // one pass does not clear a task of 10/10
	f.ranNothing()
	if _, err := os.Stat(f.path("baselines")); err == nil {
		t.Error("the watch wrote a baseline")
	}
	if _, err := os.Stat(f.path(".evalgate")); err == nil {
		t.Error("the watch stored its trials")
	}
}

func TestRegressionAndDrift(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a")
	f.baseline("1.0.0")
	f.watch(Options{})
	f.wantVerdict(gate.Pass)
	f.save("agent/run.sh", `[ "$EVALGATE_TASK_ID" = a ] || `+agent)
	f.shows("a:regressed z:held")
	f.wantVerdict(gate.Regression)
	f.save("agent/run.sh", agent)
	f.shows("a:held z:held")
	f.save("tasks/new/task.cue", taskCUE("ok"))
	f.shows("a:held new:passed z:held")
	if f.wantVerdict(gate.Drifted); !slices.Equal(f.state.Drift.Added, []string{"new"}) {
		t.Errorf("the drift is %+v", f.state.Drift)
	}
	f.must(os.RemoveAll(f.path("tasks/new")))
	f.verdict("removed: new")
	f.wantVerdict(gate.Pass)
}

func TestWhatRunsNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a", "private")
	f.write(".gitignore", "*.log\nbuild/\n/tasks/private/\n")
	f.commit()
	f.watch(Options{})
	for _, files := range []map[string]string{
		{"tasks/a/task.cue": taskCUE("ok"), "agent/run.sh": agent, "evalgate.cue": suiteCUE(ownFolder)},
		{"tasks/a/task.cue": taskCUE("ok", "// a comment"), "README.md": "hello", "../beside": "hello"},
		{"tasks/a/.task.cue.swp": "x", "tasks/a/buggy/__pycache__/m.pyc": "x", "agent/.DS_Store": "x", "agent/#run.sh#": "x"},
		{"tasks/a/buggy/debug.log": "x", "tasks/a/buggy/build/out": "x", "agent/debug.log": "x"},
	} {
		for name, content := range files {
			f.save(name, content)
		}
		f.ranNothing()
	}
	// A task that git ignores whole is still a task.
	f.save("tasks/private/buggy/out", "still broken")
	f.verdict("changed: private")
	f.ran(1, "private")
	// The candidate's ignored files are not watched, but no trial runs under a key that they have left behind.
	f.save("agent/build/out", "x")
	f.save("tasks/z/task.cue", taskCUE("ok at last"))
	f.verdict("the candidate changed")
	f.ran(3, "a", "private", "z")
}
