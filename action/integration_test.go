//go:build integration

package action_test

import (
	"os"
	"path/filepath"
	"testing"
)

// This compiles evalgate once more, without cgo.
func TestBuildsItsOwnCheckout(t *testing.T) {
	p := newPull(t)
	p.run(p.pushed(), vars{"binary": ""}, "GOFLAGS=").want(0, "pass")
}

func TestGitLabTemplateFitsTheSchema(t *testing.T) {
	out, err := command(".", "check-jsonschema", "--builtin-schema=vendor.gitlab-ci", gitlabTemplate).CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// actionlint reads action.yml only where a workflow uses it by path, so the
// examples are written that way, beside this repository's own workflows.
func TestActionlint(t *testing.T) {
	p := newPull(t)
	must(t, os.CopyFS(filepath.Join(p.dir, ".github"), os.DirFS("../.github")))
	write(t, filepath.Join(p.dir, "tools/evalgate/action.yml"), read(t, "../action.yml"))
	p.exec(binary, "init", "-C", suiteDir, "--workflow", "--action", "./tools/evalgate")
	p.exec("actionlint")
}
