//go:build integration

package action_test

import (
	"encoding/json"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const (
	token = "token-of-the-job"
	label = "accept-suite-changes"
	// suiteDir would break any script that read it as shell.
	suiteDir = "evals/it's $(exit 9) ü"
)

type user struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

type named struct {
	Name string `json:"name"`
}

type side struct {
	SHA  string `json:"sha"`
	Ref  string `json:"ref"`
	Repo struct {
		FullName string `json:"full_name"`
	} `json:"repo"`
}

type pullRequest struct {
	Number int     `json:"number"`
	User   user    `json:"user"`
	Labels []named `json:"labels"`
	Base   side    `json:"base"`
	Head   side    `json:"head"`
}

type event struct {
	Action string       `json:"action,omitempty"`
	Label  *named       `json:"label,omitempty"`
	Sender user         `json:"sender"`
	Pull   *pullRequest `json:"pull_request,omitempty"`

	Changes map[string]struct{} `json:"changes,omitempty"`
	Group   vars                `json:"merge_group,omitempty"`

	Repository struct {
		Private bool `json:"private"`
	} `json:"repository"`
}

type comment struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
	User user   `json:"user"`
}

// A pull is a repository with a branch that is proposed for main, and the API that serves it.
type pull struct {
	t    *testing.T
	dir  string
	base string
	api  *httptest.Server

	config  vars // git's settings in the checkout
	fetched vars // files that an earlier step puts there
	cache   cache
	runs    int

	sync.Mutex
	comments []comment
	removed  []string
	history  history
}

func newPull(t *testing.T) *pull {
	t.Parallel()
	p := &pull{t: t, dir: t.TempDir()}
	p.api = httptest.NewServer(p.handler())
	t.Cleanup(p.api.Close)
	must(t, os.CopyFS(p.dir, os.DirFS(sample)))
	p.commit("prompts/system.txt", "Be brief.\n")
	p.base = p.git("rev-parse", "HEAD")
	p.git("switch", "-c", "topic")
	p.commit("README.md", "A change.\n")
	return p
}

func (p *pull) exec(name string, args ...string) string {
	p.t.Helper()
	out, err := command(p.dir, name, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *pull) git(args ...string) string { return p.exec("git", args...) }

func (p *pull) commit(name, content string) {
	write(p.t, filepath.Join(p.dir, name), content)
	p.git("add", "-A")
	p.git("commit", "-m", "Change a file")
}

// edit commits a replacement in one of the suite's files.
func (p *pull) edit(name, from, to string) {
	name = filepath.Join(suiteDir, name)
	p.commit(name, strings.Replace(read(p.t, filepath.Join(p.dir, name)), from, to, 1))
}

func (p *pull) checkout() string {
	p.git("switch", "-C", "merge", "main")
	p.git("merge", "--no-ff", "-m", "Merge", "topic")
	p.git("switch", "topic")
	dir := p.t.TempDir()
	p.git("clone", "--depth=1", "--branch=merge", "file://"+p.dir, dir)
	for name, content := range p.fetched {
		write(p.t, filepath.Join(dir, name), content)
	}
	for key, value := range p.config {
		p.git("-C", dir, "config", key, value)
	}
	return dir
}

// event is what sender did. For "labeled", the last of the labels is the new one.
func (p *pull) event(action, sender string, labels ...string) event {
	pr := &pullRequest{
		Number: 7, User: user{Login: "author"},
		Base: side{SHA: p.base, Ref: "main"}, Head: side{SHA: p.git("rev-parse", "topic")},
	}
	pr.Base.Repo.FullName, pr.Head.Repo.FullName = "acme/agent", "acme/agent"
	e := event{Action: action, Sender: user{Login: sender}, Pull: pr}
	for _, name := range labels {
		if pr.Labels = append(pr.Labels, named{name}); action == "labeled" {
			e.Label = &named{name}
		}
	}
	return e
}

func (p *pull) pushed() event { return p.event("synchronize", "author") }

func (p *pull) handler() http.Handler {
	const issues = " /repos/acme/agent/issues/"
	mux := http.NewServeMux()
	p.history.serve(mux)
	mux.HandleFunc("GET"+issues+"7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		n := len(p.comments)
		_ = json.NewEncoder(w).Encode(append([]comment{}, p.comments[min((page-1)*size, n):min(page*size, n)]...))
	})
	mux.HandleFunc("POST"+issues+"7/comments", func(_ http.ResponseWriter, r *http.Request) {
		c := comment{ID: len(p.comments), User: user{"github-actions[bot]", "Bot"}}
		_ = json.NewDecoder(r.Body).Decode(&c)
		p.comments = append(p.comments, c)
	})
	mux.HandleFunc("PATCH"+issues+"comments/{id}", func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		_ = json.NewDecoder(r.Body).Decode(&p.comments[id])
	})
	mux.HandleFunc("DELETE"+issues+"7/labels/{name}", func(_ http.ResponseWriter, r *http.Request) {
		p.removed = append(p.removed, r.PathValue("name"))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Lock()
		defer p.Unlock()
		if strings.HasPrefix(r.URL.Path, "/.git/") {
			p.serveGit(w, r)
			return
		}
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// serveGit serves the repository as a private one.
func (p *pull) serveGit(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); password != token || len(r.Header.Values("Authorization")) != 1 {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	git, _ := exec.LookPath("git")
	backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	backend.ServeHTTP(w, r)
}

// wantComments checks the number of comments, and returns the text of the last.
func (p *pull) wantComments(n int) string {
	p.t.Helper()
	p.Lock()
	defer p.Unlock()
	if len(p.comments) != n {
		p.t.Fatalf("%d comments; want %d", len(p.comments), n)
	}
	if n == 0 {
		return ""
	}
	return p.comments[n-1].Body
}

func (p *pull) wantRemoved(labels ...string) {
	p.t.Helper()
	p.Lock()
	defer p.Unlock()
	if !slices.Equal(p.removed, labels) {
		p.t.Errorf("the labels removed are %q; want %q", p.removed, labels)
	}
}
