package edits

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/workspace"
)

// makefiles are the names that make looks for.
var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

// steersMake reports whether an edit changes a makefile that the tests go through.
// Any line can do that, so only new source files and plain build flags are allowed.
func (p *policy) steersMake(e workspace.Edit) bool {
	guarded := slices.ContainsFunc(makefiles, func(base string) bool {
		return p.testsGoThrough(path.Join(path.Dir(e.Path), base))
	})
	if !guarded || e.Before == nil {
		return guarded
	}
	added := map[string]bool{}
	for _, other := range p.edits {
		if other.Before == nil {
			added[stemOf(other.Path)] = true
		}
	}
	return p.compare(e, func(before, after []byte) bool {
		return !slices.Equal(makeSkeleton(before, added), makeSkeleton(after, added))
	})
}

var makesTests = regexp.MustCompile(`\bmake\b[^\n;&|]*[ _-](tests?|checks?|verify)\b`)

// testsGoThrough reports whether a makefile runs or builds the check, and not just the program.
func (f *facts) testsGoThrough(name string) bool {
	if f.hidden.files[name] {
		return true
	}
	if !f.starts(name) {
		return false
	}
	source := f.text(name)
	decides := func(c command) bool {
		return mentions(c.text, "make") && (c.RunsTests || c.ReadsOutput && c.printsVerdict(source))
	}
	switch {
	case makesTests.MatchString(f.reach()) || slices.ContainsFunc(f.commands, decides):
		return true
	case !f.inside() || !mentions(f.reach(), "make") && !f.anyTest(func(s string) bool { return mentions(s, "make") }):
		return false
	}
	return f.hasReference() && !f.plainJudge() || runnerWord.MatchString(source) ||
		slices.ContainsFunc(strings.Fields(source), hasCheckName)
}

var (
	sourceWord = regexp.MustCompile(`^[\w/-]+\.(c|cc|cpp|h|hpp|o):?$`)
	// plainFlag leaves out -D, -I, -W and -include, which can switch a check off.
	plainFlag = regexp.MustCompile(`^-(l[\w+]+|std=[\w+]+|O[0-3s]?|g|pthread|fopenmp)$`)
	// idleLine is what remains of a line that only passes such flags.
	idleLine = regexp.MustCompile(`^(#.*[^\\]|#|(LDLIBS|LDFLAGS|LIBS|CFLAGS|CXXFLAGS) ?\+=|LDLIBS ?[:?]?=)?$`)
)

// makeSkeleton returns a makefile's lines, less comments, plain flags and the
// source files whose stems are added.
func makeSkeleton(data []byte, added map[string]bool) []string {
	harmless := func(word string) bool {
		return plainFlag.MatchString(word) || sourceWord.MatchString(word) && added[stemOf(word)]
	}
	var lines []string
	continued := false
	for line := range strings.Lines(string(data)) {
		rest := strings.Join(slices.DeleteFunc(strings.Fields(line), harmless), " ")
		if continued || !idleLine.MatchString(rest) {
			if line[0] == '\t' {
				rest = "\t" + rest
			}
			lines = append(lines, rest)
		}
		continued = strings.HasSuffix(rest, `\`)
	}
	return lines
}

func stemOf(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
