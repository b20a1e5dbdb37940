package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const sharingSuite = `import "list"

suite: "sharing"
candidates: copy: run: "cp lib/0/0.txt answer.txt"
for i in list.Range(0, %d, 1) {
	tasks: "t\(i)": {
		goal: "Copy a file (task \(i))."
		repo: {path: "../product", commit: %q}
		verifiers: [{kind: "file_exists", path: "answer.txt"}]
	}
}
`

func (b *bench) sharedCommit() {
	product := filepath.Join(b.dir, "product")
	b.writeSources(filepath.Join(product, "lib"), b.files)
	b.commit(product, "Start")
	b.git(product, "rev-parse", "HEAD")
	commit := strings.TrimSpace(string(b.output()))
	for _, n := range []int{1, b.medium} {
		dir := filepath.Dir(b.write(fmt.Sprintf(sharingSuite, n, commit), b.dir, "sharing", "evalgate.cue"))
		vet := b.once(dir, "vet", "--format=json")
		b.expectTasks(n)
		label := fmt.Sprintf("`vet`, a commit of %s files shared by %s", count(b.files), count(n))
		b.took(label, vet)
		b.peaked(label+", peak memory", vet)
	}
}

const (
	sumTest = `import unittest
from total import total

class TestTotal(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(2, %d), %d)
`
	sumSource = "def total(a, b):\n    return a %s b\n"
)

func (b *bench) fromCommit() {
	for _, n := range []int{b.small, b.files} {
		dir := filepath.Join(b.dir, fmt.Sprint("project-", n))
		b.writeSources(filepath.Join(dir, "lib"), n)
		b.write(suiteFile, dir, "evals", "evalgate.cue")
		for i, operator := range []string{"-", "+"} {
			b.write(fmt.Sprintf(sumSource, operator), dir, "total.py")
			b.write(fmt.Sprintf(sumTest, i, 2+i), dir, "test_total.py")
			b.commit(dir, "Total two numbers")
		}
		u := b.once(dir, "init", "task", "fix", "--from-commit=HEAD", "-C", "evals")
		b.expect("wrote tasks/fix", "test_total")
		b.took(fmt.Sprintf("`init task --from-commit`, among %s files", count(n)), u)
	}
}

func (b *bench) largeFile() {
	dir := filepath.Join(b.dir, "large-file")
	run := fmt.Sprintf("test $(wc -c <data.bin) -eq %d && cp a.txt answer.txt", b.bytes)
	b.write(fmt.Sprintf("suite: \"large\"\ncandidates: copy: run: %q\n", run), dir, "evalgate.cue")
	file, err := os.Create(filepath.Join(b.writeTask(dir, 0), "buggy", "data.bin"))
	b.check(err)
	// Streamed, since a child's peak memory starts from its parent's.
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), b.bytes)
	b.check(err)
	b.check(file.Close())
	u := b.runSuite(dir, 1)
	label := fmt.Sprintf("`run`, a starting file of %d MB", b.bytes/megabyte)
	b.took(label, u)
	b.peaked(label+", peak memory", u)
}
