//go:build integration

package action_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Made once for all the tests: evalgate, and a new suite with its baseline.
var binary, sample string

func TestMain(m *testing.M) {
	for _, program := range []string{"bash", "curl", "git", "jq"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			fmt.Println("skipped: the action needs", program)
			return
		}
	}
	dir, err := os.MkdirTemp("", "action-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	binary = filepath.Join(dir, "evalgate")
	sample = filepath.Join(dir, "sample")
	for _, cmd := range []*exec.Cmd{
		exec.Command("go", "build", "-o", binary, "../cmd/evalgate"),
		command(dir, "git", "init", "-b", "main", sample),
		command(sample, binary, "init", "-C", suiteDir),
		command(sample, binary, "baseline", "update", "-C", suiteDir),
	} {
		if out, err := cmd.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%v\n%s", err, out))
		}
	}
	m.Run()
}

func TestOneCommentFollowsTheVerdict(t *testing.T) {
	p := newPull(t)
	// A full page of comments by a person, which begin as the action's does.
	p.Lock()
	for id := range 100 {
		p.comments = append(p.comments, comment{id, "<!-- evalgate: mine -->", user{"author", "User"}})
	}
	p.Unlock()
	inputs := vars{"name": "mine"}
	p.run(p.pushed(), inputs).want(0, "pass")
	p.wantComments(101)

	p.edit("agent.sh", "total + n", "total * n")
	j := p.run(p.pushed(), inputs).want(1, "regression", "fix-sum")
	if body := p.wantComments(101); !strings.Contains(body, j.summary) || !strings.Contains(body, p.pushed().Pull.Head.SHA) {
		t.Errorf("the comment lacks the summary or the commit:\n%s", body)
	}
	if want := []string{"junit.xml", "log.txt", "report.html", "report.json", "summary.md"}; !slices.Equal(j.uploaded, want) {
		t.Errorf("uploaded %q; want %q", j.uploaded, want)
	}
	if !strings.Contains(j.log, "::error ") {
		t.Errorf("no annotation in:\n%s", j.log)
	}

	p.edit("evalgate.cue", "suite:", "@nobody\nsuit:")
	p.run(p.pushed(), inputs).want(2, "error", "no verdict", "    evalgate: ")
	if body := p.wantComments(101); !strings.Contains(body, "no verdict") {
		t.Errorf("the comment keeps an old verdict:\n%s", body)
	}
}

func TestControlSaysWhoIsToBlameInAShallowCheckout(t *testing.T) {
	p := newPull(t)
	p.edit("agent.sh", "total + n", "total * n")
	p.run(p.pushed(), nil).want(1, "regression", "for the control", "| control |")

	// The same fault reaches main, whose baseline does not know of it.
	p.git("branch", "-f", "main")
	p.base = p.git("rev-parse", "HEAD")
	p.edit("agent.sh", "set -eu", "set -eu # harmless")
	j := p.run(p.pushed(), nil).want(5, "inconclusive", "1 stale", "the base fails too", "on the main branch")
	if !strings.Contains(j.log, "title=evalgate stale%3A fix-sum::") || strings.Contains(p.wantComments(1), "regressed") {
		t.Errorf("want a stale task and no blame in the annotations and the comment:\n%s", j.log)
	}
}

func TestLabelApprovesOneCommit(t *testing.T) {
	p := newPull(t)
	p.edit("evalgate.cue", "suite:", "trials: 1\nsuite:")
	p.run(p.pushed(), nil).want(3, "drift", label)
	p.run(p.event("labeled", "reviewer", label), nil).want(0, "pass", "approved by label")
	p.run(p.event("labeled", "author", label), nil).want(3, "drift", "self-accept")
	p.run(p.event("labeled", "author", label), vars{"self-accept": "true"}).want(0, "pass")
	p.run(p.event("labeled", "reviewer", label, "other"), nil).want(3, "drift", "add it again")
	p.wantRemoved()

	const odd = `ok/"#1" $(exit 9)`
	p.run(p.event("synchronize", "author", odd), vars{"accept-label": odd}).want(3, "drift", "voided")
	p.wantRemoved(odd)

	p.edit("agent.sh", "total + n", "total * n")
	p.run(p.event("labeled", "reviewer", label), nil).want(1, "regression")
}

func TestSkipsOnlyWhenNoInputDiffers(t *testing.T) {
	p := newPull(t)
	// The event still names the older base, from which prompts/ now differs.
	p.git("switch", "main")
	p.commit("prompts/more.txt", "Be right.\n")
	p.git("switch", "topic")
	inputs := vars{"paths": "prompts/**/*.txt\r\n\n./prompts\n"}
	if j := p.run(p.pushed(), inputs).want(0, "skipped", "skipped"); !strings.Contains(j.log, "::notice ") || j.path != "" {
		t.Errorf("want a notice and no install; got PATH %q and:\n%s", j.path, j.log)
	}
	p.wantComments(0)
	p.run(p.pushed(), vars{"paths": "promts"}).want(2, "", "matches no file")

	for _, name := range []string{"prompts/system.txt", suiteDir + "/notes.txt", ".github/workflows/evalgate.yml"} {
		p.commit(name, "Changed.\n")
		p.run(p.pushed(), inputs).want(0, "pass")
		p.git("revert", "--no-edit", "HEAD")
	}
	p.run(p.pushed(), inputs).want(0, "skipped")
	if body := p.wantComments(1); !strings.Contains(body, "skipped") {
		t.Errorf("the comment keeps an old verdict:\n%s", body)
	}
}

