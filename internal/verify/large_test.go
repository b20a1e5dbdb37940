package verify

import (
	"strings"
	"testing"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

func TestAFileTooLargeToReadCanStillBeExactlyRight(t *testing.T) {
	right := strings.Repeat("x", workspace.MaxFileBytes+1)
	files := fileset.Set{"f": {Data: fileset.Text(right)}}
	for content, want := range map[string]bool{right: true, right[1:] + "y": false} {
		dir := workspace.Dir(t.TempDir())
		if err := dir.Put(fileset.Set{"f": {Data: fileset.Text(content)}}); err != nil {
			t.Fatal(err)
		}
		for _, kind := range []string{"file_equals", "file_unchanged"} {
			spec := schema.Verifier{Kind: kind, Config: []byte(`{"path": "f"}`)}
			set, _ := Compile(&schema.Task{Setup: files, Expected: files, Verifiers: []schema.Verifier{spec}})
			got, err := set.Verify(t.Context(), Workspace{Dir: dir})
			if err != nil || got.Passed != want {
				t.Errorf("%s: %+v, %v; want passed to be %v", kind, got, err, want)
			}
		}
	}
}
