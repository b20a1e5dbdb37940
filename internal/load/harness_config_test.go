package load

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"evalgate/schema"
)

const promptfooProject = `-- promptfooconfig.yaml --
prompts: ["Be brief. {{q}}", file://agent/prompt.txt]
providers: [file://unlisted.py:call]
defaultTest: {vars: {system: file://agent/system.txt}, assert: [{type: python, value: "file://agent/check.py:ok"}]}
tests: [file://cases/*.yaml, rows.csv, {assert: [{type: contains, value: inline}]}]
-- cases/a.yaml --
- assert: [{type: javascript, value: file://odd place/one.js}]
-- rows.csv --
q,__expected
hi,file://two.js
-- odd place/one.js --
module.exports = require("./helper");
-- odd place/helper.js --
-- two.js --
-- unlisted.py --
-- agent/check.py --
-- agent/prompt.txt --
-- agent/system.txt --
-- README.md --
-- evalgate.cue --
suite: "s"
harness: preset: "promptfoo"
candidates: a: files: ["agent", "promptfooconfig.yaml"]
`

const harborProject = `-- job.yaml --
agents: [{name: brief}]
datasets: [{path: sets/inline}, {name: org/fetched}]
-- sets/inline/a/tests/test.sh --
-- sets/other/a/tests/test.sh --
-- evalgate.cue --
suite: "s"
harness: {preset: "harbor", args: ["--config=job.yaml"]}
candidates: a: files: ["job.yaml"]
`

func loadHarness(t *testing.T, project string) *schema.Harness {
	t.Helper()
	root := t.TempDir()
	for _, file := range txtar.Parse([]byte(project)).Files {
		path := filepath.Join(root, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, file.Data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	suite, err := (&Loader{Root: root}).Load()
	if err != nil {
		t.Fatal(err)
	}
	return suite.Harness
}

func TestHarnessTakesInWhatItsConfigLeadsTo(t *testing.T) {
	for project, want := range map[string][]string{
		promptfooProject: {
			"agent/check.py", "cases/a.yaml", "odd place/helper.js", "odd place/one.js",
			"promptfooconfig.yaml", "rows.csv", "two.js", "unlisted.py",
		},
		harborProject: {"job.yaml", "sets/inline/a/tests/test.sh"},
	} {
		h := loadHarness(t, project)
		if got := slices.Sorted(maps.Keys(h.Sums)); !slices.Equal(got, want) || len(h.Shared) != 1 {
			t.Errorf("the files are %q, and %q are shared; want %q, and the configuration", got, h.Shared, want)
		}
		if loadHarness(t, strings.Replace(project, "brief", "kind", 1)).Digest() != h.Digest() {
			t.Errorf("%s: an edit to the agent changed the harness", h.Preset)
		}
		if loadHarness(t, strings.Replace(project, "inline}", "other}", 1)).Sums[h.Shared[0]] == h.Sums[h.Shared[0]] {
			t.Errorf("%s: an edit to the tests left the configuration's sum as it was", h.Preset)
		}
	}
}
