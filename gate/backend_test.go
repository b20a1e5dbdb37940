package gate

import (
	"slices"
	"testing"

	"evalgate/schema"
)

func TestBackendDiffersOnlyWhereBothRecordOne(t *testing.T) {
	for was, want := range map[string][]Difference{
		"": nil, "referee": nil, "namespaces": {{"sandbox_backend", "namespaces", "referee"}},
	} {
		got := differences(schema.Metadata{SandboxBackend: was}, schema.Metadata{SandboxBackend: "referee"})
		if !slices.Equal(got, want) {
			t.Errorf("from %q to the referee: got %v; want %v", was, got, want)
		}
	}
}
