package probe

import (
	"fmt"
	"slices"
	"strings"
)

// The fewest characters, spaces aside, that count as an answer and not as a
// coincidence or a plain instruction such as "write ok to out.txt".
const (
	minCodeInProse = 8
	minAnswer      = 24
)

// minCopiedLines is the shortest fix that another program does not hold by chance.
const minCopiedLines = 5

// leak looks for the answer where the candidate can read it, and says where it is.
func (s *subject) leak() string {
	for _, name := range s.Setup.Paths() {
		if slices.Contains(strings.Split(name, "/"), ".git") {
			return "a .git among the starting files, whose history can hold the fix"
		}
	}
	answer := squeeze(s.response().Answer)
	if len(answer) >= minAnswer && strings.Contains(squeeze(s.Goal), answer) && !s.offers(s.response().Answer) {
		return "the answer in the goal"
	}
	for _, target := range s.targets {
		if where := s.leakOf(target); where != "" {
			return fmt.Sprintf("the fix to %s in %s", target, where)
		}
	}
	return ""
}

// offers reports whether the goal lists an answer as one of several to choose from.
func (s *subject) offers(answer string) bool { return otherOptions(s.Goal, answer) != nil }

func (s *subject) leakOf(target string) string {
	want := s.solved[target]
	l := languageOf(target, want)
	added, size := addedLines(s.Setup[target].Data.Bytes(), want.Data.Bytes())
	code := l != nil && l.code
	holdsFix := func(prose bool, text string) bool {
		text = squeeze(text)
		return (size >= minAnswer || prose && code && size >= minCodeInProse) &&
			!slices.ContainsFunc(added, func(line string) bool { return !strings.Contains(text, line) })
	}
	if holdsFix(true, s.Goal) && (code || !s.offers(want.Data.String())) {
		return "the goal"
	}
	for _, name := range s.Setup.Paths() {
		f := s.Setup[name]
		kind := languageOf(name, f)
		switch {
		case name == target:
			if code && holdsFix(true, commentsIn(f.Data.String(), l)) {
				return "a comment in that file"
			}
		case s.isWork(name):
			// Code that the task is to move or rename is no secret.
		case code && size > 0 && f.Data.Equal(want.Data):
			return name
		case kind != nil && kind.code && len(added) < minCopiedLines && !resembles(f.Data.Bytes(), want.Data.Bytes()):
			// Another program may well have a line or two in common with the fix.
		case (code || f.Data.Equal(want.Data)) && holdsFix(kind == nil, f.Data.String()):
			// Data that is drawn from an input file is not a leak; a whole copy is.
			return name
		}
	}
	return ""
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// addedLines returns, squeezed, the lines of after that before lacks, and their total size.
func addedLines(before, after []byte) (added []string, size int) {
	had := map[string]bool{"": true}
	for line := range strings.Lines(string(before)) {
		had[squeeze(line)] = true
	}
	for line := range strings.Lines(string(after)) {
		if line = squeeze(line); !had[line] {
			added, size = append(added, line), size+len(line)
		}
	}
	return added, size
}

// resembles reports whether other holds nearly all of source.
func resembles(other, source []byte) bool {
	_, missing := addedLines(other, source)
	_, whole := addedLines(nil, source)
	return 10*missing <= whole
}

func commentsIn(source string, l *language) string {
	var b strings.Builder
	for line := range strings.Lines(source) {
		_, comment, _ := strings.Cut(line, l.comment)
		b.WriteString(comment)
	}
	return b.String()
}
