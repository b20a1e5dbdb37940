package outside

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evalgate/internal/importer"
	"evalgate/schema"
)

// Read returns the results of a call that exited with a status. Its error means that none can be trusted.
func (c *Call) Read(status, maxDetail int) (*schema.Report, error) {
	p, isPreset := presets[c.Preset]
	if isPreset && !slices.Contains(p.judged, status) || status >= cannotRun {
		return nil, fmt.Errorf("exited with status %d", status)
	}
	report, err := c.read(maxDetail)
	allPassed := func() bool {
		return !slices.ContainsFunc(report.Tasks, func(t schema.TaskResult) bool { return t.Passes == 0 })
	}
	switch {
	case err != nil && status != 0:
		return nil, fmt.Errorf("exited with status %d, and %w", status, err)
	case err != nil:
		return nil, err
	case status != 0 && allPassed():
		return nil, fmt.Errorf("exited with status %d, though no task failed", status)
	}
	return report, nil
}

// cannotRun is the first of the statuses by which a shell says that a command did not start, or was killed.
const cannotRun = 126

// clockSlack allows for file systems that keep times coarsely.
const clockSlack = 3 * time.Second

func (c *Call) read(maxDetail int) (*schema.Report, error) {
	paths, err := c.resultFiles()
	if err != nil {
		return nil, err
	}
	var asked []string
	for _, t := range c.Tasks {
		asked = append(asked, t.ID)
	}
	report, _, err := importer.Import(paths, importer.Options{
		Format: c.format(), System: c.System, Prompt: c.Prompt, Scorer: c.Scorer,
		PassScore: c.PassScore, MaxScore: c.MaxScore, MaxDetail: maxDetail, Asked: asked,
	})
	if err != nil {
		why := strings.ReplaceAll(err.Error(), c.results(), "$EVALGATE_RESULTS")
		return nil, fmt.Errorf("wrote results that cannot be read: %s", asFields.Replace(why))
	}
	started, _ := time.Parse(time.RFC3339, report.Metadata.StartedAt)
	switch {
	case c.format() != "harbor" && started.Before(c.begun.Add(-clockSlack)): // Harbor's times have no zone
		return nil, errStale
	case report.Incomplete != "" && (len(paths) == 1 || c.format() == "inspect"): // other files may share out the tasks
		return nil, fmt.Errorf("did not finish: %s", report.Incomplete)
	}
	return report, nil
}

// asFields turns the flags that the importer advises into the harness's fields.
var asFields = strings.NewReplacer(
	"--pass-score", "harness.pass_score", "--max-score", "harness.max_score",
	"--system", "harness.system", "--prompt", "harness.prompt", "--scorer", "harness.scorer",
)

var errStale = errors.New("left the results of an earlier run in $EVALGATE_RESULTS")

// resultFiles returns the file that the harness wrote or, if it made a folder, what that holds.
func (c *Call) resultFiles() ([]string, error) {
	paths := []string{c.results()}
	if info, err := os.Stat(c.results()); err == nil && info.IsDir() && c.format() != "harbor" {
		entries, _ := os.ReadDir(c.results()) // one that cannot be listed has none
		paths = nil
		for _, entry := range entries {
			paths = append(paths, filepath.Join(c.results(), entry.Name()))
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errNoResults
		}
		if err == nil && info.ModTime().Before(c.begun.Add(-clockSlack)) {
			return nil, errStale
		}
	}
	if paths == nil {
		return nil, errNoResults
	}
	return paths, nil
}

var errNoResults = errors.New("wrote nothing to $EVALGATE_RESULTS")
