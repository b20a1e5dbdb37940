package fromcommit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/edits"
	"evalgate/internal/fileset"
)

// A change is what a commit did, parted into its tests and the rest.
type change struct {
	start    fileset.Set // the parent's files
	hidden   fileset.Set
	expected fileset.Set
	deletes  []string
	emptied  []string // the hidden files that stand for tests which the commit removed
}

var (
	testSupport = regexp.MustCompile(`(^|/)(_*fixtures?_*|test[_-](data|fixtures))/|(^|/)conftest\.py$`)
	testData    = regexp.MustCompile(`(^|/)(_*fixtures?_*|test[_-]?(data|fixtures))/`)
	goPackage   = regexp.MustCompile(`(?ms)\A.*?^package \S+`)
)

func isTest(name string) bool { return edits.HasTestName(name) || testSupport.MatchString(name) }

// split compares two commits' files, but for those in the suite's own paths. A rename is a deletion and an addition.
func split(before, after fileset.Set, suite []string) change {
	c := change{start: before, hidden: fileset.Set{}, expected: fileset.Set{}}
	for _, name := range before.With(after).Paths() {
		old, was := before[name]
		file, is := after[name]
		litter := slices.ContainsFunc(strings.Split(name, "/"), fileset.IsLitter)
		suites := slices.ContainsFunc(suite, func(dir string) bool { return fileset.Within(name, dir) })
		switch {
		case litter, suites, was && is && old.Equal(file):
		case is && isTest(name):
			c.hidden[name] = file
		case is:
			c.expected[name] = file
		case isTest(name):
			c.empty(name, old)
		default:
			c.deletes = append(c.deletes, name)
		}
	}
	return c
}

// empty lays a file with no tests over one that the commit removed. Left there, it could
// clash with its renamed copy, and a candidate cannot be expected to delete it. Data stays.
func (c *change) empty(name string, old fileset.File) {
	if testData.MatchString(name) || languageOf(name) == nil {
		return
	}
	var stub fileset.File
	if path.Ext(name) == ".go" {
		stub.Data = fileset.Text(goPackage.FindString(old.Data.String()) + "\n")
	}
	c.hidden[name] = stub
	c.emptied = append(c.emptied, name)
}

var (
	trailer = regexp.MustCompile(`(?mi)^([a-z-]+-by|change-id|cc|pr-url):.*\n?|^\(cherry picked from .*\n?`)
	merge   = regexp.MustCompile(`^Merge (pull request|(remote-tracking )?branch|tag|commit) .*\n*`)
)

// goalOf returns what a commit's message says of the work; "" if that is nothing.
func goalOf(message string) string {
	message = strings.ToValidUTF8(strings.ReplaceAll(message, "\r\n", "\n"), "\uFFFD")
	return strings.TrimSpace(trailer.ReplaceAllString(merge.ReplaceAllString(message, ""), ""))
}
