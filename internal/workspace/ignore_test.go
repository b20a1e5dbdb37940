package workspace

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"evalgate/internal/fileset"
)

func file(content string) fileset.File { return fileset.File{Data: fileset.Text(content)} }

func TestIgnoredFilesAreThoseThatGitIgnores(t *testing.T) {
	setup := fileset.Set{
		".gitignore":     file("\ufeffout/\r\n# note\r\n*.log\r\n!keep.log\r\n/top\r\ndocs/**/*.tmp\r\n\r\n"),
		"a b/.gitignore": file("!ж.log\ngen\n"),
	}
	added := fileset.Set{}
	for _, name := range []string{
		"out/x", "out/keep.log", "src/out/y/z", "lib/out", "a.log", "keep.log", "top", "src/top", "# note",
		"docs/a/b/c.tmp", "c.tmp", "a b/ж.log", "a b/o.log", "a b/gen/x", "gen/x",
	} {
		added[name] = file("x\n")
	}
	d := Dir(t.TempDir())
	must(t, d.Fill(setup.With(added)))
	edits, err := scan(d, setup)
	must(t, err, exec.Command("git", "init", "-q", string(d)).Run())
	git := exec.Command("git", "-C", string(d), "-c", "core.excludesFile=", "ls-files", "-oiz", "--exclude-standard")
	out, err := git.Output()
	must(t, err)
	ignored := strings.Split(string(out), "\x00")
	for _, e := range slices.Concat(edits, Compare(setup, setup.With(added))) {
		if want := slices.Contains(ignored, e.Path); want != (e.Rank == Ignored) {
			t.Errorf("%s has rank %d; whether git ignores it is %t", e.Path, e.Rank, want)
		}
	}
}

func TestByProductsNeverCrowdOutTheWork(t *testing.T) {
	flood := fileset.Set{}
	for i := range 80 {
		flood[fmt.Sprint("deps/", i)] = file(strings.Repeat("filler!\n", 8<<10))
	}
	for name, c := range map[string]struct{ before, after, last string }{
		"ignored by the task":      {"deps\n*.out\nz.txt\n", "deps\n*.out\nz.txt\n", "not shown: 80 added files"},
		"no longer ignored":        {"deps\n", "", "not shown: 80 added files"},
		"ignored by the candidate": {"", "deps\n", "too large to show"},
		"the work ignored too":     {"deps\n", "*\n", "not shown: 80 added files"},
	} {
		t.Run(name, func(t *testing.T) {
			setup := fileset.Set{".gitignore": file(c.before), "z.txt": file("old\n")}
			work := fileset.Set{
				".gitignore": file(c.after), "z.txt": file("changed\n"), "y.txt": file("added\n"), "x.out": file("built\n"),
			}
			d := Dir(t.TempDir())
			must(t, d.Fill(flood.With(work)))
			edits, err := scan(d, setup)
			must(t, err)
			diff := Diff(edits)
			head, tail := diff[:min(len(diff), 500)], diff[max(len(diff)-100, 0):]
			for _, want := range []string{"+changed", "+added", "+built"} {
				if !strings.Contains(head, want) {
					t.Errorf("the diff opens with\n%s\nwant %q", head, want)
				}
			}
			if !strings.Contains(tail, c.last) {
				t.Errorf("the diff ends with %q; want %q", tail, c.last)
			}
		})
	}
}
