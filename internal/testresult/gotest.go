package testresult

import (
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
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
	output excerpt
	ended  bool // since it last started
	spoke  bool // it printed something of its own
	whole  bool // the testing package printed its closing PASS
}

// goFrame matches the lines that the testing package prints around a test.
var goFrame = regexp.MustCompile(`^\s*(===|---) [A-Z]+`)

var goStatuses = map[string]Status{"pass": Passed, "skip": Skipped, "fail": Failed}

// Go reads the output of `go test -json`, passing over lines that are not
// events. A test that ran several times has its worst result.
func Go(r io.Reader) ([]Case, error) {
	var order []*goRun
	runs, builds := map[[2]string]*goRun{}, map[string]string{}
	in := newLines(r)
	for in.next(len(order)) {
		var e goEvent
		err := json.Unmarshal([]byte(in.text), &e)
		if err != nil || e.Action == "" || strings.HasPrefix(e.Test, "Benchmark") && e.Action != "fail" {
			continue
		}
		if e.ImportPath != "" {
			builds[e.ImportPath] = clip(builds[e.ImportPath] + e.Output)
			continue
		}
		key := [2]string{e.Package, e.Test}
		if runs[key] == nil {
			runs[key] = &goRun{Case: Case{Class: e.Package, Name: e.Test, Status: Passed}}
			order = append(order, runs[key])
		}
		runs[key].add(e, builds[e.FailedBuild])
	}
	if in.err != nil {
		return nil, in.err
	}
	if len(order) == 0 {
		return nil, errors.New("it holds no events of `go test -json`")
	}
	return skipHollow(goCases(order)), nil
}

func (r *goRun) add(e goEvent, buildOutput string) {
	r.output.add(buildOutput + e.Output)
	r.spoke = r.spoke || e.Output != "" && !goFrame.MatchString(e.Output)
	r.whole = r.whole || strings.HasSuffix(e.Output, "PASS\n")
	if status, ends := goStatuses[e.Action]; ends {
		r.Status, r.Seconds, r.ended = min(r.Status, status), e.Elapsed, true
		if r.Status == Passed && r.Name != "" {
			r.output = excerpt{}
		}
	} else if e.Action == "run" || e.Action == "start" {
		r.ended = false
	}
}

// goCases lists the tests, and each package whose failure no test explains.
func goCases(runs []*goRun) []Case {
	var cases []Case
	tested, explained := map[string]bool{}, map[string]bool{}
	failing := map[[2]string]bool{} // the parents of tests that failed
	for _, r := range runs {
		if r.Status == Failed {
			failing[[2]string{r.Class, path.Dir(r.Name)}] = true
		}
	}
	for _, r := range runs {
		r.Inherited = r.ended && !r.spoke && failing[[2]string{r.Class, r.Name}]
		if !r.ended {
			r.Status = Failed
			r.output.add("it did not finish\n")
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
		if r.Status == Passed && !tested[r.Class] && !r.whole {
			r.Status, r.Message = Failed, "it exited before running its tests"
		}
		if r.Status == Failed {
			r.Status = Errored
			cases = append(cases, r.Case)
		}
	}
	return cases
}
