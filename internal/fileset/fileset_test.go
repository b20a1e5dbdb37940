package fileset

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestReadKeepsBytesModesAndLinksButNotLitter(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("a b/__pycache__", 0o755), os.WriteFile("a b/ж.sh", []byte("\ufeffx\r\n"), 0o755), os.WriteFile(".env", []byte("y"), 0o644), os.Symlink("../.env", "a b/link"))
	for _, litter := range []string{"a b/__pycache__/x.pyc", ".DS_Store", ".x.swp", "x~", "#x#", ".#x", "._x"} {
		must(t, os.WriteFile(litter, nil, 0o644))
	}
	got, err := Read(".", "top")
	must(t, err)
	want := Set{
		"top/a b/ж.sh": {Data: Text("\ufeffx\r\n"), Exec: true},
		"top/.env":     {Data: Text("y")},
		"top/a b/link": {Link: "../.env"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("Read (-want +got):\n%s", diff)
	}
}

func TestReadRejects(t *testing.T) {
	for name, c := range map[string]struct {
		create func() error
		want   string
	}{
		"an absolute link": {func() error { return os.Symlink("/x", "f") }, "outside its folder"},
		"a link upward":    {func() error { return os.Symlink("../x", "f") }, "outside its folder"},
		"a link upward through a link": {func() error {
			return errors.Join(os.Symlink(".", "here"), os.Symlink("here/../x", "f"))
		}, "outside its folder"},
		"a pipe": {func() error { return syscall.Mkfifo("f", 0o644) }, "not a regular file"},
		"too much": {func() error {
			return errors.Join(os.WriteFile("f", nil, 0o644), os.Truncate("f", MaxBytes+1))
		}, "more than the limit of 256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Chdir(dir)
			must(t, c.create())
			if _, err := Read(dir, "."); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error = %v; want one with %q", err, c.want)
			}
		})
	}
}

func TestHashEncodingIsFixed(t *testing.T) {
	var got strings.Builder
	Set{"b": {Link: "a"}, "a": {Data: Text("x\n"), Exec: true}}.Hash(&got)
	if want := "1:a true 0: 2:x\n\n1:b false 1:a 0:\n"; got.String() != want {
		t.Errorf("Hash wrote %q; want %q", got.String(), want)
	}
}

func TestWithLeavesItsOperandsAlone(t *testing.T) {
	under := Set{"a": {}, "b": {}}
	if got := under.With(Set{"a": {Exec: true}}); len(got) != 2 || !got["a"].Exec || under["a"].Exec {
		t.Errorf("With gave %v and left %v", got, under)
	}
}

func TestClash(t *testing.T) {
	if got, _ := (Set{"a": {}, "a/b/c": {}}).Clash(); got != "a" {
		t.Errorf("Clash() = %q; want a", got)
	}
	if got, found := (Set{"a": {}, "ab/c": {}}).Clash(); found {
		t.Errorf("Clash() = %q; want none", got)
	}
}
