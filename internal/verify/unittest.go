package verify

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"path"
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
	Trusted []string `json:"trusted"` // the files that may skip a test
	Own     []string `json:"own"`     // the task's modules, which may shadow installed ones
}

func newUnittest(task *schema.Task) (*unittest, error) {
	u := &unittest{}
	for _, name := range task.Setup.With(task.Hidden).Paths() {
		if stem, ok := strings.CutSuffix(path.Base(name), ".py"); ok && (strings.HasPrefix(stem, "test") || strings.HasSuffix(stem, "_test")) {
			u.Files = append(u.Files, name)
		}
	}
	if len(u.Files) == 0 {
		return nil, errors.New("no starting or hidden file is named test*.py or *_test.py; add one, or give run and format")
	}
	u.Trusted = append(task.Hidden.Paths(), u.Files...)
	for name := range task.Setup.With(task.Expected).With(task.Hidden) {
		if module, ok := strings.CutSuffix(name, ".py"); ok {
			u.Own = append(u.Own, strings.Split(module, "/")...)
		}
	}
	return u, nil
}

// start returns the driver's input for one run, and the reader of that run's output.
func (u unittest) start() (stdin string, parse func([]byte) ([]testresult.Case, error)) {
	u.Nonce = rand.Text()
	input, _ := json.Marshal(u) // strings always encode
	return string(input), func(stdout []byte) (cases []testresult.Case, err error) {
		_, results, found := bytes.Cut(stdout, []byte(u.Nonce))
		if !found {
			return nil, errors.New("the process ended before the tests did")
		}
		if err := json.Unmarshal(results, &cases); err != nil {
			return nil, err
		}
		return cases, nil
	}
}
