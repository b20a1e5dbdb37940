package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// A rival is another tool that does the standard work, or as much of it as it can.
type rival struct {
	name, program string // program is "" if there is none to compare with
	run           func(n int) usage
	targeted      bool // whether the targets are set against it
}

// againstRivals prints how many times longer each rival takes on n tasks than ours did.
func (b *bench) againstRivals(ourCommand string, n, repeats int, ours usage, target float64) {
	for _, r := range []rival{
		{"promptfoo", b.promptfoo, b.runPromptfoo, true},
		{"Inspect", b.inspect, b.runInspect, false},
	} {
		label := fmt.Sprintf("%s, %s tasks", r.name, count(n))
		against := fmt.Sprintf("%s, against `%s`", label, ourCommand)
		if r.program == "" {
			b.row(against, "needs `-"+strings.ToLower(r.name)+"`", "", "", "")
			continue
		}
		theirs := repeat(repeats, func() usage { return r.run(n) })
		b.took(label, theirs)
		if r.targeted {
			b.atLeast(against, theirs, ours, target)
		} else {
			b.compared(against, theirs, ours)
		}
	}
}

// offline is a command in a network namespace of its own, which has only loopback.
func (b *bench) offline(dir string, argv ...string) *exec.Cmd {
	cmd := command(dir, "unshare", append([]string{"--map-root-user", "--net"}, argv...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=" + b.dir, "NO_COLOR=1"}
	return cmd
}

// promptfoo has no workspaces, so its share is lighter: the same sh -c prints
// the file, and an assertion compares what was printed.
const promptfooConfig = `prompts: ["{{task}}"]
providers:
  - "exec:sh -c 'cat tasks/$0/buggy/a.txt'"
tests:
`

func (b *bench) runPromptfoo(n int) usage {
	dir := b.folders(n)
	tests := lines(n, func(i int) string {
		return fmt.Sprintf("  - {vars: {task: %s}, assert: [{type: equals, value: %q}]}\n", taskID(i), strings.TrimSpace(answer(i)))
	})
	b.write(promptfooConfig+strings.Join(tests, ""), dir, "promptfooconfig.yaml")
	cmd := b.offline(dir, b.promptfoo, "eval",
		"--repeat", strconv.Itoa(trials), "--max-concurrency", "2", "--no-cache", "--no-progress-bar", "--no-table")
	cmd.Env = append(cmd.Env,
		"PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_DISABLE_SHARING=1", "PROMPTFOO_CACHE_ENABLED=false",
	)
	u := b.time(cmd)
	b.expect(count(n*trials) + " passed")
	return u
}

// Inspect's local sandbox gives each trial a folder with the starting files, and confines nothing.
const inspectTask = `from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def copy():
    async def solve(state, generate):
        await sandbox().exec(["sh", "-c", "cp a.txt answer.txt"])
        return state
    return solve

@scorer(metrics=[accuracy()])
def file_equals():
    async def score(state, target):
        return Score(value=CORRECT if await sandbox().read_file("answer.txt") == target.text else INCORRECT)
    return score

@task
def speed():
    samples = [
        Sample("Copy a.txt to answer.txt.", id=folder.name, target=(folder / "expected/answer.txt").read_text(),
               files={file.name: str(file) for file in (folder / "buggy").iterdir()})
        for folder in sorted(Path("tasks").resolve().iterdir())
    ]
    return Task(samples, solver=copy(), scorer=file_equals(), sandbox="local")
`

func (b *bench) runInspect(n int) usage {
	dir := b.folders(n)
	b.write(inspectTask, dir, "speed.py")
	logs, err := os.MkdirTemp(b.dir, "inspect-")
	b.check(err)
	u := b.time(b.offline(dir, b.inspect, "eval", "speed.py", "--model=none", "--display=none",
		"--epochs", strconv.Itoa(trials), "--max-samples=2", "--log-dir", logs))
	written, err := filepath.Glob(filepath.Join(logs, "*.eval"))
	b.check(err)
	b.time(b.offline(dir, append([]string{b.inspect, "log", "dump", "--header-only"}, written...)...))
	results := printed[struct {
		Results struct {
			Completed int `json:"completed_samples"`
			Scores    []struct {
				Metrics struct{ Accuracy struct{ Value float64 } }
			}
		}
	}](b).Results
	allPassed := len(results.Scores) == 1 && results.Scores[0].Metrics.Accuracy.Value == 1
	b.require(results.Completed == n*trials && allPassed, "%d trials of Inspect that passed", n*trials)
	return u
}
