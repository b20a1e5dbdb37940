package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"evalgate/internal/testresult"
)

// junitNames gives each JUnit test its id. Suites and files are left out where they can be,
// since runners fill them with the run's label, another test's title or the checkout's path.
type junitNames struct {
	levels map[string]int // by a test's shortest spelling: the first that tells it from its namesakes
	asked  map[string]bool
}

func newJUnitNames(files [][]testresult.Case, asked []string) junitNames {
	n := junitNames{levels: map[string]int{}, asked: map[string]bool{}}
	for _, id := range asked {
		n.asked[id] = true
	}
	for _, cases := range files {
		namesakes := map[string][][]string{}
		for _, c := range cases {
			spelt := spellings(c)
			namesakes[spelt[0]] = append(namesakes[spelt[0]], spelt)
		}
		for name, tests := range namesakes {
			n.levels[name] = max(n.levels[name], tellingLevel(tests))
		}
	}
	return n
}

// id prefers a spelling that was asked for, since the namesakes that called for it may not have run this time.
func (n junitNames) id(c testresult.Case) string {
	spelt := spellings(c)
	level := n.levels[spelt[0]]
	for _, id := range slices.Backward(spelt[min(level, len(spelt)):]) {
		if n.asked[id] {
			return id
		}
	}
	return atLevel(spelt, level)
}

// renumberBySuites numbers Node's namesakes only among those in the same outer suites.
func renumberBySuites(cases []testresult.Case) {
	type place struct{ outer, suite, file, name string }
	seen := map[place]int{}
	for i, c := range cases {
		if c.FromNode() {
			p := place{c.Outer, c.Suite, c.File, c.Name}
			cases[i].Copy = seen[p]
			seen[p]++
		}
	}
}

// spellings lists a test's possible ids: its name, that after its suites, and that after ever more of its file's path.
func spellings(c testresult.Case) []string {
	name := cmp.Or(strings.TrimSpace(c.ID()), "(unnamed)")
	if c.Copy > 0 {
		name += fmt.Sprintf(" #%d", c.Copy+1)
	}
	inSuites := name
	if c.Outer+c.Suite != "" {
		inSuites = c.Outer + c.Suite + ": " + name
	}
	if c.FromNode() { // its suites are the describe blocks, which other runners put in the class or the name
		name = inSuites
	}
	spelt := []string{taskID(name), taskID(inSuites)}
	parts := strings.FieldsFunc(c.File, func(r rune) bool { return r == '/' || r == '\\' })
	for n := 1; n <= min(len(parts), maxPathParts); n++ {
		spelt = append(spelt, taskID(strings.Join(parts[len(parts)-n:], "/")+": "+inSuites))
	}
	return spelt
}

const maxPathParts = 32

func atLevel(spelt []string, level int) string { return spelt[min(level, len(spelt)-1)] }

// tellingLevel returns the first level of spelling that tells as many of the tests apart as any does.
func tellingLevel(tests [][]string) int {
	deepest := 0
	for _, spelt := range tests {
		deepest = max(deepest, len(spelt))
	}
	best, most := 0, 0
	for level := range deepest {
		ids := map[string]bool{}
		for _, spelt := range tests {
			ids[atLevel(spelt, level)] = true
		}
		if len(ids) > most {
			best, most = level, len(ids)
		}
	}
	return best
}
