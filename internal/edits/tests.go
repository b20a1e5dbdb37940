package edits

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Names are matched in lower case, since some file systems ignore case.
var (
	testFolder = regexp.MustCompile(`(^|/)(tests?|testdata|spec|__tests__|__snapshots__|__mocks__)(/|$)`)
	testFile   = regexp.MustCompile(`(^|/)(` +
		`((run[_-]?)?tests?([_-][^/]*)?|[^/]*[_-]tests?)\.(py|sh|bash|[cm]?[jt]sx?|c|cc|cpp|rb|rs)` +
		`|[^/]*_test\.go|[^/]*\.(test|spec)\.[^/]+` +
		`|[^/]*\.(bats|snap|golden))$`)
	// discovered is what unittest imports, which is more than people call a test.
	discovered = regexp.MustCompile(`(^|/)test[^/]*\.py$`)
	checkWord  = regexp.MustCompile(`(^|[/_.-])(tests?|checks?|checker|verify|verifier|validate|grade|grader|judge|expected|golden|want)([/_.-]|$)`)
	installed  = regexp.MustCompile(`(^|/)(node_modules|site-packages)/`)

	dataFile = regexp.MustCompile(`\.(txt|[ct]sv|(nd)?jsonl?|ya?ml|xml|html|md|log|in|out|ans|dat|bin|png|svg` +
		`|expected|approved|golden|snap|snapshot|ambr|stdout|stderr)$`)
	settingsFile = regexp.MustCompile(`config|settings|^(requirements|cmakelists|package|pom|composer)\b`)
	recordWord   = regexp.MustCompile(`(^|[/_.-])(snapshots?|goldens?|fixtures?|approved|ambr)([/_.-]|$)`)
)

// HasTestName reports whether a path is named as tests and their data are.
func HasTestName(name string) bool {
	name = strings.ToLower(name)
	return testFolder.MatchString(path.Dir(name)) || testFile.MatchString(name)
}

func hasCheckName(name string) bool { return checkWord.MatchString(strings.ToLower(name)) }

// isData reports whether a file is input or output, and neither a program nor its settings.
func isData(name string) bool {
	base := strings.ToLower(path.Base(name))
	return dataFile.MatchString(base) && !settingsFile.MatchString(base)
}

// looksLikeTest reports whether a starting file is part of the check, going by
// the file itself and by what the commands do with it.
func (f *facts) looksLikeTest(name string) bool {
	named := false
	for _, c := range f.commands {
		if c.names(name) {
			if f.checksFor(c, name) {
				return true
			}
			named = true
		}
	}
	if named && !testFolder.MatchString(path.Dir(name)) && f.onlyFeeds() {
		return false // a program that answers its input, whatever it is called
	}
	if HasTestName(name) || discovered.MatchString(name) && strings.Contains(f.text(name), "unittest") {
		return true
	}
	return slices.ContainsFunc(folders(name), func(dir string) bool {
		return checkWord.MatchString(path.Base(dir)) && f.says(dir)
	})
}

func (f *facts) onlyFeeds() bool {
	return !slices.ContainsFunc(f.commands, func(c command) bool { return !c.Feeds })
}

// checksFor reports whether a starting file that c names checks the work, or is
// the input of that check. Otherwise it is the program under test.
func (f *facts) checksFor(c command, name string) bool {
	byName := hasCheckName(path.Base(name))
	switch {
	case isData(name):
		return byName || f.hasReference()
	case c.Feeds:
		return byName && c.givesVerdict(f.text(name))
	case byName:
		return true
	case c.givesVerdict(f.text(name)):
		return f.hasReference() || f.goalIsAboutAnother(name) || c.RunsTests && !f.goalNames(name)
	case c.RunsTests: // what stands in for a runner writes the results
		return !runnerWord.MatchString(c.text) && f.isEntry(c, name) && (f.hasReference() || !f.goalNames(name))
	}
	// Where nothing else judges, the file's exit status is the verdict.
	return f.hasReference() && !f.plainJudge() && f.isEntry(c, name)
}

// isEntry reports whether a file that c names is run, and not linked with one that is.
func (f *facts) isEntry(c command, name string) bool {
	hasMain := func(name string) bool { return strings.Contains(f.text(name), " main(") }
	return hasMain(name) || !slices.ContainsFunc(f.namedBy(c), hasMain)
}

