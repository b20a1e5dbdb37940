package shard

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/schema"
)

// A file is refused by name, or joined without a panic. Anyone can compute a
// checksum, so each input is also tried with a right one.
func FuzzReadAndJoin(f *testing.F) {
	f.Add([]byte(`{"shard":{"index":1,"of":1,"command":["run"],"finished":true,"findings":{"probes":[{"task_id":"a"}]},"notices":{"probes":["n"]},"attempts":{"a":[{"passed":true}]}}}`))
	f.Add([]byte(`{"shard":{"index":1,"of":2,"flags":null,"attempts":{"b":null},"logs":[{}]}}`))
	name := filepath.Join(f.TempDir(), "part.json")
	read := func(t *testing.T, data []byte) (*Part, error) {
		if err := os.WriteFile(name, data, 0o644); err != nil {
			t.Fatal(err)
		}
		return Read(name)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := read(t, data); err != nil && !strings.Contains(err.Error(), name) {
			t.Errorf("the error does not name the file: %v", err)
		}
		var file struct{ Shard *Part }
		if json.Unmarshal(data, &file) != nil || file.Shard == nil || !file.Shard.valid() || file.Shard.Seal() != nil {
			return
		}
		sealed, _ := json.Marshal(file)
		part, err := read(t, sealed)
		if err != nil {
			t.Fatalf("a sealed part is refused: %v", err)
		}
		whole, err := Join([]*Part{part})
		if (err == nil) != (part.Of == 1) {
			t.Fatalf("joining shard %v alone gave %v", part.Spec, err)
		}
		work := Work{
			Tasks: []*schema.Task{{ID: "a"}}, Planned: func(string) int { return 1 },
			Baseline: func() *schema.Report { return nil }, Optional: func(*schema.Task) bool { return false },
		}
		if err == nil && whole.checkShares(work) == nil && part.Finished && len(whole.Attempts["a"]) == 0 {
			t.Error("a finished shard with no trial of its task is accepted")
		}
	})
}
