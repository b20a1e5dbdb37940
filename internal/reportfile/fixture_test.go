package reportfile

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"evalgate/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v; want one with %q", err, part)
	}
}

// result is a task whose first c of n trials passed.
func result(id string, c, n int) schema.TaskResult {
	t := schema.TaskResult{TaskID: id, Digest: "sha256:0", Planned: max(n, 1), Samples: []schema.Sample{}}
	for i := range n {
		t.Samples = append(t.Samples, schema.Sample{Index: i, Passed: i < c, LatencyMS: float64(i + 1)})
	}
	return t
}