func (f *facts) goalNames(name string) bool {
	return mentions(f.task.Goal, name) || mentions(f.task.Goal, path.Base(name))
}

// goalIsAboutAnother reports whether the goal names a starting file of the same
// type as name, and not name itself.
func (f *facts) goalIsAboutAnother(name string) bool {
	return !f.goalNames(name) && slices.ContainsFunc(f.task.Setup.Paths(), func(other string) bool {
		return path.Ext(other) == path.Ext(name) && f.goalNames(other)
	})
}

// isTest reports whether a starting file is a test, or something that only tests use.
func (p *policy) isTest(name string) bool {
	switch {
	case isData(name):
		return p.tests.files[name] && !p.testsAreTheWork() || p.isFixture(name)
	case !p.tests.files[name]:
		return p.inside() && p.isHelper(name)
	case slices.ContainsFunc(p.commands, func(c command) bool { return c.names(name) }):
		return true
	case !p.inside() || p.testsAreTheWork():
		return false
	}
	return asserts(p.text(name)) || !p.programImports(name)
}

// isFixture reports whether a starting data file is the tests' own.
func (p *policy) isFixture(name string) bool {
	recorded := hasCheckName(name) || recordWord.MatchString(strings.ToLower(name))
	if !p.inside() || !recorded && !p.hasReference() || goalAsksFor(p.task.Goal, name) {
		return false
	}
	refers := refersToData(name)
	return (recorded || p.anyTest(refers)) && !p.anyProgram(refers)
}

// isHelper reports whether a starting file holds tests under another name, or makes their assertions.
func (p *policy) isHelper(name string) bool {
	source := p.text(name)
	declares := declaresTest.MatchString(source)
	if !p.hasReference() || !declares && !comparesResults.MatchString(source) || !asserts(source) {
		return false
	}
	if slices.ContainsFunc(p.commands, func(c command) bool { return c.names(name) }) {
		return false // checksFor has found it to be under test
	}
	uses := func(source string) bool { return mentions(source, path.Base(name)) || imports(source, name) }
	used := declares || p.anyTest(uses) || uses(p.reach())
	return used && !p.programImports(name) && !p.editsImport(name)
}

var declaresTest = regexp.MustCompile(`(?m)^\s*(def test_|(describe|it|test)\(['"]|@Test\b)`)

var comparesResults = regexp.MustCompile(`assert.*(==|[eE]qual|_eq)|expect\(.*\)\.to|\$\(.*\)"? +(=|-eq) `)

// isAddedTest reports whether an added file would run beside the task's tests.
// It could end the run early, fail, or clash with a hidden one, and none of that
// says anything about the work.
func (p *policy) isAddedTest(name string) bool {
	switch {
	case !HasTestName(name) && !discovered.MatchString(name), installed.MatchString(name):
		return false
	case len(p.tests.files) == 0, !p.inside(), p.callsFor(name), p.wantsTests(), !p.collects():
		return false
	}
	return !p.editsImport(name) && (asserts(p.edited(name)) || !p.programImports(name))
}

var asksForTests = regexp.MustCompile(`(?i)\b(add|write|create)( +[\w-]+){0,5} +tests?\b`)

// wantsTests reports whether adding tests is part of the task.
func (f *facts) wantsTests() bool {
	asked := slices.ContainsFunc(asksForTests.FindAllStringIndex(f.task.Goal, -1), func(at []int) bool {
		return !negation.MatchString(f.task.Goal[:at[0]])
	})
	if !f.hasReference() {
		return asked
	}
	return f.testsAreTheWork() || asked && slices.ContainsFunc(f.solves, HasTestName)
}

// testsAreTheWork reports whether the reference solution adds a test and changes nothing but tests.
func (f *facts) testsAreTheWork() bool {
	isSource := func(name string) bool { return !HasTestName(name) }
	isNew := func(name string) bool { return !f.starts(name) && !isData(name) && !hasHookName(name) }
	return !slices.ContainsFunc(f.solves, isSource) && slices.ContainsFunc(f.solves, isNew) &&
		len(f.task.Deletes) == 0 && strings.Contains(strings.ToLower(f.task.Goal), "test")
}
