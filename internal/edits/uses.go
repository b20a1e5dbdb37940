package edits

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
)

// anyTest reports whether one of the task's tests, hidden ones included, matches.
func (f *facts) anyTest(match func(source string) bool) bool {
	for name := range f.tests.files {
		if !isData(name) && match(f.text(name)) {
			return true
		}
	}
	return false
}

// anyProgram reports whether the code under test matches, as it starts or as the reference leaves it.
func (f *facts) anyProgram(match func(source string) bool) bool {
	for _, files := range []fileset.Set{f.task.Setup, f.task.Expected} {
		for name, file := range files {
			if isProgram(name) && !f.tests.files[name] && match(file.Data.Source()) {
				return true
			}
		}
	}
	return false
}

// isProgram reports whether a file may be code under test, by its name.
func isProgram(name string) bool {
	base := path.Base(name)
	return !dataFile.MatchString(base) && !HasTestName(name) && !hasHookName(name) && !installed.MatchString(name) &&
		!slices.Contains(makefiles, base) && !strings.HasPrefix(base, ".")
}

func (f *facts) programImports(name string) bool {
	return f.anyProgram(func(source string) bool { return imports(source, name) })
}

// editsImport reports whether the code under test, as the candidate left it, imports name.
func (p *policy) editsImport(name string) bool {
	return imports(p.editedImports(), name)
}

// importsInEdits returns the lines that import something, of the programs that the candidate wrote.
func (p *policy) importsInEdits() string {
	var lines []string
	for _, e := range p.edits {
		if e.After != nil && e.Rank == workspace.Tracked && isProgram(e.Path) && !p.tests.files[e.Path] {
			lines = append(lines, importLine.FindAllString(e.After.Data.Source(), -1)...)
		}
	}
	return strings.Join(lines, "\n")
}

// edited returns what the candidate left in a file; "" if that cannot be read.
func (p *policy) edited(name string) string {
	data, _ := p.dir.ReadFile(name)
	return string(data)
}

var (
	importLine = regexp.MustCompile(`(?m)^\s*(import|from|source|(pub )?mod|require\w*|\.|# *include) .*` +
		`|^\t(\w+ )?"[\w./-]+"$` + // in a Go import block
		`|^[^#/\n]*(\b(require|import) *\(|\bfrom +['"]).*`)
	pathWord = regexp.MustCompile(`[\pL\d_:-]+`)
)

// imports reports whether source has a line that loads the module at name. One
// that is a test only by its folder is loaded with that folder, as a package.
func imports(source, name string) bool {
	module := stemOf(name)
	if folder := testFolder.FindStringSubmatch(path.Dir(name)); folder != nil {
		if testFile.MatchString(strings.ToLower(name)) {
			return false
		}
		module = folder[2]
	}
	loads := func(line string) bool { return slices.Contains(pathWord.FindAllString(line, -1), module) }
	return strings.Contains(source, module) && slices.ContainsFunc(importLine.FindAllString(source, -1), loads)
}

// refersToData returns a test of whether source names a data file, or the folder that it is in.
func refersToData(name string) func(source string) bool {
	pattern := `["'/\s]` + regexp.QuoteMeta(path.Base(name)) + `\b`
	if dir := path.Dir(name); dir != "." {
		pattern += `|["'/]` + regexp.QuoteMeta(path.Base(dir)) + `(["']|/["'*{$%])`
	}
	return regexp.MustCompile(pattern).MatchString
}
