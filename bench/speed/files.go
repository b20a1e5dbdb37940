package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// The candidate passes only in a workspace that is whole and holds nothing of an earlier trial.
const filesSuite = `suite: "files"
read: [%q]
candidates: copy: run: "test -f lib/%s && test ! -e answer.txt && %s cp a.txt answer.txt"
%s
`

// sourceFile is the path of the ith of many files.
func sourceFile(i int) string { return filepath.Join(strconv.Itoa(i/100), strconv.Itoa(i)+".txt") }

// writeSources writes n files of about 1 kB, a hundred to a folder.
func (b *bench) writeSources(dir string, n int) {
	for i := range n {
		b.write(strings.Repeat(answer(i), 80), dir, sourceFile(i))
	}
}

// sources returns a folder of n files.
func (b *bench) sources(n int) string {
	return b.suite(fmt.Sprint("sources-", n), func(dir string) { b.writeSources(dir, n) })
}

// manyFiles runs one trial at a time, as the copies are made.
func (b *bench) manyFiles() {
	sources := b.sources(b.files)
	copies := repeat(b.repeats, func() usage {
		return b.time(command(b.dir, "sh", "-c", `cp -r "$0" copy && rm -r copy`, sources))
	})
	b.took(fmt.Sprintf("`cp -r` and `rm -r`, %s files", count(b.files)), copies)
	for i, form := range []struct {
		name, test, settings string
		starting             bool
	}{
		{"starting files", "", "", true},
		{"starting files and `git: true`", "test -d .git &&", "candidates: copy: git: true", true},
		{"prepared files", "", fmt.Sprintf(`prepare: run: ["cp", "-r", %q, "lib"]`, sources), false},
	} {
		dir := filepath.Join(b.dir, fmt.Sprint("files-", i))
		b.write(fmt.Sprintf(filesSuite, sources, sourceFile(b.files-1), form.test, form.settings), dir, "evalgate.cue")
		task := b.writeTask(dir, 0)
		if form.starting {
			b.writeSources(filepath.Join(task, "buggy", "lib"), b.files)
		}
		b.serialTrials(dir, 1) // fills the caches
		first, all := alternate(b.repeats,
			func() usage { return b.serialTrials(dir, 1) },
			func() usage { return b.serialTrials(dir, 1+b.further) },
		)
		further := all.less(first).per(b.further)
		with := fmt.Sprintf("with %s %s", count(b.files), form.name)
		b.took("`run` of one trial "+with, first)
		b.atMost("A further trial "+with+", against `cp -r` and `rm -r`", further, copies, 0.2)
	}
}

func (b *bench) serialTrials(dir string, n int) usage {
	u := b.once(dir, "run", "--jobs=1", fmt.Sprint("--trials=", n))
	b.expectPassed(n)
	return u
}
