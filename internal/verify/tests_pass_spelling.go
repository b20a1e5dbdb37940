package verify

import (
	"path"
	"regexp"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/testresult"
	"evalgate/schema"
)

// A spelling is the names that a task's tests declare, or hold in quotes. It
// tells a name that is written down from one that is computed, and the tests
// that every solution gets from those that the reference solution brings.
type spelling struct {
	task         *schema.Task
	given, added map[string]bool
}

var (
	holdsTests  = regexp.MustCompile(`(?i)test|spec|^go\.mod$`)
	declaration = regexp.MustCompile(`\b(?:def|fn|func|fun|void|class|mod|module|package) +([\pL\d_./-]+)`)
	quotation   = regexp.MustCompile(`"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|` + "`([^`\n]*)`")
)

func newSpelling(task *schema.Task) spelling {
	given := namesIn(task.Setup.With(task.Hidden))
	given[""], given["test"], given["subTest"] = true, true, true // runners supply these
	return spelling{task, given, namesIn(task.Expected)}
}

func namesIn(files fileset.Set) map[string]bool {
	names := map[string]bool{}
	for name, f := range files {
		if !holdsTests.MatchString(name) && path.Ext(name) != ".rs" || strings.Contains(name, "node_modules/") {
			continue
		}
		names[name] = true
		for part := range strings.SplitSeq(strings.TrimSuffix(name, path.Ext(name)), "/") {
			names[part] = true
		}
		source := f.Data.Source()
		for _, m := range declaration.FindAllStringSubmatch(source, -1) {
			names[path.Base(m[1])] = true
		}
		for _, m := range quotation.FindAllStringSubmatch(source, -1) {
			quoted := m[1] + m[2] + m[3]
			names[quoted] = true
			names[strings.ReplaceAll(quoted, " ", "_")] = true // as Go writes a subtest
		}
	}
	return names
}

// lastOf returns the innermost part of a class.
func lastOf(class string) string { return class[strings.LastIndexAny(class, "./$")+1:] }

// referencesOwn reports whether a test comes with the reference solution. A right solution need not have it.
func (s spelling) referencesOwn(c testresult.Case) bool {
	_, solves := s.task.Expected[c.File]
	_, starts := s.task.Setup[c.File]
	_, hidden := s.task.Hidden[c.File]
	if hidden {
		return false
	}
	if solves && (!starts || c.Suite == testresult.DocTests) {
		return true
	}
	parts := append(strings.Split(c.BareName(), "/"), c.Name, lastOf(c.Class))
	for _, part := range parts {
		if s.added[part] && !s.given[part] {
			return true
		}
	}
	return false
}

// require returns what a solution must pass in order to pass c.
func (s spelling) require(c testresult.Case) required {
	r := required{Key: c.Key(), Naming: computed, Stem: s.stem(c.Name)}
	if bare := c.BareName(); bare != c.Name && s.given[bare] {
		r.Stem = c.Name[:len(bare)+1]
	}
	if r.Stem == c.Name && (s.given[lastOf(c.Class)] || s.given[c.Class]) {
		r.Naming = written
	}
	return r
}

// stem returns as many of the first parts of a name as are written down.
func (s spelling) stem(name string) string {
	if s.given[name] {
		return name
	}
	for i := range len(name) {
		if name[i] == '/' && i > 0 && s.given[name[:i]] {
			return name[:i+1] + s.stem(name[i+1:])
		}
	}
	return ""
}
