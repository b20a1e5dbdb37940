package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// promptfoo has no workspaces, so its share is lighter: the same sh -c prints
// the file, and an assertion compares what was printed.
const promptfooConfig = `prompts: ["{{task}}"]
providers:
  - "exec:sh -c 'cat tasks/$0/buggy/a.txt'"
tests:
`

// againstPromptfoo prints how many times longer promptfoo takes on n tasks than ours did.
func (b *bench) againstPromptfoo(ourCommand string, n, repeats int, ours usage, target float64) {
	label := fmt.Sprintf("promptfoo, %s tasks", count(n))
	against := fmt.Sprintf("%s, against `%s`", label, ourCommand)
	if b.promptfoo == "" {
		b.row(against, "needs `-promptfoo`", "", fmt.Sprintf("at least %v×", target), "")
		return
	}
	dir := b.folders(n)
	tests := lines(n, func(i int) string {
		return fmt.Sprintf("  - {vars: {task: %s}, assert: [{type: equals, value: %q}]}\n", taskID(i), strings.TrimSpace(answer(i)))
	})
	b.write(promptfooConfig+strings.Join(tests, ""), dir, "promptfooconfig.yaml")
	theirs := repeat(repeats, func() usage { return b.runPromptfoo(dir, n) })
	b.took(label, theirs)
	b.atLeast(against, theirs, ours, target)
}

// runPromptfoo starts it in a network namespace of its own, which has only loopback.
func (b *bench) runPromptfoo(dir string, n int) usage {
	cmd := command(dir, "unshare", "--map-root-user", "--net", b.promptfoo, "eval",
		"--repeat", strconv.Itoa(trials), "--max-concurrency", "2", "--no-cache", "--no-progress-bar", "--no-table")
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=" + b.dir, "NO_COLOR=1",
		"PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_DISABLE_SHARING=1", "PROMPTFOO_CACHE_ENABLED=false",
	}
	u := b.time(cmd)
	b.expect(count(n*trials) + " passed")
	return u
}
