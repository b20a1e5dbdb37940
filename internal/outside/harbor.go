package outside

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"evalgate/internal/fileset"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

func init() {
	presets["harbor"] = preset{program: "harbor", format: "harbor", launch: launchHarbor, judged: []int{0}}
}

// A harborEntry is an agent, a data set or a task of a job. Its fields go back to Harbor as they came.
type harborEntry map[string]any

// localPath returns the folder of a data set or a task, or "" if it is fetched.
func (e harborEntry) localPath() string {
	if e["repo"] != nil || e["git_url"] != nil {
		return ""
	}
	folder, _ := e["path"].(string)
	return folder
}

// A harborJob holds the lists of a job's configuration that a call replaces.
type harborJob struct {
	Agents   []harborEntry `json:"agents"`
	Datasets []harborEntry `json:"datasets"`
	Tasks    []harborEntry `json:"tasks"`
}

func launchHarbor(c *Call) (Launch, error) {
	job, err := readHarborJob(c.Args, c.Root)
	if err != nil {
		return Launch{}, err
	}
	args := c.Args
	if c.Model != "" { // Harbor heeds the flag only beside --agent
		_, args = cutFlag(args, false, "-m", "--model")
		args = append(args, "--model", c.Model)
		for _, agent := range job.Agents {
			agent["model_name"] = c.Model
		}
	}
	if c.Tasks != nil {
		args = c.narrowHarbor(args, &job)
	}
	// A later configuration adds to these lists, unless it empties them.
	none := []harborEntry{}
	emptied, refilled := filepath.Join(c.Dir, "emptied.json"), filepath.Join(c.Dir, "refilled.json")
	if job.Datasets != nil || job.Tasks != nil || job.Agents != nil {
		job.Datasets, job.Tasks = append(none, job.Datasets...), append(none, job.Tasks...)
		if job.Agents == nil {
			job.Agents = []harborEntry{{}}
		}
		err = cmp.Or(writeJSON(emptied, harborJob{none, none, none}), writeJSON(refilled, job))
		args = slices.Concat(args, []string{"--config", emptied, "--config", refilled})
	}
	return Launch{
		Argv: slices.Concat([]string{"run"}, args, []string{
			"--jobs-dir", c.Dir, "--job-name", filepath.Base(c.results()),
			"--n-attempts", "1", "--max-retries", "0", "--quiet",
		}),
		Env: []string{"HARBOR_TELEMETRY=0"},
	}, err
}

// narrowHarbor leaves only the call's tasks in the job, or in the arguments if those name the data set.
func (c *Call) narrowHarbor(args []string, job *harborJob) []string {
	folders, _ := cutFlag(args, false, "-p", "--path")
	fetched, _ := cutFlag(args, false, "-d", "--dataset", "--repo")
	if folders != nil || fetched != nil {
		folder := ""
		if fetched == nil {
			folder = folders[len(folders)-1]
		}
		_, args = cutFlag(args, false, "-i", "--include-task-name")
		for _, name := range c.harborNames(folder) {
			args = append(args, "--include-task-name="+name)
		}
		return args
	}
	alone := len(job.Datasets) == 1 && len(job.Tasks) == 0
	job.Tasks = slices.DeleteFunc(job.Tasks, func(task harborEntry) bool {
		return task.localPath() != "" && !c.wanted[harborTaskName(from(c.Root, task.localPath()))]
	})
	job.Datasets = slices.DeleteFunc(job.Datasets, func(set harborEntry) bool {
		if set.localPath() == "" && !alone { // it may hold none of them, which Harbor takes for an error
			return false
		}
		names := c.harborNames(set.localPath())
		set["task_names"] = names
		return names == nil
	})
	return args
}

// harborNames returns patterns for the call's tasks in a data set's folder, which is "" if it is fetched.
// Harbor picks tasks by the name of their folder, and reports them by the name in task.toml.
func (c *Call) harborNames(folder string) (names []string) {
	if folder == "" {
		for _, task := range c.Tasks {
			names = append(names, asLiteral.Replace(task.ID), asLiteral.Replace(path.Base(task.ID)))
		}
		return slices.Compact(names)
	}
	entries, _ := os.ReadDir(from(c.Root, folder)) // Harbor says so if it is missing
	for _, entry := range entries {
		if c.wanted[harborTaskName(filepath.Join(from(c.Root, folder), entry.Name()))] {
			names = append(names, asLiteral.Replace(entry.Name()))
		}
	}
	return names
}

func harborTaskName(dir string) string {
	var config struct{ Task struct{ Name string } }
	text, _ := os.ReadFile(filepath.Join(dir, "task.toml"))
	_ = toml.Unmarshal(text, &config) // Harbor runs no task that it cannot read
	return cmp.Or(config.Task.Name, filepath.Base(dir))
}

// readHarborJob merges the configurations in args, as Harbor does.
func readHarborJob(args []string, root string) (job harborJob, err error) {
	merge := func(old, more []harborEntry) []harborEntry {
		if more != nil && len(more) == 0 {
			return nil
		}
		return slices.DeleteFunc(append(old, more...), func(e harborEntry) bool { return e == nil })
	}
	configs, _ := cutFlag(args, false, "-c", "--config")
	for _, name := range configs {
		var more harborJob
		text, err := os.ReadFile(from(root, name))
		if err == nil {
			err = yaml.Unmarshal(text, &more)
		}
		if err != nil {
			return job, fmt.Errorf("harness.args: %s must be a job's configuration in the suite's folder: %w", name, err)
		}
		job = harborJob{
			merge(job.Agents, more.Agents), merge(job.Datasets, more.Datasets), merge(job.Tasks, more.Tasks),
		}
	}
	return job, nil
}

func readHarborConfig(args []string, root string) Config {
	config := Config{agentKeys: []string{"agents"}}
	files, _ := cutFlag(args, false, "-c", "--config")
	for _, name := range files {
		config.Files = append(config.Files, fileset.Relative(root, from(root, name)))
	}
	folders, _ := cutFlag(args, false, "-p", "--path")
	job, _ := readHarborJob(args, root) // a call reports it
	for _, entry := range slices.Concat(job.Datasets, job.Tasks) {
		folders = append(folders, entry.localPath())
	}
	for _, folder := range folders {
		if _, err := os.Stat(from(root, folder)); err == nil && folder != "" {
			config.Judging = append(config.Judging, fileset.Relative(root, from(root, folder)))
		}
	}
	return config
}
