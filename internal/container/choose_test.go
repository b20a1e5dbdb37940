package container

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestBases(t *testing.T) {
	for dockerfile, want := range map[string][]string{
		"\ufeffFROM a:1\r\nRUN true\r\n":                               {"a:1"},
		"# FROM x\nfrom --platform=$P \\\n a AS One\nFROM one\nFROM b": {"a", "b"},
		"ARG V=\"3\"\nFROM a:${V}\nARG V=4\nFROM scratch":              {"a:3"},
	} {
		if got := Bases(dockerfile); !slices.Equal(got, want) {
			t.Errorf("Bases(%q) = %q; want %q", dockerfile, got, want)
		}
	}
}

func TestUnenforcedLimits(t *testing.T) {
	const rootless = `{"host": {"security": {"rootless": true}, "cgroupControllers": ["memory", "pids"], "cgroupVersion": `
	for answer, want := range map[string][]limit{
		`{"CpuCfsQuota": true, "MemoryLimit": true, "SwapLimit": true, "PidsLimit": true}`: nil,
		`{"CpuCfsQuota": true, "MemoryLimit": true, "PidsLimit": true}`:                    {limitSwap},

		rootless + `"v2"}}`: {limitCPUs},
		rootless + `"v1"}}`: {limitCPUs, limitMemory, limitSwap, limitProcesses},
	} {
		var i info
		if err := json.Unmarshal([]byte(answer), &i); err != nil {
			t.Fatal(err)
		}
		var r Runtime
		r.learn(i)
		if !slices.Equal(r.unenforced, want) {
			t.Errorf("an engine that says %s cannot enforce %q; want %q", answer, r.unenforced, want)
		}
	}
}
