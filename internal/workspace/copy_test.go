package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"evalgate/internal/fileset"
	"evalgate/internal/scratch"
)

// tampering is what a command can do to a copy of tree. Most of it leaves sizes and times as they were.
var tampering = []string{
	`cp -p d/f ../old; printf owt >d/f; touch -r ../old d/f`,
	`python3 -c 'import mmap; f = open("d/f", "r+b"); m = mmap.mmap(f.fileno(), 0); m[0] += 1'`,
	`python3 -c 'import os; [os.setxattr(p, "user.note", b"1") for p in ("d", "g")]'`,
	"chmod 777 d/f", "chmod 0 d/e d", "chmod 500 .", "touch -t 200001010000 d g .", "touch d/e/new", "rm d/f; mkdir d/f",
	"ln -sf ../g d/link", "rm -r d; ln -s ../outside d", "mv d/f d/e/f", "rm d/f; ln g d/f", "ln d/f ../held$$",
	"mv d x; mkdir d; mv x/* d", "mv g x; mv d/f g; mv x d/f", "mkfifo p",
	`rm -r "$PWD"`, `rm -r "$PWD"; ln -s outside "$PWD"`,
}

var trees = []fileset.Set{
	{"d/f": file("two"), "d/e/x": {Data: fileset.Text("x"), Exec: true}, "d/link": {Link: "f"}, "g": file("one")},
	{"d/f": file("2nd"), "d/e": file("x"), "d/link": {Link: "e"}, "g": file("one"), "h/i": file("")},
}

// describe returns all that a command can learn of a folder, but for inodes and what times no program sets.
func describe(t *testing.T, dir Dir) string {
	t.Helper()
	var all strings.Builder
	must(t, fileset.Walker{}.Walk(string(dir), func(e fileset.Entry) error {
		fmt.Fprintln(&all, e.Rel, e.Mode(), e.ModTime(), attributes(e.Path))
		if !e.IsDir() {
			f, _ := e.Load() // a pipe has no content
			fmt.Fprintln(&all, f.Link, f.Data, e.Sys().(*syscall.Stat_t).Nlink)
		}
		return nil
	}))
	return all.String()
}

func tamper(dir Dir, script string) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = string(dir)
	_ = cmd.Run() // an earlier one may have taken away what it needs
}

// places returns a folder on the usual disk and, if there is one, on tmpfs, which hides some writes.
func places(t *testing.T) []string {
	t.Helper()
	dirs := []string{t.TempDir()}
	if dir, err := os.MkdirTemp("/dev/shm", ""); err == nil {
		t.Cleanup(func() { must(t, scratch.Remove(dir)) })
		dirs = append(dirs, dir)
	}
	return dirs
}

func TestAUsedCopyIsLikeANewOne(t *testing.T) {
	for _, top := range places(t) {
		outside := Dir(top + "/outside")
		must(t, outside.Put(trees[1]))
		untouched := describe(t, outside)
		random := rand.New(rand.NewPCG(1, 2))
		used := &Copy{Dir: Dir(top + "/used")}
		for i, script := range tampering {
			must(t, used.Lay(Folder(0o755).With(trees[0])))
			if i%2 == 1 {
				script += "; " + tampering[3+random.IntN(len(tampering)-3)]
			}
			if strings.Contains(script, "outside") {
				script = tampering[i] // another would go through its link
			}
			tamper(used.Dir, script)
			tree := Folder(0o755).With(trees[random.IntN(len(trees))])
			fresh := &Copy{Dir: Dir(fmt.Sprint(top, "/fresh", i)), born: used.born}
			must(t, used.Lay(tree), fresh.Lay(tree))
			if got, want := describe(t, used.Dir), describe(t, fresh.Dir); got != want {
				t.Errorf("in %s, after %s:\n%swant\n%s", top, script, got, want)
			}
		}
		if describe(t, outside) != untouched {
			t.Error("it wrote through a link")
		}
	}
}

func TestAScanSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	for _, top := range places(t) {
		c := &Copy{Dir: Dir(top + "/work")}
		for _, script := range tampering[:2] {
			tree := Folder(0o755).With(trees[0])
			must(t, c.Lay(tree))
			time.Sleep(20 * time.Millisecond) // so that the next Lay can go by the files' status
			must(t, c.Lay(tree))
			tamper(c.Dir, script)
			survey, err := c.Scan(trees[0], nil)
			if err != nil || len(survey.Edits) != 1 || survey.Edits[0].Path != "d/f" {
				t.Errorf("in %s, after %s: %q, %v", top, script, Diff(survey.Edits), err)
			}
		}
	}
}

func TestWhatIsLeftAloneIsNotWrittenAgain(t *testing.T) {
	c := &Copy{Dir: Dir(t.TempDir() + "/work")}
	must(t, c.Lay(Folder(0o755).With(trees[0])))
	before, err := statusOf(c.Dir.path("g"))
	tamper(c.Dir, "echo more >>d/f; touch new")
	must(t, err, c.Lay(Folder(0o755).With(trees[1])))
	if after, err := statusOf(c.Dir.path("g")); err != nil || after != before {
		t.Errorf("g was %v, and is %v, %v", before, after, err)
	}
}

func TestACheckpointBringsBackTheWork(t *testing.T) {
	c := &Copy{Dir: Dir(t.TempDir() + "/work")}
	must(t, c.Lay(Folder(0o755).With(trees[0])))
	tamper(c.Dir, "echo more >>d/f; mkdir empty; echo new >new; chmod 600 new; rm d/link")
	want, restore := describe(t, c.Dir), c.Checkpoint()
	for _, script := range tampering {
		tamper(c.Dir, script)
		must(t, restore())
		if got := describe(t, c.Dir); got != want {
			t.Errorf("after %s:\n%swant\n%s", script, got, want)
		}
	}
}
