//go:build integration

package shards_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"evalgate/gate"
	"evalgate/internal/trial"
)

const suite = `import "list"
suite: "pods"
trials: 3
candidates: mine: {run: "sh $EVALGATE_ROOT/agent/main.sh", files: ["agent"], env: ["STALL"]}
tasks: {for i in list.Range(0, 12, 1) {"t\(i)": {
	goal: "Write the answer."
	expected: files: answer: "right\n"
	verifiers: [{kind: "shell_exit_zero", run: "read a <answer && test $a = right"}]
}}}
`

// With STALL set, each task's last planned trial never ends, so its pod stays midway.
const agent = `[ "$STALL$EVALGATE_TRIAL" = stall-this-pod2 ] && sleep 1000
echo right >answer
`

const regression = `case $EVALGATE_TASK_ID/$EVALGATE_TRIAL in t3/* | t7/0) echo wrong >answer ;; esac`

// regressedSuite lays out an image's files: evalgate, a suite with a baseline,
// and an agent that has since got worse. It returns the gate's unsharded decision.
func regressedSuite(t *testing.T, root string) (d gate.Decision) {
	binary, dir := filepath.Join(root, "bin/evalgate"), filepath.Join(root, "suite")
	build := exec.Command("go", "build", "-o", binary, "evalgate/cmd/evalgate")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=")
	run(t, build)
	t.Setenv("STALL", "not-this-time")
	write(t, filepath.Join(dir, "evalgate.cue"), suite)
	write(t, filepath.Join(dir, "agent/main.sh"), agent)
	run(t, exec.Command(binary, "baseline", "update", "-C", dir))
	write(t, filepath.Join(dir, "agent/main.sh"), agent+regression)
	printed, _ := exec.Command(binary, "gate", "-C", dir, "--format=json").Output() // it exits 1
	must(t, json.Unmarshal(printed, &d))
	must(t, os.RemoveAll(filepath.Join(dir, ".evalgate")))
	return d
}

func TestIndexedJobResumesAndMerges(t *testing.T) {
	c, root := startCluster(t), t.TempDir()
	want := regressedSuite(t, root)
	n := newNode(c, root)
	c.ready()
	c.kubectl("create", "--filename=shards.yaml")

	before := interruptTwo(n, n.next(4))
	for _, p := range n.next(2) {
		n.launch(p, "--env=STALL=not-this-time")
		n.finish(p, 0)
		if was := before[p.index()]; was == "" || !strings.HasPrefix(n.journal(p.index()), was) || !strings.Contains(p.output.String(), "resuming run") {
			t.Errorf("pod %s did not go on from the trials of the one before:\n%s", p.Metadata.Name, &p.output)
		}
	}
	if reason := c.ending("evalgate-shards"); reason != "CompletionsReached" {
		t.Fatalf("the shards' Job ended with %q", reason)
	}

	c.kubectl("create", "--filename=merge.yaml")
	merge := n.next(1)[0]
	n.launch(merge, "--env=STALL=not-this-time")
	n.finish(merge, 1)
	if reason := c.ending("evalgate-merge"); reason != "PodFailurePolicy" {
		t.Errorf("the merge's Job ended with %q; want it to fail with no retry", reason)
	}
	var got gate.Decision
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(n.volume, "results/report.json"))), &got))
	if diff := cmp.Diff(want.Tasks, got.Tasks); diff != "" || got.Verdict != gate.Regression || len(got.Findings) != 1 || got.Findings[0].TaskID != "t3" {
		t.Errorf("the merge did not find what one machine does, a regression of t3 alone:\n%s%s", &merge.output, diff)
	}
	checkNoneTwice(t, n.journal("[0-3]"), want.TrialsRun)
	t.Logf("the pods' sandbox was %s", got.Report.Metadata.Sandbox)
}

// checkNoneTwice checks the shards' journals. They can hold more trials than one
// machine makes, since a shard that sees no regression goes on to the suite's test.
func checkNoneTwice(t *testing.T, journals string, least int) {
	made := map[string]bool{}
	for line := range strings.Lines(journals) {
		var r trial.Record
		must(t, json.Unmarshal([]byte(line), &r))
		name := fmt.Sprintf("trial %d of %s", r.Sample.Index, r.TaskID)
		if made[name] {
			t.Errorf("%s was run twice", name)
		}
		made[name] = true
	}
	if len(made) < least {
		t.Errorf("the pods finished %d trials; want at least %d", len(made), least)
	}
}

// interruptTwo runs the pods, but kills one midway and evicts another. It
// returns the journals that those two left, by index.
func interruptTwo(n *node, pods []*pod) map[string]string {
	stops := map[string]struct {
		signal string
		code   int
	}{"1": {"KILL", 137}, "2": {"TERM", 143}}
	for _, p := range pods {
		if _, ok := stops[p.index()]; ok {
			n.launch(p, "--env=STALL=stall-this-pod")
		} else {
			n.launch(p, "--env=STALL=not-this-time")
		}
	}
	journals := map[string]string{}
	for _, p := range pods {
		stop, ok := stops[p.index()]
		if ok {
			await(n.T, "a trial of "+p.Metadata.Name, func() bool { return n.journal(p.index()) != "" })
			run(n.T, n.podman("kill", "--signal="+stop.signal, p.Metadata.Name))
		}
		if n.finish(p, stop.code); ok {
			journals[p.index()] = n.journal(p.index())
		}
	}
	return journals
}
