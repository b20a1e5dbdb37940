// Package outside knows how to call another evaluation harness, and how to read
// what it wrote. It leaves running the command, and redacting, to its callers.
package outside

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evalgate/internal/shell"
	"evalgate/schema"
)

// A Call asks a harness for one trial of each of some tasks.
type Call struct {
	*schema.Harness
	Root  string         // where it runs
	Dir   string         // an empty folder for this call alone
	Tasks []*schema.Task // nil for all that it has
	Model string         // the candidate's, or ""
	Vars  []string       // the candidate's, as NAME=value

	begun  time.Time
	wanted map[string]bool // the ids of Tasks
}

// A Launch is a command and the variables to add to the user's own.
type Launch struct{ Argv, Env []string }

// A preset is how one tool is driven.
type preset struct {
	program string
	format  string
	// launch returns the tool's arguments, the harness's own among them. It may write files in the call's Dir.
	launch func(*Call) (Launch, error)
	// judged lists the statuses with which the tool exits once it has judged the tasks, well or badly.
	judged []int
}

// presets has an entry from the file of each tool.
var presets = map[string]preset{}

// extensions are those by which tools pick a format. Inspect and Harbor write folders.
var extensions = map[string]string{"csv": ".csv", "jsonl": ".jsonl", "junit": ".xml", "promptfoo": ".json"}

func (c *Call) format() string {
	if c.Preset != "" {
		return presets[c.Preset].format
	}
	return c.Format
}

func (c *Call) tasksFile() string { return filepath.Join(c.Dir, "tasks.txt") }

func (c *Call) results() string { return filepath.Join(c.Dir, "results"+extensions[c.format()]) }

// Prepare writes what the harness is to read, and returns how to start it.
func (c *Call) Prepare() (Launch, error) {
	var ids strings.Builder
	c.wanted = map[string]bool{}
	for _, task := range c.Tasks {
		c.wanted[task.ID] = true
		ids.WriteString(task.ID + "\n")
	}
	if err := os.WriteFile(c.tasksFile(), []byte(ids.String()), 0o600); err != nil {
		return Launch{}, err
	}
	c.begun = time.Now()
	launch, err := c.launch()
	launch.Env = append(launch.Env, "EVALGATE_TASKS_FILE="+c.tasksFile(), "EVALGATE_RESULTS="+c.results())
	return launch, err
}

func (c *Call) launch() (Launch, error) {
	if c.Preset == "" {
		return Launch{Argv: c.command(c.Args)}, nil
	}
	launch, err := presets[c.Preset].launch(c)
	if err != nil {
		return launch, err
	}
	if c.Run.String() != "" {
		launch.Argv = c.command(launch.Argv)
		return launch, nil
	}
	program, err := findProgram(c.Harness, c.Root)
	launch.Argv = append([]string{program}, launch.Argv...)
	return launch, err
}

// command returns the harness's own command, with args at its end.
func (c *Call) command(args []string) []string {
	run := c.Run
	if run.Argv != nil || args == nil {
		return append(shell.Argv(run, c.Root), args...)
	}
	if !strings.Contains(run.Shell, "$@") {
		run.Shell = strings.TrimSpace(run.Shell) + ` "$@"`
	}
	return slices.Concat(shell.Argv(run, c.Root), []string{"sh"}, args)
}

// Ready returns an error if the tool that a suite's harness needs is not installed.
func Ready(suite *schema.Suite) error {
	if suite.Harness.Run.String() != "" {
		return nil
	}
	_, err := findProgram(suite.Harness, suite.Root)
	return err
}

func findProgram(h *schema.Harness, root string) (string, error) {
	name := presets[h.Preset].program
	for _, folder := range shell.ProgramFolders {
		if path, err := exec.LookPath(filepath.Join(root, folder, name)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH, nor in .venv or node_modules; "+
			"install it, or give harness a run that starts it", name)
	}
	return path, nil
}
