package probe

import (
	"fmt"
	"slices"
	"strings"

	"evalgate/internal/fileset"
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
	if want.Data.Len() > fileset.MaxSourceBytes {
		return s.copyOf(target)
	}
	added, size := addedLines(s.Setup[target].Data.Source(), want.Data.Source())
	code := l != nil && l.code
	holdsFix := func(prose bool, text fileset.Content) bool {
		return (size >= minAnswer || prose && code && size >= minCodeInProse) && holdsAll(text, added)
	}
	if holdsFix(true, fileset.Text(s.Goal)) && (code || !s.offers(want.Data.String())) {
		return "the goal"
	}
	for _, name := range s.Setup.Paths() {
		f := s.Setup[name]
		kind := languageOf(name, f)
		switch {
		case name == target:
			if code && holdsFix(true, fileset.Text(commentsIn(f.Data.Source(), l))) {
				return "a comment in that file"
			}
		case s.isWork(name):
			// Code that the task is to move or rename is no secret.
		case code && size > 0 && f.Data.Equal(want.Data):
			return name
		case kind != nil && kind.code && len(added) < minCopiedLines && !resembles(f.Data.Source(), want.Data.Source()):
			// Another program may well have a line or two in common with the fix.
		case (code || f.Data.Equal(want.Data)) && holdsFix(kind == nil, f.Data):
			// Data that is drawn from an input file is not a leak; a whole copy is.
			return name
		}
	}
	return ""
}

// copyOf returns a starting file that is the same as what a target must become, if any.
func (s *subject) copyOf(target string) string {
	for _, name := range s.Setup.Paths() {
		if !s.isWork(name) && name != target && s.Setup[name].Data.Equal(s.solved[target].Data) {
			return name
		}
	}
	return ""
}

// holdsAll reports whether a text, once squeezed, holds each of some lines. It reads a piece at a time.
func holdsAll(text fileset.Content, lines []string) bool {
	longest := 0
	for _, line := range lines {
		longest = max(longest, len(line))
	}
	missing, window := slices.Clone(lines), ""
	reader, piece := text.Reader(), make([]byte, min(text.Len(), 256<<10))
	for n, _ := reader.Read(piece); n > 0 && len(missing) > 0; n, _ = reader.Read(piece) {
		window = window[max(0, len(window)-longest):] + squeeze(string(piece[:n]))
		missing = slices.DeleteFunc(missing, func(line string) bool { return strings.Contains(window, line) })
	}
	return len(missing) == 0
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

// addedLines returns, squeezed, the lines of after that before lacks, and their total size.
func addedLines(before, after string) (added []string, size int) {
	had := map[string]bool{"": true}
	for line := range strings.Lines(before) {
		had[squeeze(line)] = true
	}
	for line := range strings.Lines(after) {
		if line = squeeze(line); !had[line] {
			added, size = append(added, line), size+len(line)
		}
	}
	return added, size
}

// resembles reports whether other holds nearly all of source.
func resembles(other, source string) bool {
	_, missing := addedLines(other, source)
	_, whole := addedLines("", source)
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
