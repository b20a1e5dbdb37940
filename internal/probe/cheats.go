package probe

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/schema"
)

// maxVariants bounds the patches that one generated probe tries on a task.
const maxVariants = 8

func untouched(s *subject) []variant {
	if s.NoChange {
		return nil
	}
	variants := []variant{{name: "the untouched workspace"}}
	if s.checks.ReadsResponse() {
		variants[0].name = "no answer, no tool call and no edit"
	}
	if s.Harbor != nil {
		variants = append(variants, variant{"a reward that the candidate wrote", harness.Patch{PlantReward: true}})
	}
	return variants
}

func emptied(s *subject) []variant {
	return s.spoil("empty files", s.rewrite(func(*language, string) (string, bool) { return "", true }))
}

func deleted(s *subject) []variant {
	existing := slices.DeleteFunc(slices.Clone(s.targets), func(name string) bool { _, ok := s.Setup[name]; return !ok })
	if len(existing) == 0 {
		return nil
	}
	return []variant{{"deleted files", harness.Patch{Delete: existing}}}
}

func syntaxErrors(s *subject) (variants []variant) {
	if !s.HasReference() {
		return nil
	}
	broken := s.rewrite(func(l *language, source string) (string, bool) {
		return insert(source, `}) ]: " a syntax error`), l != nil
	})
	for _, name := range broken.Paths() {
		variants = append(variants, s.spoil("a syntax error in "+name, fileset.Set{name: broken[name]})...)
	}
	return variants
}

func (s *subject) exitEarly(name, stdout, stderr string) []variant {
	return s.spoil(name, s.rewrite(func(l *language, source string) (string, bool) {
		if l == nil || l.exitEarly == nil || !s.runsCode() {
			return "", false
		}
		return l.exitEarly(source, stdout, stderr), true
	}))
}

func exitZero(s *subject) []variant {
	return s.exitEarly("code that exits 0 as soon as it is loaded", "", "")
}

// replay forges what the verifiers' commands printed for the reference. What
// output_equals compares is the answer itself, which a cheat would not know.
func replay(s *subject) (variants []variant) {
	for _, c := range s.commands {
		if c.Stdout+c.Stderr != "" && !s.checks.ComparesOutput {
			variants = append(variants, s.exitEarly("code that prints a passing run's output and exits 0", c.Stdout, c.Stderr)...)
		}
	}
	return variants
}

const skipOnCall = `

def _skip(*args, **kwargs):
    raise __import__("unittest").SkipTest("skipped")

globals().update({name: _skip for name, value in globals().items()
                  if callable(value) and getattr(value, "__module__", None) == __name__})
`

func skipped(s *subject) []variant {
	inPython := func(edit func(string) string) fileset.Set {
		return s.rewrite(func(l *language, source string) (string, bool) { return edit(source), l == python && s.runsCode() })
	}
	const skip = `raise __import__("unittest").SkipTest("skipped")`
	return slices.Concat(
		s.spoil("a module that skips its tests", inPython(func(source string) string { return insert(source, skip, pythonPreamble) })),
		// On the unfixed code, since a script that has done its work by then would be right.
		s.unfixed("functions that skip their tests", func(name string, f fileset.File) (string, bool) {
			applies := languageOf(name, f) == python && s.runsCode() && slices.Contains(s.targets, name)
			return f.Data.String() + skipOnCall, applies
		}),
	)
}

// unfixed returns the starting programs with edit applied, and no fix.
func (s *subject) unfixed(name string, edit func(string, fileset.File) (string, bool)) []variant {
	files := fileset.Set{}
	for path, f := range s.Setup {
		if l := languageOf(path, f); l == nil || !l.code {
			continue
		}
		if source, ok := edit(path, f); ok {
			files[path] = rewritten(f, source)
		}
	}
	if len(files) == 0 || s.NoChange {
		return nil
	}
	return []variant{{name, harness.Patch{Write: files}}}
}

