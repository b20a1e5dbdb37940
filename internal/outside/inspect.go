package outside

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func init() {
	presets["inspect"] = preset{program: "inspect", format: "inspect", launch: launchInspect, judged: []int{0}}
}

func launchInspect(c *Call) (Launch, error) {
	args := c.Args
	env := []string{c.pythonPath(c.Root), "INSPECT_CACHE_DIR=" + filepath.Join(c.Dir, "cache")}
	if c.Tasks != nil {
		selection, err := c.selectSamples()
		if err != nil {
			return Launch{}, err
		}
		// These chose the tasks of the first call, and Inspect refuses them beside a list.
		_, args = cutFlag(args, false, "--limit", "--sample-id", "--sample-shuffle")
		args = append(args, selection)
		env = append(env, "INSPECT_EVAL_LIMIT=", "INSPECT_EVAL_SAMPLE_ID=", "INSPECT_EVAL_SAMPLE_SHUFFLE=")
	}
	argv := slices.Concat([]string{"eval"}, args, []string{
		"--epochs=1", "--epochs-reducer=mean", "--retry-on-error=0", "--no-fail-on-error",
		"--display=plain", "--no-log-realtime", "--log-dir=" + c.results(),
	})
	if c.Model != "" {
		argv = append(argv, "--model="+c.Model)
	}
	return Launch{argv, env}, nil
}

// An inspectConfig is a file for --run-config.
type inspectConfig struct {
	Task string `json:"task"` // unless args name any
	Eval struct {
		Samples []string `json:"sample_id"`
	} `json:"eval_config"`
}

// selectSamples returns the argument that names the call's tasks.
func (c *Call) selectSamples() (string, error) {
	var config inspectConfig
	config.Task = "."
	names := c.inspectTaskNames()
	for _, t := range c.Tasks {
		task, sample := splitSampleID(t.ID, names)
		config.Eval.Samples = append(config.Eval.Samples, task+":"+asLiteral.Replace(sample))
	}
	// A file holds any ids, and any number of them, but these flags rule one out.
	if configs, _ := cutFlag(c.Args, false, "--run-config", "--task-config", "--solver-config"); configs != nil {
		for i, selector := range config.Eval.Samples {
			config.Eval.Samples[i] = strings.ReplaceAll(selector, ",", "?")
		}
		return "--sample-id=" + strings.Join(config.Eval.Samples, ","), nil
	}
	file := filepath.Join(c.Dir, "samples.json")
	return "--run-config=" + file, writeJSON(file, config)
}

// splitSampleID parts TASK/SAMPLE, either of which may hold slashes, as in inspect_evals/humaneval/HumanEval/0.
func splitSampleID(id string, names map[string]bool) (task, sample string) {
	for i := range len(id) {
		if id[i] == '/' && (names[id[:i]] || names[path.Base(id[:i])]) {
			return id[:i], id[i+1:]
		}
	}
	task, sample, _ = strings.Cut(id, "/")
	return task, sample
}

var inspectTaskName = regexp.MustCompile(`(?ms)^@task\b.*?^def (\w+)|\bname\s*=\s*["']([^"'\n]+)["']`)

// inspectTaskNames returns what may name a task in the harness's args and files.
func (c *Call) inspectTaskNames() map[string]bool {
	names := map[string]bool{}
	for _, arg := range c.Args {
		if strings.Contains(arg, "/") {
			names[arg] = true
		}
	}
	for file := range c.Sums {
		for _, match := range inspectTaskName.FindAllStringSubmatch(pythonSource(c.Root, file), -1) {
			names[match[1]+match[2]] = true
		}
	}
	return names
}
