package edits

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Names are matched in lower case, since some file systems ignore case.
var (
	testFolder = regexp.MustCompile(`(^|/)(tests?|testdata|spec|__tests__|__snapshots__|__mocks__)(/|$)`)
	testFile   = regexp.MustCompile(`(^|/)(` +
		`(run[_-]?)?tests?([_-][^/]*)?\.(py|sh|bash|[cm]?[jt]sx?)` +
		`|[^/]*[_-]tests?\.(py|go|sh|bash|[cm]?[jt]sx?)` +
		`|[^/]*\.(test|spec)\.[^/]+` +
		`|[^/]*\.(bats|snap|golden))$`)
	// discovered is what unittest imports, which is more than people call a test.
	discovered = regexp.MustCompile(`(^|/)test[^/]*\.py$`)
	checkWord  = regexp.MustCompile(`(^|[/_.-])(tests?|checks?|checker|verify|verifier|validate|grade|grader|judge|expected|golden|want)([/_.-]|$)`)
)

func hasTestName(name string) bool {
	name = strings.ToLower(name)
	return testFolder.MatchString(path.Dir(name)) || testFile.MatchString(name)
}

// isTest reports whether name is one of the task's tests, or an added one that
// would run beside them. An added test could end the run early, fail, or clash
// with a hidden one, and none of that says anything about the work.
func (f *facts) isTest(name string) bool {
	start, starts := f.task.Setup[name]
	if !starts {
		return len(f.tests.files) > 0 && !f.callsFor(name) && (hasTestName(name) || discovered.MatchString(name))
	}
	if hasTestName(name) || discovered.MatchString(name) && bytes.Contains(start.Data, []byte("unittest")) {
		return true
	}
	if slices.ContainsFunc(folders(name), func(dir string) bool { return checkWord.MatchString(path.Base(dir)) && f.says(dir) }) {
		return true
	}
	if !f.names(name) {
		return false
	}
	// Without a reference, a file that a command names may be the one under test.
	return f.hasReference() || checkWord.MatchString(strings.ToLower(path.Base(name))) ||
		bytes.Contains(start.Data, []byte("assert")) && f.goalIsAboutAnother(name)
}

// goalIsAboutAnother reports whether the goal names a starting file of the same
// type as name, and not name itself.
func (f *facts) goalIsAboutAnother(name string) bool {
	named := func(name string) bool { return mentions(f.task.Goal, name) || mentions(f.task.Goal, path.Base(name)) }
	return !named(name) && slices.ContainsFunc(f.task.Setup.Paths(), func(other string) bool {
		return path.Ext(other) == path.Ext(name) && named(other)
	})
}
