package load

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/schema"
)

const digestedTask = `goal: "Fix <a> & é."
timeout: "1m"
shared: ["lib.py"]
verifiers: [{kind: "regex_match", path: "a.py", pattern: "x"}]
`

var digested = tree{
	taskFile: digestedTask, "lib.py": "lib\n",
	"tasks/t/buggy/a.py": "bad\n", "tasks/t/expected/a.py": "good\n", "tasks/t/hidden/check.py": "check\n",
}

// pinnedDigest is that of digested. If it changes, every user's baseline shows drift.
const pinnedDigest = "sha256:45f031095c18af9376bb66fe531bbe18e9a8db1bc7f42e42110c504615ad462a"

func edited(old, replacement string) tree {
	return tree{taskFile: strings.Replace(digestedTask, old, replacement, 1)}
}

func TestDigestIgnoresWhatCannotAffectATrial(t *testing.T) {
	for name, change := range map[string]tree{
		"location":    {},
		"field order": edited(`kind: "regex_match", path: "a.py"`, "\n\t\"path\":   \"a.py\"\n\tkind: #\"regex_match\"#"),
		"comments":    edited("goal:", "// why\ngoal:"),
		"labels":      edited("goal:", "id: \"t\", tags: [\"x\"], renamed_from: \"u\", trials: 9, goal:"),
		"CRLF":        {taskFile: strings.ReplaceAll(digestedTask, "\n", "\r\n")},
		"litter":      {"tasks/t/buggy/__pycache__/a.pyc": "x", "tasks/t/hidden/.DS_Store": "x", "tasks/t/expected/.a.py.swp": "x", "tasks/t/NOTES.md": "x"},
		"inline file": edited("goal:", `setup: files: "a.py": "bad\n", goal:`).with(tree{"tasks/t/buggy/a.py": ""}),
		"the suite":   suiteWith("trials: 9"),
	} {
		equal(t, name, digested.with(change).load(t).Tasks[0].Digest, pinnedDigest)
	}
}

func TestDigestCoversWhatAffectsATrial(t *testing.T) {
	seen := map[string]string{pinnedDigest: "the original"}
	record := func(name string, s *schema.Suite) {
		if other, ok := seen[s.Tasks[0].Digest]; ok {
			t.Errorf("changing %s gives the same digest as %s", name, other)
		}
		seen[s.Tasks[0].Digest] = name
	}
	for name, change := range map[string]tree{
		"the goal":         edited("Fix", "Mend"),
		"a pattern":        edited(`"x"`, `"y"`),
		"the timeout":      edited("1m", "2m"),
		"requires":         edited("goal:", `requires: ["go"], goal:`),
		"a starting file":  {"tasks/t/buggy/a.py": "bad\r\n"},
		"the reference":    {"tasks/t/expected/a.py": "better\n"},
		"a hidden file":    {"tasks/t/hidden/check.py": "pass\n"},
		"a shared file":    {"lib.py": "other\n"},
		"a file's name":    {"tasks/t/buggy/a.py": "", "tasks/t/buggy/b.py": "bad\n"},
		"a file's purpose": {"tasks/t/hidden/check.py": "", "tasks/t/expected/check.py": "check\n"},
	} {
		record(name, digested.with(change).load(t))
	}
	root := digested.write(t)
	must(t, os.Chmod(filepath.Join(root, "tasks/t/buggy/a.py"), 0o755))
	record("an executable bit", loadRoot(t, root))
}
