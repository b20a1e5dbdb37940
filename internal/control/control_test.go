package control

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"evalgate/internal/baseref"
	"evalgate/internal/load"
)

const start = `git init -q -b main
mkdir -p evals/tasks/a src
printf '.venv/\nnode_modules/\n.env\ndist/\n' >.gitignore
echo old >src/agent.py
echo old >README.md
cat >evals/tasks/a/task.cue <<END
goal: "Write ok."
expected: files: out: "ok"
verifiers: [{kind: "shell_exit_zero", run: "grep -q ok out"}]
END
printf 'suite: "s"\ncandidates: mine: run: "true"\n%s\n' "$SETTINGS" | sed "s|TOP|$PWD|" >evals/evalgate.cue
git add -A
git -c user.name=test -c user.email=test@example.com commit -qm Start
`

const (
	ownSource = `candidates: mine: files: ["../src"]`
	edit      = "echo new >src/agent.py\n"
	venv      = "mkdir -p src/.venv/lib/python3/site-packages/a.dist-info; touch src/.venv/pyvenv.cfg\n"
	editable  = `printf '{"url": "file://%s/src"}' $PWD >src/.venv/lib/python3/site-packages/a.dist-info/direct_url.json`
)

// find commits a suite with some settings, runs a script that changes it, and looks for the control.
func find(t *testing.T, settings, change string) (*Control, error) {
	t.Helper()
	top := t.TempDir()
	script := exec.CommandContext(t.Context(), "sh", "-ec", start+change)
	script.Dir, script.Env = top, append(os.Environ(), "SETTINGS="+settings)
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	suite, err := (&load.Loader{Root: filepath.Join(top, "evals")}).Load()
	if err != nil {
		t.Fatal(err)
	}
	ref, err := baseref.Load(t.Context(), "main", suite, "", suite.Candidates["mine"])
	if err != nil {
		t.Fatal(err)
	}
	return Find(t.Context(), ref, suite, suite.Candidates["mine"])
}

func TestWhichControl(t *testing.T) {
	for name, c := range map[string]struct{ settings, change, want string }{
		"another file":       {"", "echo new >README.md", "identical"},
		"litter and logs":    {"", "touch src/run.log src/.DS_Store", "identical"},
		"a task":             {`candidates: mine: files: [".."]`, "echo '// more' >>evals/tasks/a/task.cue", "identical"},
		"an edit":            {"", edit, "paired"},
		"a new file":         {"", "touch src/tool.py", "paired"},
		"a setting":          {"", `echo 'candidates: mine: model: "next"' >>evals/evalgate.cue`, "paired"},
		"what it reads":      {`read: ["../src"]`, edit, "paired"},
		"unconfined":         {`sandbox: "none"`, edit, "paired"},
		"dependencies":       {"", edit + venv + "mkdir src/node_modules; touch src/.env src/node_modules/a", "paired"},
		"build output":       {"", "mkdir src/dist; touch src/dist/a.js", `git ignores "../src/dist"`},
		"an editable":        {"", edit + venv + editable, "both sides would run the change's code"},
		"a linked package":   {"", edit + "mkdir src/node_modules; ln -s .. src/node_modules/a", "both sides"},
		"an absolute path":   {`candidates: mine: files: ["TOP/src"]`, edit, "not a relative path"},
		"an absolute read":   {`read: ["TOP/src"]`, edit, "under read has changed"},
		"files with no past": {`candidates: mine: files: ["../dist"]`, "mkdir dist; touch dist/a", "git does not hold"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			found, err := find(t, cmp.Or(c.settings, ownSource), c.change)
			got := "paired"
			if err != nil {
				got = err.Error()
			} else if found.Identical {
				got = "identical"
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestStageHasTheRefsFilesAndNoAnswers(t *testing.T) {
	found, err := find(t, `candidates: mine: files: [".."]`, edit+venv+"touch src/tool.py; rm README.md")
	if err != nil {
		t.Fatal(err)
	}
	staged, err := found.Stage(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer staged.Remove()
	for name, want := range map[string]string{
		"../src/agent.py": "old\n", "../README.md": "old\n", "../src/.venv/pyvenv.cfg": "",
		"../src/tool.py": "absent", "tasks/a/task.cue": "absent", "evalgate.cue": "absent",
	} {
		got, err := os.ReadFile(staged.Suite.Path(name))
		if err != nil {
			got = []byte("absent")
		}
		if string(got) != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
