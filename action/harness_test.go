//go:build integration

package action_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSuiteWithAHarness(t *testing.T) {
	const key = "MODEL_API_KEY=key-of-the-model"
	p := newPull(t)
	p.git("switch", "main")
	p.commit("own/agent.txt", "right\n")
	p.commit("own/evalgate.cue", `suite: "own"
harness: {run: "sh run.sh", format: "junit", files: ["run.sh"]}
candidates: mine: files: ["agent.txt"]
`)
	p.commit("own/run.sh", `test "$MODEL_API_KEY" && test -z "$INPUT_TOKEN" || exit 9
grep -q right agent.txt || failure="<failure message='wrong, with $MODEL_API_KEY'/>"
echo "<testsuite><testcase name='answers'>$failure</testcase></testsuite>" >"$EVALGATE_RESULTS"
`)
	p.exec("env", key, binary, "baseline", "update", "-C", filepath.Join(p.dir, "own"))
	p.commit("prompts/system.txt", "Be right.\n")
	p.base = p.git("rev-parse", "HEAD")
	p.git("switch", "-C", "topic")
	p.commit("README.md", "A change.\n")

	inputs := vars{"dir": "own", "secrets": "MODEL_API_KEY"}
	p.run(p.pushed(), inputs, key).want(0, "pass")
	fork := p.pushed()
	fork.Pull.Head.Repo.FullName = "someone/agent"
	p.run(fork, inputs).want(5, "not-run", "`evalgate vet` exited 0")

	p.commit("own/agent.txt", "wrong\n")
	j := p.run(p.pushed(), inputs, key).want(1, "regression", "answers", "| control |")
	if strings.Contains(j.summary+j.log, "key-of-the-model") {
		t.Errorf("the key is shown:\n%s\n%s", j.summary, j.log)
	}

	p.commit("own/run.sh", `echo "<testsuite><testcase name='answers'/></testsuite>" >"$EVALGATE_RESULTS"`)
	p.run(p.pushed(), inputs, key).want(3, "drift", "run.sh")
}
