package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/history"
	"evalgate/internal/runner"
	"evalgate/schema"
)

// path resolves a file's name from the command line, as git does under -C.
func (a *app) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.dir, name)
}

// findStored returns the result that name stands for: a file, a baseline
// version, a run's id or, for "", the latest run.
func (a *app) findStored(name string) (runner.Result, error) {
	for _, file := range []string{a.path(name), name} {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			return readResult(file)
		}
	}
	if filepath.Ext(name) == ".json" {
		return runner.Result{}, fmt.Errorf("%s does not exist", name)
	}
	if version, err := baseline.ParseVersion(name); err == nil {
		config, err := a.config()
		if err != nil {
			return runner.Result{}, err
		}
		report, err := config.Baselines().Read(version)
		return runner.Result{Report: report}, err
	}
	root, err := schema.FindRoot(a.dir)
	if err != nil {
		return runner.Result{}, err
	}
	run, err := history.Store{Root: root}.Find(name)
	if err != nil {
		return runner.Result{}, err
	}
	report, decision, err := run.Load()
	return runner.Result{Report: report, Decision: decision, Run: run}, err
}

// readResult reads what --format json printed: a report, or a decision around one.
func readResult(name string) (result runner.Result, err error) {
	data, err := schema.ReadText(name, schema.MaxReportBytes)
	if err != nil {
		return result, err
	}
	if result.Report, err = schema.ParseReport(name, data); err == nil {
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
		stored.Decision.Report, err = schema.ParseReport(name, stored.Report)
	}
	return runner.Result{Report: stored.Decision.Report, Decision: &stored.Decision}, err
}
