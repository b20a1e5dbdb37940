package edits

import (
	"errors"
	"strings"
	"testing"

	"evalgate/internal/fileset"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

func TestARustTestModuleIsPutBackAlone(t *testing.T) {
	const (
		bug, fix = "fn two() -> u8 { 3 }\n", "fn two() -> u8 { 2 }\n"
		tests    = "#[cfg(test)]\nmod tests {\n // }\n #[test] fn t() { assert_eq!(two(), 2, \"}\"); '}'; }\n}"
	)
	eased := strings.Replace(tests, "2,", "3,", 1)
	lib := func(source string) fileset.Set { return fileset.Set{"lib.rs": {Data: fileset.Text(source)}} }
	for name, c := range map[string]struct {
		reference, edited, want string
		editable                []schema.Glob
	}{
		"a fix":          {fix + tests, fix + tests + "\n", fix + tests + "\n", nil},
		"an eased test":  {fix + tests, bug + eased + "\nfn f() {}", bug + tests + "\nfn f() {}", nil},
		"no tests":       {fix + tests, fix, fix + "\n" + tests, []schema.Glob{"**"}},
		"a quoted decoy": {fix + tests, "/*" + tests + "*/" + eased, "/*" + tests + "*/" + tests, nil},
		"the work":       {bug + eased, bug + eased, bug + eased, nil},
		"opened":         {fix + tests, bug + eased, bug + eased, []schema.Glob{"lib.rs"}},
	} {
		task := &schema.Task{
			Setup: lib(bug + tests), Expected: lib(c.reference), Editable: c.editable,
			Verifiers: []schema.Verifier{{Kind: "shell_exit_zero", Config: []byte(`{"run": "cargo test"}`)}},
		}
		dir := workspace.Dir(t.TempDir())
		fillErr := dir.Fill(lib(c.edited))
		found, scanErr := scan(dir, task.Setup)
		discards, applyErr := NewRules(task, verify.Describe(task)).Apply(dir, found)
		got, err := dir.ReadFile("lib.rs")
		if err := errors.Join(fillErr, scanErr, applyErr, err); err != nil {
			t.Fatal(err)
		}
		if string(got) != c.want || (len(discards) > 0) != (c.want != c.edited) {
			t.Errorf("%s: discarded %v and left %q; want %q", name, discards, got, c.want)
		}
	}
}
