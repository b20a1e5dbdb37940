package verify

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/testresult"
)

// aside matches paths that hold data or other people's code, whatever their names.
var aside = regexp.MustCompile(`(^|/)(node_modules|vendor|testdata|_*fixtures?_*|\.[^/]+)/`)

// files returns the starting and hidden files that match, less those that the reference solution deletes.
func (v *testsPass) files(pattern *regexp.Regexp) []string {
	return slices.DeleteFunc(v.task.Setup.With(v.task.Hidden).Paths(), func(name string) bool {
		return !pattern.MatchString(name) || aside.MatchString(name) || slices.Contains(v.task.Deletes, name)
	})
}

// barren returns the test files that yielded no test, and have no other use.
func (v *testsPass) barren(cases []testresult.Case) []string {
	if v.runner.testFile == nil {
		return nil
	}
	return slices.DeleteFunc(v.files(v.runner.testFile), func(name string) bool {
		_, hidden := v.task.Hidden[name]
		_, work := v.task.Expected[name]
		// A project's own settings may pass over its starting files. The built-in runner has none.
		if !hidden && (work || v.runner.unittest == nil) {
			return true
		}
		return slices.Contains(v.Ignore, name) || v.yields(name, cases) || v.isHelper(name)
	})
}

var goTest = regexp.MustCompile(`(?m)^func ([tT]est\w*)\(\w+ \*testing\.T\) \{`)

// yields reports whether any of the cases is from a file.
func (v *testsPass) yields(name string, cases []testresult.Case) bool {
	if path.Ext(name) == ".go" { // Go names no files, and one with no tests is a helper
		tests := v.goTests(name)
		return len(tests) == 0 || slices.ContainsFunc(cases, func(c testresult.Case) bool { return tests[c.Name] })
	}
	module := strings.TrimSuffix(name, path.Ext(name))
	if path.Ext(name) != ".py" {
		module = path.Base(module)
	}
	within := regexp.MustCompile(`(^|[.(])` + regexp.QuoteMeta(strings.ReplaceAll(module, "/", ".")) + `($|[.)$])`)
	return slices.ContainsFunc(cases, func(c testresult.Case) bool {
		return c.File == name || within.MatchString(c.Class) || c.Class == "" && within.MatchString(c.Name)
	})
}

// goTests returns the functions in a hidden file that are meant as tests, and are not ignored.
func (v *testsPass) goTests(file string) map[string]bool {
	tests := map[string]bool{}
	for _, m := range goTest.FindAllStringSubmatch(v.task.Hidden[file].Data.String(), -1) {
		name := m[1]
		helper := name[0] == 't' && v.mentions(name) > 1
		if !helper && !slices.Contains(v.Ignore, name) {
			tests[name] = true
		}
	}
	return tests
}

// mentions counts a word in the hidden files.
func (v *testsPass) mentions(word string) (n int) {
	for _, f := range v.task.Hidden {
		n += strings.Count(f.Data.Source(), word)
	}
	return n
}

// isHelper reports whether another file imports a file, or another verifier names it.
func (v *testsPass) isHelper(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	word := `\b` + regexp.QuoteMeta(stem) + `\b`
	use := regexp.MustCompile(`(?m)(^\s*(import|from|mod)\b.*|require\(.*|\b(extends|implements|new) )` + word)
	if path.Ext(name) == ".java" { // a class in the same package needs no import
		use = regexp.MustCompile(word)
	}
	for other, f := range v.task.Setup.With(v.task.Expected).With(v.task.Hidden) {
		if other != name && f.Data.Contains(stem) && use.MatchString(f.Data.Source()) {
			return true
		}
	}
	for i, spec := range v.task.Verifiers {
		if i != v.index && bytes.Contains(spec.Config, []byte(path.Base(name))) {
			return true
		}
	}
	return false
}
