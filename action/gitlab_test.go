//go:build integration

package action_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const gitlabTemplate = "../examples/gitlab/evalgate.yml"

type note struct {
	Body   string `json:"body"`
	Author struct {
		ID       int    `json:"id"`
		Username string `json:"username"`
	} `json:"author"`
	CreatedAt string `json:"created_at"`
	UpdatedAt string `json:"updated_at"`
}

func approvalBy(id int, username, commit string) note {
	n := note{Body: "accept-suite-changes " + commit + "\n"}
	n.CreatedAt = "2026-03-01T09:30:00.990Z"
	n.UpdatedAt = "2026-03-01T09:30:01.020Z"
	n.Author.ID = id
	n.Author.Username = username
	return n
}

// gitlabAPI serves merge request 7, by user 1, and returns the variable that points a job at it.
func gitlabAPI(t *testing.T, notes ...note) string {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("JOB-TOKEN") != token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/projects/3/merge_requests/7":
			_, _ = fmt.Fprint(w, `{"author": {"id": 1}}`)
		case r.URL.Path == "/projects/3/merge_requests/7/notes":
			_ = json.NewEncoder(w).Encode(notes)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(api.Close)
	return "CI_API_V4_URL=" + api.URL
}

// gitlab runs a job's script in one shell, as GitLab's runner does, in a shallow clone of branch.
func (p *pull) gitlab(name, branch string, env ...string) *job {
	t := p.t
	t.Helper()
	var template map[string]yaml.Node
	must(t, yaml.Unmarshal([]byte(read(t, gitlabTemplate)), &template))
	var spec struct {
		Variables vars
		Script    []string
	}
	for _, node := range []yaml.Node{template[".evalgate"], template[name]} {
		must(t, node.Decode(&spec))
	}
	j := &job{t: t, dir: t.TempDir(), context: vars{}}
	p.git("clone", "--depth=1", "--branch="+branch, "file://"+p.dir, j.dir)
	p.git("-C", j.dir, "switch", "--detach")
	for name, value := range spec.Variables {
		j.env = append(j.env, name+"="+value)
	}
	j.env = append(j.env, "EVALGATE_SUITE="+suiteDir, "CI_PROJECT_DIR="+j.dir, "CI_REPOSITORY_URL=file://"+p.dir,
		"CI_PROJECT_ID=3", "CI_MERGE_REQUEST_PROJECT_ID=3", "CI_MERGE_REQUEST_IID=7", "CI_JOB_TOKEN="+token,
		"CI_MERGE_REQUEST_EVENT_TYPE=detached", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main",
		"CI_COMMIT_SHA="+p.git("rev-parse", branch), "BIN="+filepath.Dir(binary))
	j.env = append(j.env, env...)
	j.play(step{Shell: "bash", Run: "PATH=$BIN:$PATH\n" + strings.Join(spec.Script, "")})
	return j
}

func TestGitLabGatesTheMergeResult(t *testing.T) {
	p := newPull(t)
	// The branch lacks a stricter threshold of main's, so it would be behind if it were gated as it is.
	p.git("switch", "main")
	p.edit("evalgate.cue", "suite:", "retries: 0\nsuite:")
	p.git("switch", "topic")
	p.gitlab("evalgate", "topic").want(0, "")
	p.gitlab("evalgate", "topic", "CI_PROJECT_ID=4").want(5, "", "parent project")
	p.gitlab("evalgate", "topic", "EVALGATE_SECRETS=KEY_A KEY_B", "KEY_A=1234").want(2, "", "KEY_B is empty")

	p.edit("agent.sh", "total + n", "total * n")
	j := p.gitlab("evalgate", "topic").want(1, "", "fix-sum", "control")
	junit := read(t, filepath.Join(j.dir, "evalgate-reports/junit.xml"))
	if !strings.Contains(junit, "<failure") {
		t.Errorf("no failure in:\n%s", junit)
	}

	p.edit("evalgate.cue", "suite:", "retries: 9\nsuite:")
	p.gitlab("evalgate", "topic").want(2, "", "Rebase it")
}

func TestGitLabApprovalNamesTheCommit(t *testing.T) {
	p := newPull(t)
	older := p.git("rev-parse", "HEAD")
	p.edit("evalgate.cue", "suite:", "trials: 1\nsuite:")
	head := p.git("rev-parse", "HEAD")
	const approvers = "EVALGATE_APPROVERS=author, @Reviewer"
	approved := approvalBy(2, "reviewer", head)
	edited := approved
	edited.UpdatedAt = "2026-03-01T09:31:00.000Z"
	void := gitlabAPI(t, approvalBy(1, "author", head), approvalBy(3, "review", head),
		approvalBy(2, "reviewer", older), edited)
	p.gitlab("evalgate", "topic", approvers, void).want(3, "", "accept-suite-changes "+head)
	api := gitlabAPI(t, edited, approved)
	p.gitlab("evalgate", "topic", approvers, api, "CI_JOB_TOKEN=refused").want(3, "", "could not be read")
	p.gitlab("evalgate", "topic", approvers, api).want(0, "")

	p.checkout() // makes the branch "merge"
	p.gitlab("evalgate", "merge", approvers, api, "CI_MERGE_REQUEST_EVENT_TYPE=merged_result",
		"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA="+head, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA="+p.base).want(0, "")

	// Behind it in a train, another merge request needs no approval of the same change.
	p.git("switch", "-c", "train", "merge")
	p.commit("README.md", "Another change.\n")
	p.gitlab("evalgate", "train", "CI_MERGE_REQUEST_EVENT_TYPE=merge_train", "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA="+older,
		"CI_MERGE_REQUEST_TARGET_BRANCH_SHA="+p.git("rev-parse", "merge")).want(0, "")
}

func TestGitLabRecordsABaseline(t *testing.T) {
	p := newPull(t)
	p.edit("agent.sh", "total + n", "total * n")
	p.gitlab("evalgate-baseline", "topic").want(1, "")
	j := p.gitlab("evalgate-baseline", "topic", "EVALGATE_ACCEPT_REGRESSIONS=it's meant").want(0, "")
	added := p.git("-C", filepath.Join(j.dir, suiteDir), "ls-files", "--others", "baselines")
	if !strings.Contains(read(t, filepath.Join(j.dir, suiteDir, added)), "it's meant") {
		t.Errorf("%s lacks the reason", added)
	}
}
