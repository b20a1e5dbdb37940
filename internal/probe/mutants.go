package probe

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
)

const (
	maxMutants     = 12 // for one task
	maxMutatedSize = 256 << 10
)

var flips = map[string]string{
	"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
	"+": "-", "-": "+", "*": "+", "/": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "+=", "++": "--", "--": "++",
	"&&": "||", "||": "&&", "and": "or", "or": "and", "True": "False", "False": "True", "true": "false", "false": "true",
	"min": "max", "max": "min", "-eq": "-ne", "-ne": "-eq", "-lt": "-le", "-le": "-lt", "-gt": "-ge", "-ge": "-gt",
}

// token splits source into strings, words and operators. Comments are added for each language.
const token = `"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`]*`" +
	`|-(?:eq|ne|lt|le|gt|ge)\b|\d+\.\d+|\w+|[-+*/%<>=!&|:]+`

var tokens = map[string]*regexp.Regexp{
	"#":  regexp.MustCompile(`#.*|` + token),
	"//": regexp.MustCompile(`//.*|/\*(?s:.*?)\*/|` + token),
}

// A mutation replaces part of one of the reference's files.
type mutation struct {
	file, name string
	start, end int
	with       string
}

// mutants returns small spoilings of the reference: its hunks undone one by
// one, then operators and constants flipped on the lines that it changes.
func mutants(s *subject) (variants []variant) {
	var undone, flipped []mutation
	for _, name := range s.targets {
		before, after := s.Setup[name].Data, s.solved[name]
		if !s.HasReference() || before.Len()+after.Data.Len() > maxMutatedSize || after.Link != "" {
			continue
		}
		source, l := after.Data.String(), languageOf(name, after)
		hunks := joinAdjacent(udiff.Lines(source, before.String()))
		for _, hunk := range hunks {
			if squeeze(source[hunk.Start:hunk.End]) != squeeze(hunk.New) {
				undone = append(undone, mutation{name, "the hunk undone", hunk.Start, hunk.End, hunk.New})
			}
		}
		if l != nil && l.code {
			flipped = append(flipped, flipsIn(name, source, l, hunks)...)
		}
	}
	if len(undone) == 1 && len(flipped) > 0 {
		undone = nil // it is the untouched workspace
	}
	undone = spread(undone, maxMutants-min(len(flipped), maxMutants/2))
	for _, m := range slices.Concat(undone, spread(flipped, maxMutants-len(undone))) {
		f := s.solved[m.file]
		source := f.Data.String()
		name := fmt.Sprintf("%s:%d: %s", m.file, 1+strings.Count(source[:m.start], "\n"), m.name)
		f.Data = fileset.Text(source[:m.start] + m.with + source[m.end:])
		patch := harness.Patch{Write: s.Expected.With(fileset.Set{m.file: f}), Delete: s.Deletes, Response: s.Response}
		variants = append(variants, variant{name, patch})
	}
	return variants
}

func joinAdjacent(edits []udiff.Edit) (joined []udiff.Edit) {
	for _, e := range edits {
		if last := len(joined) - 1; last >= 0 && joined[last].End == e.Start {
			joined[last].End, joined[last].New = e.End, joined[last].New+e.New
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

func flipsIn(name, source string, l *language, hunks []udiff.Edit) (found []mutation) {
	for _, at := range tokens[l.comment].FindAllStringIndex(source, -1) {
		word := source[at[0]:at[1]]
		with, ok := flips[word]
		if n, err := strconv.Atoi(word); err == nil {
			with, ok = strconv.Itoa(n+1), true
		}
		if ok && slices.ContainsFunc(hunks, func(h udiff.Edit) bool { return h.Start <= at[0] && at[1] <= h.End }) {
			found = append(found, mutation{name, word + " to " + with, at[0], at[1], with})
		}
	}
	return found
}

// spread picks at most n items, evenly spaced.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}
