//go:build integration

package action_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// firstRun is less than the id of any run that a test plays, and more than those of its history.
const firstRun = 1000

// A history is what the API knows of the pull request's past.
type history struct {
	pull        *pullRequest
	conclusions []string // of the runs at its head, oldest first
	labellers   []string
}

func (h *history) serve(mux *http.ServeMux) {
	const repo = "GET /repos/acme/agent/"
	mux.HandleFunc(repo+"pulls/7", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(h.pull)
	})
	mux.HandleFunc(repo+"actions/runs/{id}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"workflow_id": 5}`)
	})
	mux.HandleFunc(repo+"actions/workflows/5/runs", func(w http.ResponseWriter, r *http.Request) {
		runs := []string{`{"id": 9999, "conclusion": "success"}`} // a later run never counts
		for id, conclusion := range h.conclusions {
			if r.FormValue("head_sha") == h.pull.Head.SHA && r.FormValue("event") == "pull_request" {
				runs = append(runs, fmt.Sprintf(`{"id": %d, "conclusion": %q}`, id, conclusion))
			}
		}
		_, _ = fmt.Fprintf(w, `{"workflow_runs": [%s]}`, strings.Join(runs, ","))
	})
	mux.HandleFunc(repo+"issues/7/events", func(w http.ResponseWriter, _ *http.Request) {
		events := []string{`{"event": "assigned"}`}
		for _, login := range h.labellers {
			events = append(events, fmt.Sprintf(`{"event": "labeled", "label": {"name": %q}, "actor": {"login": %q}}`,
				label, login))
		}
		_, _ = fmt.Fprintf(w, "[%s]", strings.Join(events, ","))
	})
}

func (p *pull) remember(h history) {
	p.Lock()
	defer p.Unlock()
	p.history = h
}

func (p *pull) edited(field string) event {
	e := p.event("edited", "author")
	e.Changes = map[string]struct{}{field: {}}
	return e
}

func TestEditedTitleRepeatsTheLastResult(t *testing.T) {
	p := newPull(t)
	e := p.edited("title")
	p.remember(history{pull: e.Pull, conclusions: []string{"success", "failure"}})
	j := p.run(e, nil).want(5, "repeated", "failure")
	if j.path != "" || len(j.uploaded) > 0 {
		t.Errorf("want no install and no reports; got PATH %q and %q", j.path, j.uploaded)
	}
	p.wantComments(0)
	p.run(e, nil, "GITHUB_RUN_ATTEMPT=2").want(0, "pass")
	p.run(p.edited("base"), nil).want(0, "pass")

	p.remember(history{pull: e.Pull, conclusions: []string{"failure", "success"}})
	p.run(e, nil).want(0, "repeated", "success")
	if strings.Contains(p.wantComments(1), "as before") {
		t.Error("a repeat replaced the verdict in the comment")
	}
	p.run(e, vars{"token": "refused"}).want(0, "pass")
	p.remember(history{pull: e.Pull, conclusions: []string{"success", "cancelled"}})
	p.run(e, nil).want(0, "pass")
}

func TestRetargetedIsGatedAgainstTheNewBase(t *testing.T) {
	p := newPull(t)
	// On main, the old base, the suite is already weaker. The trial merge is still the one into main.
	p.git("branch", "release", "main")
	p.edit("evalgate.cue", "suite:", "trials: 1\nsuite:")
	p.git("branch", "-f", "main")
	p.commit("README.md", "Another change.\n")
	for _, e := range []event{p.edited("base"), p.event("labeled", "reviewer", "other")} {
		e.Pull.Base.Ref = "release"
		j := p.run(e, nil).want(3, "drift", "trials")
		if j.outputs["base"] != p.base {
			t.Errorf("the base is %s; want %s", j.outputs["base"], p.base)
		}
	}
}

func TestMergeQueueHasThePullRequestsApproval(t *testing.T) {
	p := newPull(t)
	p.edit("evalgate.cue", "suite:", "trials: 1\nsuite:")
	e := event{Group: vars{"base_sha": p.base, "head_ref": "refs/heads/gh-readonly-queue/main/pr-7-" + p.base}}
	const queue = "GITHUB_EVENT_NAME=merge_group"
	labelled := p.event("", "", label).Pull
	passed := []string{"failure", "success"}

	p.remember(history{labelled, passed, []string{"author", "reviewer"}})
	p.run(e, nil, queue).want(0, "pass", "approved by label")
	p.run(e, vars{"token": "refused"}, queue).want(3, "drift", "could not be read")
	for want, h := range map[string]history{
		"absent": {p.pushed().Pull, passed, []string{"reviewer"}},
		"own":    {labelled, passed, []string{"reviewer", "author"}},
		"stale":  {labelled, []string{"success", "failure"}, []string{"reviewer"}},
	} {
		p.remember(h)
		j := p.run(e, vars{"command": "plan"}, queue).want(0, "")
		if j.outputs["approval"] != want || j.outputs["base"] != p.base || j.path == "" {
			t.Errorf("plan gave %q and PATH %q; want the approval %s and the base %s", j.outputs, j.path, want, p.base)
		}
	}
	p.wantComments(0)
}
