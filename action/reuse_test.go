//go:build integration

package action_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A cache stands in for that of one pull request: entries never change, and a prefix finds the newest.
type cache struct {
	entries  []cached
	restores int
}

type cached struct{ key, dir string }

func (c *cache) play(j *job, s step) {
	path := j.expand(s.With["path"])
	key := j.expand(s.With["key"])
	if strings.HasPrefix(s.Uses, "actions/cache/save@") {
		if slices.ContainsFunc(c.entries, func(e cached) bool { return e.key == key }) {
			j.t.Fatalf("the key %s is taken", key)
		}
		dir := j.t.TempDir()
		must(j.t, os.CopyFS(dir, os.DirFS(path)))
		c.entries = append(c.entries, cached{key, dir})
		return
	}
	c.restores++
	for _, e := range slices.Backward(c.entries) {
		if strings.HasPrefix(e.key, j.expand(s.With["restore-keys"])) {
			must(j.t, os.CopyFS(path, os.DirFS(e.dir)))
			return
		}
	}
}

// wantTrials checks whether the gate paid for any trials, and whether it reused any.
func (j *job) wantTrials(paid, reused bool) {
	j.t.Helper()
	var d struct {
		Run    int `json:"trials_run"`
		Reused int `json:"trials_reused"`
	}
	must(j.t, json.Unmarshal([]byte(read(j.t, filepath.Join(j.outputs["reports"], "report.json"))), &d))
	if d.Run > 0 != paid || d.Reused > 0 != reused {
		j.t.Errorf("%d trials were paid for and %d reused; want any paid: %t, any reused: %t", d.Run, d.Reused, paid, reused)
	}
}

var reuse = vars{"reuse": "true", "secrets": "none"}

func TestALaterPushReusesTrials(t *testing.T) {
	p := newPull(t)
	p.run(p.pushed(), reuse).want(0, "pass").wantTrials(true, false)

	p.commit("README.md", "Another change.\n")
	p.git("switch", "main")
	p.commit("NEWS.md", "The base has moved.\n")
	p.run(p.pushed(), reuse).want(0, "pass").wantTrials(false, true)

	p.edit("agent.sh", "total + n", "total * n")
	p.run(p.pushed(), reuse).want(1, "regression").wantTrials(true, false)
	p.run(p.pushed(), reuse).want(1, "regression").wantTrials(false, true)

	other := p.pushed()
	other.Pull.Number = 8
	p.run(other, reuse).want(1, "regression").wantTrials(true, false)
	p.run(p.pushed(), vars{"reuse": "yes"}).want(2, "", "reuse: want true or false")
}

func TestWhereTheStoreStaysOutOfTheCache(t *testing.T) {
	p := newPull(t)
	untouched := func(why string, j *job) {
		t.Helper()
		j.want(0, "pass").wantTrials(true, false)
		if p.cache.restores+len(p.cache.entries) > 0 {
			t.Fatalf("%s: the cache was used", why)
		}
	}
	untouched("by default", p.run(p.pushed(), nil))
	untouched("on a branch", p.run(event{}, reuse, "GITHUB_EVENT_NAME=push"))
	fork := p.pushed()
	fork.Pull.Head.Repo.FullName = "someone/agent"
	untouched("from a fork", p.run(fork, reuse))

	state := filepath.Join(suiteDir, ".evalgate")
	p.exec(binary, "gate", "-C", suiteDir)
	p.git("add", "--force", state)
	p.git("commit", "-m", "Commit the store")
	j := p.run(p.pushed(), reuse)
	untouched("committed", j)
	if !strings.Contains(j.log, "::warning title=evalgate::No trials are kept") {
		t.Errorf("no warning in:\n%s", j.log)
	}

	p.git("mv", state, filepath.Join(suiteDir, "elsewhere"))
	must(t, os.Symlink("elsewhere", filepath.Join(p.dir, state)))
	p.commit("README.md", "The store is behind a link.\n")
	untouched("a link", p.run(p.pushed(), reuse))
}
