package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The standard work: each task has three small starting files, of which the
// candidate copies one, and one file_equals.
const (
	trials = 3
	jobs   = "--jobs=2"

	suiteFile = `suite: "speed"
baseline_trials: 3
default_candidate: "copy"
candidates: copy: run: "cp a.txt answer.txt"
candidates: reference: builtin: "apply_known_fixes"
`
	taskFile = `goal: "Copy a.txt to answer.txt (task %d)."
verifiers: [{kind: "file_equals", path: "answer.txt"}]
`
	tasksFromData = `_rows: _ @embed(file="rows.json")
for row in _rows {
	tasks: (row.id): {
		goal: "Copy a.txt to answer.txt (task \(row.n))."
		setup: files: {"a.txt": row.answer, "b.txt": "b\n", "c.txt": "c\n"}
		expected: files: "answer.txt": row.answer
		verifiers: [{kind: "file_equals", path: "answer.txt"}]
	}
}
`
)

func taskID(i int) string { return fmt.Sprintf("t%05d", i) }
func answer(i int) string { return fmt.Sprintf("answer %d\n", i) }

func (b *bench) write(content string, path ...string) string {
	name := filepath.Join(path...)
	b.check(os.MkdirAll(filepath.Dir(name), 0o755))
	b.check(os.WriteFile(name, []byte(content), 0o644))
	return name
}

// suite returns the folder of this name, which fill writes the first time.
func (b *bench) suite(name string, fill func(dir string)) string {
	dir := filepath.Join(b.dir, name)
	if !b.suites[dir] {
		b.suites[dir] = true
		fill(dir)
	}
	return dir
}

// folders returns a suite of n task folders.
func (b *bench) folders(n int) string {
	return b.suite(fmt.Sprint("folders-", n), func(dir string) {
		b.write(suiteFile, dir, "evalgate.cue")
		for i := range n {
			b.writeTask(dir, i)
		}
	})
}

func (b *bench) writeTask(suite string, i int) (dir string) {
	dir = filepath.Join(suite, "tasks", taskID(i))
	b.write(fmt.Sprintf(taskFile, i), dir, "task.cue")
	b.write(answer(i), dir, "buggy", "a.txt")
	b.write("b\n", dir, "buggy", "b.txt")
	b.write("c\n", dir, "buggy", "c.txt")
	b.write(answer(i), dir, "expected", "answer.txt")
	return dir
}

// generated returns a suite of the same n tasks, made from one data file.
func (b *bench) generated(n int) string {
	return b.suite(fmt.Sprint("generated-", n), func(dir string) {
		rows := lines(n, func(i int) string { return fmt.Sprintf(`{"id": %q, "n": %d, "answer": %q}`, taskID(i), i, answer(i)) })
		b.write("["+strings.Join(rows, ",\n")+"]\n", dir, "rows.json")
		b.write("@extern(embed)\n\n"+suiteFile+tasksFromData, dir, "evalgate.cue")
	})
}

func lines(n int, line func(int) string) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = line(i)
	}
	return all
}

// A layout is one way to declare the standard work.
type layout struct {
	name  string
	suite func(n int) string
}

func (b *bench) layouts() []layout {
	return []layout{{"in folders", b.folders}, {"from a data file", b.generated}}
}
