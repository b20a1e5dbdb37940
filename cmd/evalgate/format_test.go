package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/gate"
	"evalgate/internal/reportfile"
)

// firstFormat holds files that every release must go on reading. Its README says more.
const firstFormat = "testdata/format1"

func TestFirstFormatIsReadWhole(t *testing.T) {
	for _, name := range []string{"baselines/scripted/v1.0.0.json", "decision.json"} {
		name = filepath.Join(firstFormat, name)
		result, err := readResult(name)
		if err != nil {
			t.Fatal(err)
		}
		var read any = result.Report
		if result.Decision != nil {
			read = result.Decision
		}
		var written bytes.Buffer
		if err := reportfile.WriteJSON(&written, read); err != nil {
			t.Fatal(err)
		}
		kept := jsonLeaves(t, written.Bytes())
		for path, want := range jsonLeaves(t, []byte(readDoc(t, name))) {
			if got, ok := kept[path]; !ok || got != want {
				t.Errorf("%s: %s is %v once read; want %v", name, path, got, want)
			}
		}
	}
}

// jsonLeaves returns a document's strings, numbers, booleans and nulls by path.
func jsonLeaves(t *testing.T, data []byte) map[string]any {
	var document any
	if err := json.Unmarshal(data, &document); err != nil {
		t.Fatal(err)
	}
	leaves := map[string]any{}
	var walk func(string, any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				walk(path+"."+key, item)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			leaves[path] = value
		}
	}
	walk("", document)
	return leaves
}

func TestFirstFormatStillGates(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "suite")
	if err := os.CopyFS(dir, os.DirFS(firstFormat)); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]gate.Verdict{
		"gate":                         gate.Pass,
		"compare v1.0.0 decision.json": gate.Regression,
	} {
		cmd := exec.CommandContext(t.Context(), "evalgate", strings.Fields(args+" --format json")...)
		var stderr bytes.Buffer
		cmd.Dir, cmd.Stderr = dir, &stderr
		out, _ := cmd.Output() // the verdict says more than the exit code
		var d gate.Decision
		if err := json.Unmarshal(out, &d); err != nil {
			t.Fatalf("%s: %v\n%s", args, err, &stderr)
		}
		if d.Verdict != want || d.Drift.Any() || len(d.Tasks) != 5 {
			t.Errorf("%s: got %q on %d tasks, with drift %+v and findings %+v; want %q on 5 with no drift", args, d.Verdict, len(d.Tasks), d.Drift, d.Findings, want)
		}
	}
}
