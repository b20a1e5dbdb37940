package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/git"
	"evalgate/internal/load"
	"evalgate/internal/render"
	"evalgate/internal/reportfile"
	"evalgate/internal/runner"
	"evalgate/internal/store"
	"evalgate/internal/text"
	"evalgate/internal/textfile"
	"evalgate/schema"
)

var errNoTrials = errors.New("that run ended before any trial")

// checkFile is the one rule for a file that is named on the command line: a
// relative path starts at the working directory, whatever -C says.
func (a *app) checkFile(name string) error {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	meant := filepath.Join(a.dir, name)
	if _, err := os.Stat(meant); err == nil && !filepath.IsAbs(name) {
		return fmt.Errorf("%s does not exist; -C does not apply to a file's name, so write %s", name, text.ShellWord(meant))
	}
	return fmt.Errorf("%s does not exist", name)
}

// findStored returns the result that name stands for: a file, a baseline
// version, a run's id or, for "", the latest run.
func (a *app) findStored(name string) (runner.Result, error) {
	return a.find(a.settings, name, nil)
}

// findReport is findStored for a result that must have a report. A version is
// looked for among the baselines that suit other, which may be nil.
func (a *app) findReport(suite *schema.Suite, name string, other *schema.Report) (runner.Result, error) {
	result, err := a.find(func() (*schema.Suite, error) { return suite, nil }, name, other)
	if err == nil && result.Report == nil {
		err = fmt.Errorf("%s ended before any trial, so it has no report", name)
	}
	return result, err
}

func (a *app) find(settings func() (*schema.Suite, error), name string, other *schema.Report) (runner.Result, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return readResult(name)
	}
	if err := a.checkFile(name); err != nil && filepath.Ext(name) == ".json" {
		return runner.Result{}, err
	}
	if version, err := baseline.ParseVersion(name); err == nil {
		suite, err := settings()
		if err != nil {
			return runner.Result{}, err
		}
		config, err := a.readerConfig(suite, other)
		if err != nil {
			return runner.Result{}, err
		}
		report, err := config.Baselines().Read(version)
		return runner.Result{Report: report}, err
	}
	root, err := load.FindRoot(a.dir)
	if err != nil {
		return runner.Result{}, err
	}
	run, err := store.Of(root).Find(name)
	if err != nil {
		return runner.Result{}, err
	}
	report, decision, err := run.Load()
	return runner.Result{Report: report, Decision: decision, Run: run}, err
}

// readResult reads what --format json printed: a report, or a decision around one.
func readResult(name string) (result runner.Result, err error) {
	data, err := textfile.Read(name, reportfile.MaxBytes)
	if err != nil {
		return result, err
	}
	if result.Report, err = reportfile.Parse(name, data); err == nil {
		return result, nil
	}
	var stored struct {
		gate.Decision
		Report json.RawMessage `json:"report"`
	}
	if json.Unmarshal(data, &stored) != nil || stored.Verdict == "" {
		return result, err
	}
	if err = nil; stored.Report != nil {
		stored.Decision.Report, err = reportfile.Parse(name, stored.Report)
	}
	return runner.Result{Report: stored.Decision.Report, Decision: &stored.Decision}, err
}

// views returns a function that gives a format its view of a result. Context
// is read once, and only for a format that uses it.
func (a *app) views(result runner.Result, old *schema.Report) func(format string) render.View {
	v := render.View{Report: result.Report, Decision: result.Decision, Baseline: old, Records: result.Records()}
	v.CutShort = result.CutShort
	if result.Run != nil {
		v.RunID = result.Run.ID
	}
	v.Others = result.Others()
	root, noSuite := load.FindRoot(a.dir)
	addFiles := sync.OnceFunc(func() { v.Files = a.taskFiles(root, v) })
	addBaselines := sync.OnceFunc(func() {
		if err := readBaselines(root, &v); err != nil {
			a.progress().Noticef("the report leaves out the baselines: %v", err)
		}
	})
	return func(format string) render.View {
		if noSuite == nil && render.UsesFiles(format) {
			addFiles()
		}
		if noSuite == nil && render.UsesBaselines(format) && v.Report != nil {
			addBaselines()
		}
		return v
	}
}

// readBaselines fills in the view's trend and, unless it has one, its baseline.
func readBaselines(root string, v *render.View) (err error) {
	store := baseline.Store{Root: root, Candidate: v.Report.Metadata.Candidate.Name}
	if v.Trend, err = store.List(); err != nil || v.Baseline != nil || v.Decision == nil {
		return err
	}
	if !slices.ContainsFunc(v.Trend, func(e baseline.Entry) bool { return e.Version == v.Decision.BaselineVersion }) {
		return nil
	}
	version, err := baseline.ParseVersion(v.Decision.BaselineVersion)
	if err != nil {
		return err
	}
	recorded, err := store.Read(version)
	if err == nil && decidedAgainst(v.Decision, recorded) {
		v.Baseline = recorded
	}
	return err
}

// decidedAgainst reports whether recorded has the trials that d counted. The
// work tree's file may have been edited since, or differ from that of --base.
func decidedAgainst(d *gate.Decision, recorded *schema.Report) bool {
	return !slices.ContainsFunc(d.Tasks, func(v gate.TaskVerdict) bool {
		t := recorded.Task(v.TaskID)
		if t == nil {
			return false
		}
		unused := len(t.Samples) - v.Baseline.Trials // the gate may set the first ones aside
		return unused < 0 || unused > len(t.Samples) || gate.Count(t.Samples[unused:]) != v.Baseline
	})
}

// taskFiles returns where the view's tasks are declared, relative to the top of
// the repository or, outside one, to the suite's folder. Loading a large suite
// takes seconds, so that is left for tasks with no folder of their own.
func (a *app) taskFiles(root string, v render.View) map[string]schema.Pos {
	files, ids := map[string]schema.Pos{}, v.TaskIDs()
	for _, id := range ids {
		for _, name := range []string{"task.cue", "task.json"} {
			file := filepath.Join(schema.TasksDir, id, name)
			if _, err := os.Stat(filepath.Join(root, file)); err == nil && filepath.Base(filepath.Dir(file)) == id {
				files[id] = schema.Pos{File: file, Line: 1, Column: 1}
				break
			}
		}
	}
	if len(files) < len(ids) {
		if suite, err := a.loadSuite(); err == nil { // a stored run can outlive its suite
			for _, t := range suite.Tasks {
				files[t.ID] = t.Pos
			}
		}
	}
	folder := "."
	if top, err := (git.Repo{Dir: root}).Top(context.Background()); err == nil {
		folder, _ = filepath.Rel(top, root) // both are absolute
	}
	for id, pos := range files {
		pos.File = filepath.Join(folder, pos.File)
		files[id] = pos
	}
	return files
}
