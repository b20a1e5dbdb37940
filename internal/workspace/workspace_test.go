package workspace

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"evalgate/internal/fileset"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestScanFindsEdits(t *testing.T) {
	setup := fileset.Set{"a b/ж": {Data: fileset.Text("x\n")}, "f": {Data: fileset.Text("y\n")}, "l": {Link: "f"}}
	for name, c := range map[string]struct {
		change      func() error
		paths, diff string
	}{
		"litter":     {func() error { return os.MkdirAll("__pycache__/x", 0o755) }, "", ""},
		"unreadable": {func() error { return errors.Join(os.Chmod("a b/ж", 0), os.Chmod("a b", 0)) }, "", ""},
		"content":    {func() error { return os.WriteFile("f", []byte("z\n"), 0o644) }, "f,", "-y\n+z\n"},
		"mode":       {func() error { return os.Chmod("f", 0o755) }, "f,", "change of mode"},
		"link":       {func() error { return os.Symlink("a b", "n") }, "n,", "+link to a b"},
		"pipe":       {func() error { return syscall.Mkfifo("p", 0o644) }, "p,", "not a regular file"},
		"sparse":     {func() error { return os.Truncate("f", 1<<40) }, "f,", "too large"},
		"socket":     {func() error { return leaveSocket("f") }, "f,", "not a regular file"},
		"binary":     {func() error { return os.WriteFile("f", []byte{0}, 0o644) }, "f,", "binary"},
		"all gone":   {func() error { return os.RemoveAll(os.Getenv("PWD")) }, "a b/ж,f,l,", "+++ /dev/null"},
	} {
		t.Run(name, func(t *testing.T) {
			d := Dir(t.TempDir())
			t.Chdir(string(d))
			must(t, d.Fill(setup), c.change())
			edits, err := scan(d, setup)
			paths := ""
			for _, e := range edits {
				paths += e.Path + ","
			}
			if diff := Diff(edits); err != nil || paths != c.paths || !strings.Contains(diff, c.diff) {
				t.Errorf("edits %q, diff %q, error %v; want %q, %q", paths, diff, err, c.paths, c.diff)
			}
		})
	}
}

func leaveSocket(name string) error {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(name), syscall.Bind(fd, &syscall.SockaddrUnix{Name: name}), syscall.Close(fd))
}

func TestScanRefusesADeepTree(t *testing.T) {
	d := Dir(t.TempDir())
	root, err := os.OpenRoot(string(d))
	must(t, err)
	must(t, root.MkdirAll(strings.Repeat("folder/", 700), 0o755), root.Close())
	if _, err := scan(d, nil); !errors.Is(err, ErrTooBig) {
		t.Errorf("Scan returned %v; want ErrTooBig", err)
	}
}

func TestScanPartsHardLinks(t *testing.T) {
	d, setup := Dir(t.TempDir()), fileset.Set{"want": {Data: fileset.Text("right")}}
	must(t, d.Fill(setup), os.Link(d.path("want"), d.path("got")))
	_, err := scan(d, setup)
	must(t, err, os.WriteFile(d.path("got"), []byte("wrong"), 0o644))
	if data, err := d.ReadFile("want"); string(data) != "right" {
		t.Errorf("after a write to its hard link, want holds %q, %v; want right", data, err)
	}
}

func TestLinksAreNeverFollowed(t *testing.T) {
	d, outside := Dir(t.TempDir()), Dir(t.TempDir())
	kept := fileset.Set{"f": {Data: fileset.Text("kept")}}
	must(t, outside.Fill(kept), d.Fill(fileset.Set{"dir": {Link: string(outside)}, "file": {Link: outside.path("f")}}))
	for _, name := range []string{"dir/f", "file"} {
		if data, err := d.ReadFile(name); err == nil {
			t.Errorf("ReadFile(%q) read %q through a link", name, data)
		}
		must(t, d.Delete(name+"/x"), d.Put(fileset.Set{name: {Data: fileset.Text("new")}}))
		if data, err := d.ReadFile(name); string(data) != "new" {
			t.Errorf("after Put, %s holds %q, %v; want new", name, data, err)
		}
	}
	if edits, err := scan(outside, kept); len(edits) > 0 || err != nil {
		t.Errorf("the other folder changed: %s%v", Diff(edits), err)
	}
}

func scan(dir Dir, setup fileset.Set) ([]Edit, error) {
	survey, err := (&Copy{Dir: dir}).Scan(setup, nil)
	return survey.Edits, err
}
