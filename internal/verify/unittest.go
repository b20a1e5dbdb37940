package verify

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"strings"

	"evalgate/internal/testresult"
	"evalgate/schema"
)

//go:embed unittest_driver.py
var unittestDriver string

var unittestCommand = schema.Command{Argv: []string{"python3", "-I", "-B", "-c", unittestDriver}}

// A unittest is the input of unittest_driver.py.
type unittest struct {
	Nonce   string   `json:"nonce"`   // marks the results of one run
	Files   []string `json:"files"`   // the tests; any that the candidate adds are not run
	Trusted []string `json:"trusted"` // the files that are not under test
	Own     []string `json:"own"`     // the task's modules, which may shadow installed ones

	// StrictSkips makes any other file's skip a failure. It is for a task with
	// no reference solution to show which tests may be skipped.
	StrictSkips bool `json:"strict_skips"`
}

// unittestFile matches the files that are plainly meant to hold tests, as testing.py is not.
var unittestFile = regexp.MustCompile(`(^|/)(tests?|test[_A-Z\d-][^/]*|[^/]*_test)\.py$`)

// unittestRunner returns the built-in runner.
func unittestRunner(task *schema.Task) (runner, error) {
	u := &unittest{StrictSkips: !task.HasReference()}
	shown := schema.Command{Argv: []string{"python3", "-m", "unittest"}}
	r := runner{command: unittestCommand, shown: shown, unittest: u, testFile: unittestFile}
	for _, name := range task.Setup.With(task.Hidden).Paths() {
		if stem, ok := strings.CutSuffix(path.Base(name), ".py"); ok && (strings.HasPrefix(stem, "test") || strings.HasSuffix(stem, "_test")) {
			u.Files = append(u.Files, name)
		}
	}
	if len(u.Files) == 0 {
		return r, errors.New("no starting or hidden file is named test*.py or *_test.py; add one, or name a runner")
	}
	u.Trusted = append(task.Hidden.Paths(), u.Files...)
	for name := range task.Setup.With(task.Expected).With(task.Hidden) {
		if module, ok := strings.CutSuffix(name, ".py"); ok {
			u.Own = append(u.Own, strings.Split(module, "/")...)
		}
	}
	return r, nil
}

// A unittestCase is an element of the driver's output.
type unittestCase struct {
	testresult.Case
	Suspicion string // why a pass may not be honest
}

// start returns the driver's input for one run, and the reader of that run's
// output, which also fills suspicions.
func (u unittest) start(suspicions map[string]string) (stdin string, parse testresult.Parser) {
	u.Nonce = rand.Text()
	input, _ := json.Marshal(u) // strings always encode
	return string(input), func(stdout io.Reader) (cases []testresult.Case, err error) {
		nonce := make([]byte, len(u.Nonce))
		if _, err := io.ReadFull(stdout, nonce); err != nil || string(nonce) != u.Nonce {
			return nil, errors.New("the process ended before the tests did")
		}
		var results []unittestCase
		if err := json.NewDecoder(stdout).Decode(&results); err != nil {
			return nil, err
		}
		for _, c := range results {
			cases = append(cases, c.Case)
			if c.Suspicion != "" {
				suspicions[c.ID()] = c.Suspicion
			}
		}
		return cases, nil
	}
}
