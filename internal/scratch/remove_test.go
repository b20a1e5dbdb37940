package scratch

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestRemoveNeedsFewFilesForADeepLockedTree(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for range 1500 {
		must(t, os.Mkdir("d", 0o700), os.WriteFile("d/file", nil, 0), os.Chdir("d"), os.Chmod("..", 0))
	}
	must(t, os.Chmod(dir, 0o700), os.Chdir(dir))
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: limit.Max}))
	err := Remove(dir + "/d")
	must(t, err, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestRemoveFollowsNoLink(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(outside+"/kept", nil, 0o600), os.Mkdir(dir+"/tree", 0o700))
	must(t, os.Symlink(outside, dir+"/link"), os.Symlink(outside, dir+"/tree/link"))
	must(t, Remove(dir+"/link"), Remove(dir+"/tree"), Remove(dir+"/missing"))
	left, _ := os.ReadDir(dir)
	kept, _ := os.ReadDir(outside)
	if len(left) != 0 || len(kept) != 1 {
		t.Errorf("%v is left, and %v is kept; want nothing and one file", left, kept)
	}
}
