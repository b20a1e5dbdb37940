package importer

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"evalgate/internal/testresult"
	"evalgate/internal/text"
	"evalgate/internal/textfile"
)

// readJUnit takes each file as one trial of every test.
func (b *batch) readJUnit(paths []string) error {
	files := make([][]testresult.Case, len(paths))
	for i, path := range paths {
		data, err := textfile.Read(path, maxFileBytes)
		if err == nil {
			files[i], err = parseJUnit(data)
		}
		if err != nil {
			return inFile(path, err)
		}
	}
	var skipped []string
	tests := b.junitTests(files)
	for _, id := range slices.Sorted(maps.Keys(tests)) {
		cases := tests[id]
		if !slices.ContainsFunc(slices.Collect(maps.Values(cases)), func(c testresult.Case) bool { return c.Status != testresult.Skipped }) {
			skipped = append(skipped, id)
			continue
		}
		for i := range files {
			c, ran := cases[i]
			if err := b.add(junitTrial(id, c, ran)); err != nil {
				return err
			}
		}
	}
	if skipped != nil {
		b.noticef("left out %s that never ran: %s", text.Count(len(skipped), "skipped test"), text.Some(skipped))
	}
	return nil
}

func parseJUnit(data []byte) ([]testresult.Case, error) {
	cases, err := testresult.JUnit(bytes.NewReader(data))
	if err == nil && len(cases) == 0 {
		err = errors.New("it holds no tests; check that the run that wrote it found some")
	}
	renumberBySuites(cases)
	return cases, err
}

// junitTests returns each test's case by file.
func (b *batch) junitTests(files [][]testresult.Case) map[string]map[int]testresult.Case {
	names := newJUnitNames(files, b.Asked)
	tests, repeated := map[string]map[int]testresult.Case{}, map[string]bool{}
	for i, cases := range files {
		for _, c := range cases {
			id := names.id(c)
			if tests[id] == nil {
				tests[id] = map[int]testresult.Case{}
			}
			earlier, seen := tests[id][i]
			if seen {
				repeated[id] = true
			}
			if !seen || c.Status < earlier.Status {
				tests[id][i] = c
			}
		}
	}
	if len(repeated) > 0 {
		b.noticef("tests that appear more than once in a file count once, with their worst result: %s", text.Some(slices.Sorted(maps.Keys(repeated))))
	}
	return tests
}

func junitTrial(id string, c testresult.Case, ran bool) trial {
	t := trial{task: id, missing: !ran}
	t.sample.Passed, t.sample.Detail, t.sample.LatencyMS = c.Status == testresult.Passed, c.Message, c.Seconds*1000
	t.sample.Score = parseNumericScore(c.Score)
	switch c.Status {
	case testresult.Errored:
		t.fail(c.Message)
	case testresult.Skipped:
		t.fail(cmp.Or(c.Message, "skipped"))
	}
	return t
}
