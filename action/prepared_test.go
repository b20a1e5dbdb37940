//go:build integration

package action_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// preparedPull is a pull request whose suite has a prepare.
func preparedPull(t *testing.T) *pull {
	p := newPull(t)
	p.git("switch", "main")
	p.edit("evalgate.cue", "suite:", "prepare: run: \"echo one >$HOME/installed\"\nsuite:")
	p.exec("env", "HOME="+t.TempDir(), "XDG_CACHE_HOME=", binary, "baseline", "update", "-C", suiteDir)
	p.commit("NEWS.md", "The suite has a prepare.\n")
	p.git("switch", "-C", "topic")
	p.commit("README.md", "A change.\n")
	return p
}

// hosted runs the action on a fresh machine, whose namespaces it leaves alone.
func (p *pull) hosted(e event, cache string, env ...string) *job {
	p.t.Helper()
	inputs := vars{"namespaces": "false", "secrets": "none"}
	if cache != "" {
		inputs["cache"] = cache
	}
	machine := []string{"RUNNER_ENVIRONMENT=github-hosted", "HOME=" + p.t.TempDir(), "XDG_CACHE_HOME="}
	return p.run(e, inputs, append(machine, env...)...)
}

// saved returns the names of the files in the cache's newest entry, after checking how many entries it has.
func (p *pull) saved(entries int) (names []string) {
	p.t.Helper()
	if len(p.cache.entries) != entries {
		p.t.Fatalf("the cache was saved %d times; want %d", len(p.cache.entries), entries)
	}
	files, err := os.ReadDir(p.cache.entries[entries-1].dir)
	must(p.t, err)
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names
}

func TestPrepareIsSavedOnlyWhenItRanAgain(t *testing.T) {
	p := preparedPull(t)
	p.hosted(p.pushed(), "true").want(0, "pass")
	first := p.saved(1)
	if len(first) != 2 || !strings.HasSuffix(first[0], ".entry") {
		t.Fatalf("saved %q; want an entry for each task", first)
	}

	p.commit("README.md", "Another change.\n")
	p.hosted(p.pushed(), "true").want(0, "pass")
	p.saved(1)

	write(t, filepath.Join(p.cache.entries[0].dir, first[0]), "damaged")
	write(t, filepath.Join(p.cache.entries[0].dir, "unused.entry"), "of an earlier push")
	p.hosted(p.pushed(), "true").want(0, "pass")
	if again := p.saved(2); !slices.Equal(again, first) {
		t.Errorf("saved %q; want only those that were used, %q", again, first)
	}
	p.hosted(p.pushed(), "yes").want(2, "", "cache: want true, false or public")
}

func TestWherePrepareIsRestoredAndSaved(t *testing.T) {
	p := preparedPull(t)
	fork := p.pushed()
	fork.Pull.Head.Repo.FullName = "someone/agent"
	var public, private event
	private.Repository.Private = true
	const push = "GITHUB_EVENT_NAME=push"
	for name, c := range map[string]struct {
		event           event
		cache, env      string
		restores, saves int
	}{
		"by default":       {p.pushed(), "", "A=", 0, 0},
		"self-hosted":      {p.pushed(), "true", "RUNNER_ENVIRONMENT=self-hosted", 0, 0},
		"another folder":   {p.pushed(), "true", "XDG_CACHE_HOME=" + t.TempDir(), 1, 1},
		"a fork":           {fork, "public", "A=", 0, 0},
		"a private branch": {private, "true", push, 1, 1},
		"a public branch":  {public, "true", push, 1, 0},
		"opened to forks":  {public, "public", push, 1, 1},
		"a comment":        {private, "public", "GITHUB_EVENT_NAME=issue_comment", 1, 0},
	} {
		p.cache = cache{}
		p.hosted(c.event, c.cache, c.env).want(0, "pass")
		if p.cache.restores != c.restores || len(p.cache.entries) != c.saves {
			t.Errorf("%s: %d restores and %d saves; want %d and %d",
				name, p.cache.restores, len(p.cache.entries), c.restores, c.saves)
		}
	}
}
