package load

import (
	"slices"
	"strings"
	"testing"

	"evalgate/schema"
)

func FuzzParseManifest(f *testing.F) {
	for _, s := range []string{
		"package m\n// Why.\nchanges: [{files: [\"a\"], reason: \"\"\"\n\tr\n\t\"\"\", fixes: [\"t\"]}]",
		`{"changes": [{"files": ["a"], "reason": "r", "at_risk": ["t", "u"]}]}`,
		`changes: [for x in [1] {reason: "\(x)" * 2}]`,
	} {
		f.Add([]byte(s))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := ParseManifest("m.cue", data, []*schema.Task{{ID: "t"}})
		if err != nil {
			wantError(t, err, "m.cue")
			return
		}
		invalid := func(c schema.Change) bool {
			unknown := slices.ContainsFunc(slices.Concat(c.Fixes, c.AtRisk), func(id string) bool { return id != "t" })
			return unknown || len(c.Files) == 0 || c.Reason == ""
		}
		if len(m.Changes) == 0 || slices.ContainsFunc(m.Changes, invalid) {
			t.Errorf("accepted %+v", m)
		}
	})
}

func TestManifestIsPlainData(t *testing.T) {
	for _, reason := range []string{`"x" * 1000`, `files[0]`, `"\(1)"`, `len([])`, `*"a" | "b"`, strings.Repeat("[", 50) + strings.Repeat("]", 50)} {
		_, err := ParseManifest("m.cue", []byte(`changes: [{files: ["a"], reason: `+reason+`}]`), nil)
		wantError(t, err, "a manifest is plain data")
	}
	_, err := ParseManifest("m.cue", make([]byte, maxManifestBytes+1), nil)
	wantError(t, err, "m.cue is larger than the limit of 1.0 MiB")
}

func TestBrokenListInPlaceOfAStruct(t *testing.T) {
	const broken = "[{a: 1 & 2}]"
	for _, files := range []tree{
		{schema.SuiteFile: broken},
		{schema.SuiteFile: head + "\ntasks: " + broken},
		{schema.SuiteFile: head + "\ntasks: inline: " + broken},
		{schema.SuiteFile: head + "\ngate: tags: " + broken},
		{schema.SuiteFile: `suite: "s", candidates: ` + broken},
		{taskFile: broken},
	} {
		_, err := (&Loader{Root: files.write(t)}).Load()
		wantError(t, err, "conflicting values")
	}
}
