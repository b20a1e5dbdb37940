package outside

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

func init() {
	// With no pass rate to meet, 100 means that a provider refused, and the run may have stopped there.
	presets["promptfoo"] = preset{
		program: "promptfoo", format: "promptfoo", launch: launchPromptfoo, judged: []int{0, 100},
	}
}

// promptfooHook picks the tests, since promptfoo's own filters cannot name each one.
//
//go:embed promptfoo.cjs
var promptfooHook []byte

func launchPromptfoo(c *Call) (Launch, error) {
	var ids map[string]string // by digest; null asks for all
	if c.Tasks != nil {
		ids = map[string]string{}
	}
	for _, task := range c.Tasks {
		ids[task.Digest] = task.ID
	}
	hook := filepath.Join(c.Dir, "evalgate-hook.cjs")
	err := errors.Join(os.WriteFile(hook, promptfooHook, 0o600), writeJSON(filepath.Join(c.Dir, "wanted.json"), ids))
	return Launch{
		Argv: slices.Concat([]string{"eval"}, c.Args, []string{
			"--extension", "file://" + hook + ":beforeAll", "--output", c.results(),
			"--repeat", "1", "--no-cache", "--no-share", "--no-table", "--no-progress-bar",
		}),
		Env: []string{
			"PROMPTFOO_CONFIG_DIR=" + filepath.Join(c.Dir, "promptfoo"), // its history and logs
			"PROMPTFOO_CACHE_ENABLED=false",
			"PROMPTFOO_DISABLE_SHARING=true",
			"PROMPTFOO_DISABLE_TELEMETRY=true",
			"PROMPTFOO_DISABLE_UPDATE=true",
			"PROMPTFOO_PASS_RATE_THRESHOLD=0",
			"PROMPTFOO_FAILED_TEST_EXIT_CODE=100",
			"PROMPTFOO_STRIP_METADATA=false", // the hook writes there
			"PROMPTFOO_STRIP_TEST_VARS=false",
		},
	}, err
}
