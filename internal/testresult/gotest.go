package testresult

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// A goEvent is a line of `go test -json`; see `go doc test2json`.
type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
	Elapsed                       float64
}

// A goRun is what is known of one test or, with no name, of one package.
type goRun struct {
	Case
	output strings.Builder
	ended  bool // since it last started
}

var goStatuses = map[string]Status{"pass": Passed, "skip": Skipped, "fail": Failed}

// Go reads the output of `go test -json`, passing over lines that are not
// events. A test that ran several times has its worst result.
func Go(data []byte) ([]Case, error) {
	var order []*goRun
	runs, builds := map[[2]string]*goRun{}, map[string][]string{}
	for line := range bytes.Lines(data) {
		var e goEvent
		if json.Unmarshal(line, &e) != nil || e.Action == "" || strings.HasPrefix(e.Test, "Benchmark") && e.Action != "fail" {
			continue
		}
		if e.ImportPath != "" {
			builds[e.ImportPath] = append(builds[e.ImportPath], e.Output)
			continue
		}
		key := [2]string{e.Package, e.Test}
		if runs[key] == nil {
			runs[key] = &goRun{Case: Case{Class: e.Package, Name: e.Test, Status: Passed}}
			order = append(order, runs[key])
		}
		runs[key].add(e, strings.Join(builds[e.FailedBuild], ""))
	}
	if len(order) == 0 {
		return nil, errors.New("it holds no events of `go test -json`")
	}
	return skipHollow(goCases(order)), nil
}

func (r *goRun) add(e goEvent, buildOutput string) {
	r.output.WriteString(buildOutput + e.Output)
	if status, ends := goStatuses[e.Action]; ends {
		r.Status, r.Seconds, r.ended = min(r.Status, status), e.Elapsed, true
	} else if e.Action == "run" || e.Action == "start" {
		r.ended = false
	}
}

// goCases lists the tests, and each package whose failure no test explains.
func goCases(runs []*goRun) []Case {
	var cases []Case
	tested, explained := map[string]bool{}, map[string]bool{}
	for _, r := range runs {
		if !r.ended {
			r.Status = Failed
			r.output.WriteString("it did not finish\n")
		}
		if r.Status != Passed {
			r.Message = strings.TrimSpace(r.output.String())
		}
		if r.Name != "" {
			cases, tested[r.Class] = append(cases, r.Case), true
			explained[r.Class] = explained[r.Class] || r.Status == Failed
		}
	}
	for _, r := range runs {
		if r.Name != "" || explained[r.Class] {
			continue
		}
		// The testing package prints PASS even when it has nothing to run.
		if r.Status == Passed && !tested[r.Class] && !strings.Contains(r.output.String(), "PASS\n") {
			r.Status, r.Message = Failed, "it exited before running its tests"
		}
		if r.Status == Failed {
			r.Status = Errored
			cases = append(cases, r.Case)
		}
	}
	return cases
}
