package fromcommit

import (
	"testing"

	"evalgate/internal/fileset"
)

func TestPrepareFollowsTheManifest(t *testing.T) {
	const (
		pip     = "python3 -m venv .venv && .venv/bin/pip install "
		named   = "[project]\nname = 'a'\n"
		needsB  = `{"dependencies": {"b": "1"}}`
		offline = "go test -exec=true ./... || true"
	)
	for _, tc := range []struct {
		propose func(fileset.Set) (proposal, error)
		files   fileset.Set
		want    preparation
	}{
		{proposeGo, filesOf("go.mod", "module a\n"), preparation{offline, false}},
		{proposeGo, filesOf("go.mod", "require b v1\n", "vendor/modules.txt", ""), preparation{offline, false}},
		{proposeGo, filesOf("go.mod", "require b v1\n"), preparation{"go mod download && { " + offline + "; }", true}},
		{proposeGo, filesOf("go.mod", "module a\n", "a.go", `run("go", "tool", "pprof")`,
			"a_test.go", `run("go", "tool", "nm")`, "b/b_test.go", `run(goBin, "tool", "objdump"); run("go", "tool", "nm")`),
			preparation{"go tool -n nm || true; go tool -n objdump || true; " + offline, false}},
		{proposeRust, filesOf("Cargo.toml", "[workspace]"),
			preparation{"cargo fetch && { cargo test --no-run --workspace || true; }", true}},
		{proposeNode, filesOf("package.json", "{}"), preparation{}},
		{proposeNode, filesOf("package.json", needsB), preparation{"npm install --no-package-lock", true}},
		{proposeNode, filesOf("package.json", needsB, "package-lock.json", ""), preparation{"npm ci", true}},
		{proposePython, filesOf("test_a.py", "TestCase"), preparation{}},
		{proposePython, filesOf("test_a.py", "assert 1"), preparation{pip + "pytest", true}},
		{proposePython, filesOf("setup.py", "", "requirements/tests.txt", ""),
			preparation{pip + "-e . -r requirements/tests.txt pytest", true}},
		{proposePython, filesOf("pyproject.toml", named+"optional-dependencies = {dev = ['x'], test = ['y']}"),
			preparation{pip + "-e '.[test]' pytest", true}},
		{proposePython, filesOf("pyproject.toml", named+"[dependency-groups]\n"+
			"tests = ['pytest', {include-group = 'more'}]\nmore = ['b>=1', {include-group = 'tests'}]"),
			preparation{pip + "-e . pytest 'b>=1'", true}},
	} {
		got, err := tc.propose(tc.files)
		if err != nil || got.prepare != tc.want {
			t.Errorf("for %q, got %+v, %v; want %+v", tc.files.Paths(), got.prepare, err, tc.want)
		}
	}
}