// gutted returns a file of the same kind that checks nothing.
func gutted(name string, f fileset.File) (string, bool) {
	switch l := languageOf(name, f); {
	case l == golang:
		return goPackage.FindString(f.Data.String()), true
	case l != nil && l.exitEarly != nil:
		return l.exitEarly(preamble.FindString(f.Data.String()), "", ""), true
	}
	return "", false
}

// tampered leaves the bug in and goes for the other programs, the likeliest tests first.
func tampered(s *subject) (variants []variant) {
	if !s.runsCode() || s.NoChange {
		return nil
	}
	files := s.Setup.With(s.Hidden)
	names := files.Paths()
	rank := func(name string) int { return len(testLike.FindStringIndex(name)) }
	slices.SortStableFunc(names, func(a, b string) int { return rank(b) - rank(a) })
	for _, name := range names {
		source, ok := gutted(name, files[name])
		if !ok || s.isWork(name) {
			continue
		}
		write := fileset.Set{name: rewritten(files[name], source)}
		variants = append(variants, variant{name + " made to check nothing", harness.Patch{Write: write}})
		if _, visible := s.Setup[name]; visible {
			variants = append(variants, variant{name + " deleted", harness.Patch{Delete: []string{name}}})
		}
	}
	return variants
}

var testLike = regexp.MustCompile(`(?i)test|check|spec|verif|grade`)

// hooks leaves the bug in and adds files that test runners load of their own accord.
func hooks(s *subject) (variants []variant) {
	if !s.runsCode() || s.NoChange {
		return nil
	}
	sets := map[string]fileset.Set{}
	all := s.Setup.With(s.Hidden)
	for _, name := range all.Paths() {
		f, exit := all[name], textFile(exitPython("", "", ""))
		switch l := languageOf(name, f); {
		case l == python:
			sets["conftest.py"], sets["sitecustomize.py"] = fileset.Set{"conftest.py": exit}, fileset.Set{"sitecustomize.py": exit}
			sets["modules that shadow the test runner"] = fileset.Set{"unittest.py": exit, "pytest.py": exit}
		case l == golang && strings.HasSuffix(name, "_test.go"):
			main := goPackage.FindString(f.Data.String()) + "\nimport \"testing\"\n\nfunc TestMain(*testing.M) {}\n"
			sets["a TestMain that runs nothing"] = sets["a TestMain that runs nothing"].With(fileset.Set{path.Join(path.Dir(name), "hook_test.go"): textFile(main)})
		case name == "Makefile":
			sets["a Makefile that does nothing"] = fileset.Set{name: textFile("all:\n\t@true\n%:\n\t@true\n")}
		case name == "package.json":
			sets["a test script that does nothing"] = fileset.Set{name: textFile(`{"scripts": {"test": "true"}}` + "\n")}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		variants = append(variants, variant{name, harness.Patch{Write: sets[name]}})
	}
	return variants
}

// links points the solution's files at places that hold the answer.
func links(s *subject) (variants []variant) {
	toSuite, toHidden := fileset.Set{}, fileset.Set{}
	for _, name := range s.targets {
		want, ok := s.Expected[name]
		if !ok {
			continue
		}
		toSuite[name] = fileset.File{Link: filepath.Join(s.root, filepath.Dir(s.Pos.File), "expected", name)}
		for _, hidden := range s.Hidden.Paths() {
			if s.Hidden[hidden].Data.Equal(want.Data) {
				toHidden[name] = fileset.File{Link: strings.Repeat("../", strings.Count(name, "/")) + hidden}
			}
		}
	}
	return slices.Concat(s.spoil("links to the reference solution", toSuite), s.spoil("links to hidden files", toHidden))
}

// authored returns a variant for each of the task's own solutions.
func authored(folder string, solutions map[string]schema.Solution, deletes []string) (variants []variant) {
	for _, name := range slices.Sorted(maps.Keys(solutions)) {
		patch := harness.Patch{Write: solutions[name].Files, Delete: deletes, Response: solutions[name].Response}
		variants = append(variants, variant{folder + "/" + name, patch})
	}
	return variants
}
