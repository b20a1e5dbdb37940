package testresult

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// A jestFile is an element of testResults.
type jestFile struct {
	Name, Status, Message string
	AssertionResults      []struct {
		Title, Status   string
		AncestorTitles  []string
		FailureMessages []string
	}
}

var jestStatuses = map[string]Status{
	"passed": Passed, "pending": Skipped, "skipped": Skipped, "todo": Skipped, "disabled": Skipped,
}

// Jest reads the report of `jest --json`, which Vitest's JSON reporter writes too.
func Jest(r io.Reader) ([]Case, error) {
	decoder := json.NewDecoder(withoutBOM(r))
	if err := enterList(decoder, "testResults"); err != nil {
		return nil, err
	}
	var cases []Case
	for decoder.More() {
		var file jestFile
		if err := decoder.Decode(&file); err != nil {
			return nil, err
		}
		cases = append(cases, file.results()...)
	}
	if _, err := decoder.Token(); err != nil {
		return nil, errors.New("it ends inside testResults")
	}
	return numberCopies(cases), nil
}

// enterList reads an object up to the first element of the list under key.
func enterList(decoder *json.Decoder, key string) error {
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return errors.New("it is not a JSON object")
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		if name == key {
			_, err = decoder.Token()
			return err
		}
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	return errors.New("it has no " + key)
}

// results lists the file's tests, and the file itself if they do not explain its failure.
func (f jestFile) results() (cases []Case) {
	explained := false
	for _, a := range f.AssertionResults {
		c := Case{
			File: f.Name, Class: strings.Join(a.AncestorTitles, "."), Name: a.Title,
			Status: jestStatuses[a.Status], Message: clip(strings.Join(a.FailureMessages, "\n")),
		}
		explained = explained || c.Status == Failed
		cases = append(cases, c)
	}
	if f.Status == "failed" && !explained {
		cases = append(cases, Case{File: f.Name, Name: f.Name, Status: Errored, Message: clip(f.Message)})
	}
	return cases
}
