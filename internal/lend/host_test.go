package lend

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyAPackageAndItsDependenciesAreLent(t *testing.T) {
	project, err := filepath.EvalSymlinks(t.TempDir())
	modules := project + "/node_modules/"
	for name, manifest := range map[string]string{
		"@a/agent":                     `{"dependencies": {"nested":"1", "own":"1"}, "optionalDependencies": {"gone":"1"}}`,
		"@a/agent/node_modules/nested": `{"dependencies": {"hoisted": "1"}}`,
		"hoisted":                      `{"peerDependencies": {"@a/agent": "1"}}`,
		"unrelated":                    `{}`,
	} {
		err = errors.Join(err, os.MkdirAll(modules+name, 0o755))
		err = errors.Join(err, os.WriteFile(modules+name+"/package.json", []byte(manifest), 0o644))
	}
	if err := errors.Join(err, os.Symlink(project, modules+"own")); err != nil {
		t.Fatal(err)
	}
	p := &program{binary: modules + "@a/agent/bin/agent", packages: map[string]string{}}
	p.addPackage(packageOf(p.binary))
	got, want := slices.Sorted(maps.Keys(p.files())), []string{modules + "@a/agent", modules + "hoisted"}
	if !slices.Equal(got, want) {
		t.Errorf("lent %q; want %q", got, want)
	}
}

func TestAnotherArchitectureIsRefused(t *testing.T) {
	if loan, err := To(t.Context(), Image{Architecture: "other"}, "sh", t.TempDir()); err == nil {
		t.Errorf("To() = %+v, nil; want an error", loan)
	}
}
