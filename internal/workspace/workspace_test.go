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
	setup := fileset.Set{"a b/ж": {Data: []byte("x\n")}, "f": {Data: []byte("y\n")}, "l": {Link: "f"}}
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
		"binary":     {func() error { return os.WriteFile("f", []byte{0}, 0o644) }, "f,", "binary"},
		"all gone":   {func() error { return os.RemoveAll(os.Getenv("PWD")) }, "a b/ж,f,l,", "+++ /dev/null"},
	} {
		t.Run(name, func(t *testing.T) {
			d := Dir(t.TempDir())
			t.Chdir(string(d))
			must(t, d.Fill(setup), c.change())
			edits, err := d.Scan(setup)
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

func TestLinksAreNeverFollowed(t *testing.T) {
	d, outside := Dir(t.TempDir()), Dir(t.TempDir())
	kept := fileset.Set{"f": {Data: []byte("kept")}}
	must(t, outside.Fill(kept), d.Fill(fileset.Set{"dir": {Link: string(outside)}, "file": {Link: outside.path("f")}}))
	for _, name := range []string{"dir/f", "file"} {
		if data, err := d.ReadFile(name); err == nil {
			t.Errorf("ReadFile(%q) read %q through a link", name, data)
		}
		must(t, d.Delete(name+"/x"), d.Put(fileset.Set{name: {Data: []byte("new")}}))
		if data, err := d.ReadFile(name); string(data) != "new" {
			t.Errorf("after Put, %s holds %q, %v; want new", name, data, err)
		}
	}
	if edits, err := outside.Scan(kept); len(edits) > 0 || err != nil {
		t.Errorf("the other folder changed: %s%v", Diff(edits), err)
	}
}
