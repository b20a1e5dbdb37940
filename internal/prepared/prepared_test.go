package prepared

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"evalgate/internal/workspace"
)

func places(t *testing.T, dir string) Places {
	t.Helper()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return Places{Work: dir + "/work", Home: dir + "/home"}
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// get returns the entry that script makes, and counts its runs.
func get(t *testing.T, c Cache, key, script string, runs *atomic.Int32) *Entry {
	t.Helper()
	e, err := c.Get(t.Context(), key, func(keep func(Places) error) error {
		runs.Add(1)
		at := places(t, filepath.Join(t.TempDir(), "a"))
		sh(t, filepath.Dir(at.Work), "mkdir work home; cd work; "+script)
		return keep(at)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func lay(c *workspace.Copy, e *Entry, to Places) error {
	return c.Lay(Tree(workspace.Folder(0o755), Layer{e, e.Work, to}))
}

func TestMendUndoesEveryChange(t *testing.T) {
	const made = `mkdir -p d/e; echo one >d/f; echo "$PWD" >d/path; ln -s "$PWD/d/f" d/link; echo two >g; chmod 555 d/e`
	const listing = `find . | sort; ls -ld d d/e d/f | cut -c1-10; cat d/f d/link g; test "$(cat d/path)" = "$PWD"`
	e := get(t, Cache{t.TempDir(), MaxBytes}, "k", made, new(atomic.Int32))
	to, outside := places(t, filepath.Join(t.TempDir(), "b")), t.TempDir()
	c := &workspace.Copy{Dir: workspace.Dir(to.Work)}
	if err := lay(c, e, to); err != nil {
		t.Fatal(err)
	}
	want := sh(t, to.Work, listing)
	for _, change := range []string{
		"cp -p d/f ../old; echo owt >d/f; touch -r ../old d/f", "chmod 777 d/f", "touch d/e/new; chmod 0 d/e d",
		"rm d/f; mkdir d/f", "ln -sf ../g d/link", "rm -r d; ln -s " + outside + " d", "mv d/f d/e/f", "rm d/f; ln g d/f",
	} {
		sh(t, to.Work, change)
		changed, err := c.Mend("d")
		if err != nil || !changed {
			t.Errorf("after %s: changed %v, %v", change, changed, err)
		}
		if got := sh(t, to.Work, listing); got != want {
			t.Errorf("after %s:\n%swant\n%s", change, got, want)
		}
	}
	if changed, err := c.Mend("d"); err != nil || changed {
		t.Errorf("untouched: changed %v, %v", changed, err)
	}
	if left := sh(t, outside, "ls"); left != "" {
		t.Errorf("it wrote through a link: %s", left)
	}
}

func TestACopyServesAnotherEntry(t *testing.T) {
	cache, to := Cache{t.TempDir(), MaxBytes}, places(t, filepath.Join(t.TempDir(), "b"))
	c := &workspace.Copy{Dir: workspace.Dir(to.Work)}
	for _, word := range []string{"one", "two"} {
		e := get(t, cache, word, "echo same >a; echo "+word+" >b; touch "+word, new(atomic.Int32))
		if err := lay(c, e, to); err != nil {
			t.Fatal(err)
		}
		if got, want := sh(t, to.Work, "echo * $(cat a b)"), "a b "+word+" same "+word+"\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCallersAtOnceFillOnce(t *testing.T) {
	c := Cache{t.TempDir(), MaxBytes}
	var runs atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { get(t, c, "k", "echo x >f", &runs) })
	}
	group.Wait()
	if runs.Load() != 1 {
		t.Errorf("%d runs", runs.Load())
	}
}

func TestTheOldestEntryGoesAndStaysWholeWhileOpen(t *testing.T) {
	const script = "head -c 10000 /dev/zero >f"
	c := Cache{t.TempDir(), 25000}
	var runs atomic.Int32
	get(t, c, "a", script, &runs)
	dropped := get(t, c, "b", script, &runs)
	sh(t, c.Dir, "touch -t $(date +%Y%m%d)0000 a.entry b.entry")
	get(t, c, "a", script, &runs)
	get(t, c, "c", script, &runs)
	if got := sh(t, c.Dir, "echo *.entry"); got != "a.entry c.entry\n" || runs.Load() != 3 {
		t.Errorf("it holds %s after %d runs", got, runs.Load())
	}
	to := places(t, filepath.Join(t.TempDir(), "b"))
	if err := lay(&workspace.Copy{Dir: workspace.Dir(to.Work)}, dropped, to); err != nil {
		t.Error(err)
	}
}

func TestADamagedEntryIsMadeAnew(t *testing.T) {
	c := Cache{t.TempDir(), MaxBytes}
	var runs atomic.Int32
	e := get(t, c, "k", "echo x >f", &runs)
	sh(t, c.Dir, "printf y 1<>k.entry")
	to := places(t, filepath.Join(t.TempDir(), "b"))
	if err := lay(&workspace.Copy{Dir: workspace.Dir(to.Work)}, e, to); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
	get(t, c, "k", "echo x >f", &runs)
	sh(t, c.Dir, "echo cut short >k.entry")
	get(t, c, "k", "echo x >f", &runs)
	if runs.Load() != 3 {
		t.Errorf("%d runs", runs.Load())
	}
}
