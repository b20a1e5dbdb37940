//go:build integration

package action_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestFetchesTheCommitsThatTasksStartFrom(t *testing.T) {
	p := newPull(t)
	p.git("switch", "main")
	p.commit("product/greeting.txt", "Hello\n")
	start := p.git("rev-parse", "HEAD")
	// The second commit is not origin's, and must not keep the first from being fetched.
	p.commit(suiteDir+"/tasks/old/task.cue", fmt.Sprintf(`goal: "Write done.txt."
repo: {path: %q, commit: %q}
_elsewhere: commit: %q
expected: files: "done.txt": "done\n"
verifiers: [{kind: "file_equals", path: "done.txt"}]
`, strings.Repeat("../", strings.Count(suiteDir, "/")+1)+"product", start, strings.Repeat("1", len(start))))
	p.commit("product/greeting.txt", "Hello again\n")
	p.base = p.git("rev-parse", "HEAD")
	p.git("switch", "topic")

	// The task has no baseline, which the gate can say only if it has loaded it.
	p.run(p.pushed(), nil).want(3, "drift", "old")
}