func TestForkWithoutSecretsCannotPass(t *testing.T) {
	p := newPull(t)
	fork := p.pushed()
	fork.Pull.Head.Repo.FullName = "someone/agent"
	p.run(fork, nil).want(5, "not-run", "the gate did not run", "`evalgate vet` exited 0", "`evalgate probe` exited 0")
	p.run(fork, vars{"secrets": "none"}).want(0, "pass")
	keyed := vars{"secrets": "KEY_A,\nKEY_B"}
	p.run(fork, keyed, "KEY_A=1234", "KEY_B=5678").want(0, "pass")
	p.run(p.pushed(), keyed, "KEY_A=1234", "KEY_B=").want(2, "", "KEY_B is empty")

	p.edit("tasks/fix-sum/task.cue", "verifiers: [{", `verifiers: [{kind: "file_exists", path: "sum.sh"}]`+"\n_unused: [{")
	p.run(p.event("opened", "dependabot[bot]"), keyed).want(3, "not-run", "`evalgate probe` exited 4")
	p.wantComments(0)
}

func TestBaseOutsideAPullRequest(t *testing.T) {
	p := newPull(t)
	p.edit("evalgate.cue", "suite:", "trials: 1\nsuite:")
	p.run(event{}, nil, "GITHUB_EVENT_NAME=push").want(0, "pass")
	p.run(event{}, vars{"base": "origin/main"}, "GITHUB_EVENT_NAME=push").want(3, "drift")
	p.run(event{}, vars{"base": "gone"}, "GITHUB_EVENT_NAME=push").want(2, "", "cannot fetch")
	p.wantComments(0)
}

func TestFetchesFromAPrivateRepository(t *testing.T) {
	p := newPull(t)
	p.config = vars{"remote.origin.url": p.api.URL + "/.git"}
	p.run(p.pushed(), vars{"token": "refused"}).want(2, "", "cannot fetch")
	p.config["http."+p.api.URL+"/.extraheader"] = "Authorization: basic left-by-the-checkout"
	p.run(p.pushed(), nil).want(0, "pass")
}

func TestGateGetsNoTokenAndOutlivesTheAPI(t *testing.T) {
	p := newPull(t)
	p.edit("evalgate.cue", "suite:", `invariants: clean: run: "test $(env | grep -c -e ^INPUT_TOKEN= -e ^GITHUB_OUTPUT=) = 0"`+"\nsuite:")
	p.git("branch", "-f", "main") // an invariant that a change adds needs approval
	p.base = p.git("rev-parse", "HEAD")
	p.commit("README.md", "Another change.\n")
	if j := p.run(p.pushed(), vars{"token": "refused"}).want(0, "pass"); !strings.Contains(j.log, "::warning ") {
		t.Errorf("no warning in:\n%s", j.log)
	}
	p.run(p.pushed(), vars{"comment": "false"}).want(0, "pass")
	p.wantComments(0)
}

func TestBadUse(t *testing.T) {
	p := newPull(t)
	p.run(p.pushed(), nil, "GITHUB_EVENT_NAME=pull_request_target").want(2, "", "use pull_request")
	p.run(p.pushed(), vars{"dir": "a\n::b"}).want(2, "", `no evalgate.cue in "a%0A::b"`)
	p.run(p.pushed(), vars{"binary": "missing"}).want(2, "", "binary: no file")
	p.run(p.pushed(), vars{"command": "run"}).want(2, "", "want gate, plan or install")
	j := p.run(event{}, vars{"command": "install"}).want(0, "")
	p.exec(filepath.Join(j.path, "evalgate"), "version")
}

func TestUncommittedAnswersAreNotPublished(t *testing.T) {
	p := newPull(t)
	p.commit(".gitignore", "private.json\n")
	p.edit("evalgate.cue", "suite:", `_rows: _ @embed(file="private.json")`+"\ntrials: _rows.answer\nsuite:")
	p.edit("evalgate.cue", "", "@extern(embed)\n")
	p.fetched = vars{suiteDir + "/private.json": `{"answer": "walrus"}`}
	fork := p.pushed()
	fork.Pull.Head.Repo.FullName = "someone/agent"
	for _, j := range []*job{
		p.run(p.pushed(), nil).want(2, "error", "does not load"),
		p.run(fork, nil).want(2, "not-run", "See the step's log"),
	} {
		if strings.Contains(j.summary, "walrus") || !strings.Contains(j.log, "walrus") {
			t.Errorf("want the answer in the log alone; the summary is:\n%s\nand the log:\n%s", j.summary, j.log)
		}
	}
}
