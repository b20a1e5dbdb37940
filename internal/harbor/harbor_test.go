package harbor

import (
	"archive/tar"
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
)

func TestReward(t *testing.T) {
	for _, c := range []struct{ txt, json, want string }{
		{"1\n", "", "1 <nil>"},
		{"0.5", `{"reward": 0.5}`, "0.5 <nil>"},
		{"", `{"reward": 1, "style": 0}`, "1 <nil>"},
		{"", `{"a": 1, "b": 0.25}`, "0.25 <nil>"},
		{"", "", "there is no /logs/verifier/reward.txt"},
		{"1", `{"reward": 0}`, "0 <nil>"},
		{"no number", `{"reward": 1}`, "1 <nil>"},
		{"", `{"reward": true, "style": false}`, "1 <nil>"},
		{"", `{"reward": "1"}`, "write an object"},
		{"\n", "", "write one number"},
		{"Inf", "", "write one number"},
		{"NaN", "", "write one number"},
		{"1", "{}", "write an object"},
		{"", `{"a": 1, "b": null}`, "write an object"},
	} {
		dir, files := workspace.Dir(t.TempDir()), fileset.Set{}
		for name, content := range map[string]string{"reward.txt": c.txt, "reward.json": c.json} {
			if content != "" {
				files[name] = fileset.File{Data: fileset.Text(content)}
			}
		}
		if err := dir.Fill(files); err != nil {
			t.Fatal(err)
		}
		reward, err := Reward(dir)
		if got := fmt.Sprint(reward, err); !strings.Contains(got, c.want) {
			t.Errorf("Reward() of %q and %q = %s; want %s", c.txt, c.json, got, c.want)
		}
	}
}

func TestReadTree(t *testing.T) {
	folder := fstest.MapFS{"app/run": {Data: []byte("a"), Mode: 0o755}, "app/d/e": {Data: []byte("b")}, "app/.git/HEAD": {}, "app/__pycache__/c": {}}
	read := func() (fileset.Set, error) {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		if err := w.AddFS(folder); err != nil || w.Close() != nil {
			t.Fatal("write the archive:", err)
		}
		return ReadTree(&archive)
	}
	got, err := read()
	want := fileset.Set{"run": {Data: fileset.Text("a"), Exec: true}, "d/e": {Data: fileset.Text("b")}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("ReadTree(): %v (-want +got):\n%s", err, diff)
	}
	folder["app/big"] = &fstest.MapFile{Data: make([]byte, MaxTreeBytes)}
	if _, err := read(); err == nil {
		t.Error("ReadTree() of a folder past the limit succeeded")
	}
}
