package shard

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"evalgate/internal/reportfile"
	"evalgate/schema"
)

func TestAssignIsBalancedWhateverTheOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		latencies := rapid.SliceOfN(rapid.IntRange(1, 1e6), 1, 40).Draw(t, "latencies")
		of, base := rapid.IntRange(1, 10).Draw(t, "shards"), &schema.Report{}
		var loads []Load
		for i, ms := range latencies {
			id := fmt.Sprintf("t%02d", i)
			base.Tasks = append(base.Tasks, schema.TaskResult{TaskID: id, Samples: make([]schema.Sample, 1)})
			base.Tasks[i].MeanLatencyMS = float64(ms)
			loads = append(loads, Load{id, 3})
		}
		shards, totals := Assign(loads, base, of), make([]int, of)
		if shuffled := Assign(rapid.Permutation(loads).Draw(t, "order"), base, of); !maps.Equal(shards, shuffled) {
			t.Fatalf("shares %v, and in another order %v", shards, shuffled)
		}
		for i, l := range loads {
			totals[shards[l.TaskID]-1] += latencies[i]
		}
		if slices.Max(totals)-slices.Min(totals) > slices.Max(latencies) {
			t.Fatalf("the shards' totals %v are more than one task apart", totals)
		}
	})
}

func partOn(index int, m schema.Metadata) *Part {
	p := New(Spec{index, 3}, []string{"gate"}, nil)
	p.Metadata, p.Attempts[fmt.Sprint(index)] = m, make([]schema.Sample, 1)
	return p
}

func TestJoinNamesWhatEveryBusyShardUsed(t *testing.T) {
	idle := partOn(1, schema.Metadata{Platform: "darwin/arm64", Sandbox: "sandbox-exec"})
	clear(idle.Attempts)
	whole, err := Join([]*Part{
		idle,
		partOn(2, schema.Metadata{Platform: "linux/amd64", Sandbox: "landlock", Images: map[string]string{"a": "1", "b": "2"}}),
		partOn(3, schema.Metadata{Platform: "linux/amd64", Sandbox: "landlock+podman", Images: map[string]string{"b": "3", "c": "4"}}),
	})
	if err != nil {
		t.Fatal(err)
	}
	want := schema.Metadata{Platform: "linux/amd64", Sandbox: "landlock+podman", Images: map[string]string{"a": "1", "b": "mixed", "c": "4"}}
	if diff := cmp.Diff(want, whole.Metadata); diff != "" {
		t.Error(diff)
	}
}

func TestJoinRefusesAShardMadeWithSomethingElse(t *testing.T) {
	for want, m := range map[string]schema.Metadata{
		"git commit":               {GitCommit: "abc"},
		"version of evalgate":      {EvalgateVersion: "v2"},
		"version of the candidate": {Candidate: schema.CandidateInfo{Version: "2"}},
	} {
		_, err := Join([]*Part{partOn(1, schema.Metadata{}), partOn(2, m), partOn(3, schema.Metadata{})})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("Join with %+v: %v; want an error about the %s", m, err, want)
		}
	}
}

func TestChecksumSurvivesAnyTextAndLineEnding(t *testing.T) {
	p := partOn(1, schema.Metadata{})
	p.Attempts["1"][0].Detail = "<é>\xff\x00\r\n\u2028"
	var data strings.Builder
	if err := p.Seal(); err != nil {
		t.Fatal(err)
	}
	if err := reportfile.WriteJSON(&data, struct{ Shard *Part }{p}); err != nil {
		t.Fatal(err)
	}
	name := filepath.Join(t.TempDir(), "shard.json")
	if err := os.WriteFile(name, []byte("\ufeff"+strings.ReplaceAll(data.String(), "\n", "\r\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(name); err != nil {
		t.Error(err)
	}
}

// The properties are seeded, unless -rapid.seed gives another seed.
func init() { _ = flag.Set("rapid.seed", "1") }
