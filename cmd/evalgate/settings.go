package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/load"
	"evalgate/internal/runner"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// settings returns the suite for a command that only reads reports. It may
// have no tasks; outside a suite it is the defaults, rooted in -C's folder.
func (a *app) settings() (*schema.Suite, error) {
	if _, err := os.Stat(a.dir); err != nil {
		return nil, err
	}
	root, err := load.FindRoot(a.dir)
	if err != nil {
		root, err = filepath.Abs(a.dir)
		return &schema.Suite{Root: root, Gate: load.DefaultGate()}, err
	}
	return (&load.Loader{Root: root, Check: verify.Check}).LoadSettings()
}

// readerConfig picks the candidate whose baselines are to be read: that of
// --candidate, the suite's, the report's (which may be nil), or the only one that has any.
func (a *app) readerConfig(suite *schema.Suite, report *schema.Report) (runner.Config, error) {
	declared, err := suite.Candidate(a.candidate)
	if err == nil {
		return runner.Config{Suite: suite, Candidate: declared}, nil
	}
	var recorded []string
	entries, _ := os.ReadDir(suite.Path(schema.BaselinesDir)) // there may be none yet
	for _, e := range entries {
		if !e.Type().IsRegular() {
			recorded = append(recorded, e.Name())
		}
	}
	name := a.candidate
	if name == "" && report != nil && slices.Contains(recorded, report.Metadata.Candidate.Name) {
		name = report.Metadata.Candidate.Name
	}
	switch {
	case slices.Contains(recorded, name):
	case len(suite.Candidates) > 0:
		return runner.Config{}, err
	case name == "" && len(recorded) > 1:
		return runner.Config{}, fmt.Errorf("%s holds several candidates (%s); pass --candidate", schema.BaselinesDir, strings.Join(recorded, ", "))
	default:
		name = cmp.Or(name, cmp.Or(recorded...), "imported")
	}
	return namedConfig(suite, name)
}

// adopterConfig picks the candidate whose baseline a report becomes: that of
// --candidate, the suite's or the report's.
func (a *app) adopterConfig(suite *schema.Suite, report *schema.Report) (runner.Config, error) {
	own := report.Metadata.Candidate.Name
	usual, err := suite.Candidate("")
	switch {
	case a.candidate != "" || err != nil:
		return namedConfig(suite, cmp.Or(a.candidate, own))
	case own != usual.Name && suite.Candidates[own] != nil:
		return runner.Config{}, fmt.Errorf("the report is of candidate %q, not of the default, %q; say whose baseline it is with --candidate", own, usual.Name)
	}
	return namedConfig(suite, usual.Name)
}

func namedConfig(suite *schema.Suite, name string) (runner.Config, error) {
	return runner.Config{Suite: suite, Candidate: &schema.Candidate{Name: name}}, load.CheckCandidateName(name)
}
