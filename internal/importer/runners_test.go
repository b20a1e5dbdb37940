//go:build integration

package importer

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const awkwardTests = `
describe("cart", () => describe("when empty", () => it("totals", () => {})));
describe("bill", () => describe("when empty", () => it("totals", () => { throw new Error("known"); })));
describe("plans", () => it.todo("ships"));
it("", () => {});
it("twin", () => {});
it("twin", () => { throw new Error("known"); });
`

func TestRealJUnitWriters(t *testing.T) {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	runners := cmp.Or(os.Getenv("EVALGATE_TEST_RUNNERS"), filepath.Join(cache, "evalgate", "runners"))
	const passed, failed = "=1/1+0:1", "=0/1+0:1"
	for name, c := range map[string]struct {
		preface    string
		argv, want []string
	}{
		"node": {
			preface: `const {describe, it} = require("node:test");`,
			argv:    []string{"node", "--test", "--test-reporter=junit"},
			want: []string{
				"bill > when empty: test.totals" + failed, "cart > when empty: test.totals" + passed,
				"test.<anonymous>" + passed, "test.twin" + passed, "test.twin #2" + failed,
			},
		},
		"vitest": {
			argv: []string{runners + "/node_modules/.bin/vitest", "run", "--globals", "--reporter=junit"},
			want: []string{
				"a.test.js" + passed, "a.test.js.bill > when empty > totals" + failed,
				"a.test.js.cart > when empty > totals" + passed, "a.test.js.twin" + passed, "a.test.js.twin #2" + failed,
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), c.argv[0], c.argv[1:]...)
			cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
			err := os.WriteFile(filepath.Join(cmd.Dir, "a.test.js"), []byte(c.preface+awkwardTests), 0o644)
			if err != nil {
				t.Fatal(err)
			}
			xml, err := cmd.Output()
			if len(xml) == 0 {
				t.Fatalf("%v; run .ci/install/runners", err)
			}
			r, err := importFiles(t, files{"r.xml": string(xml)}, Options{})
			if err != nil {
				t.Fatal(err)
			}
			if got, want := summary(r), strings.Join(c.want, " "); got != want {
				t.Errorf("got %q; want %q", got, want)
			}
		})
	}
}
