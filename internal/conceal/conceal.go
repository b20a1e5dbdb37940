// Package conceal keeps a task's answers out of text that others may read.
package conceal

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// minPart is the shortest part of an answer that is not taken for a coincidence.
// A whole answer may be shorter, and is then concealed where it stands as a word.
const minPart = 6

const withheld = "[withheld]"

// For returns a function that blanks any line or quoted string of the task's answers
// that the candidate was not given. A confined candidate cannot have read them, but
// its own partly right work, or an unconfined one, may hold some.
func For(task *schema.Task) func(string) string {
	given := func(part string) bool {
		for _, f := range task.Setup {
			if f.Data.Contains(part) {
				return true
			}
		}
		return strings.Contains(task.Goal, part)
	}
	all, inGoal := answers(task), word.FindAllString(task.Goal, -1)
	return func(log string) string {
		parts, short := foundIn(log, all)
		for _, part := range parts {
			for _, spelling := range spellings(part) {
				if strings.Contains(log, spelling) && !given(part) {
					log = strings.ReplaceAll(log, spelling, withheld)
				}
			}
		}
		return word.ReplaceAllStringFunc(log, func(w string) string {
			if short[w] && !slices.Contains(inGoal, w) {
				return withheld
			}
			return w
		})
	}
}

// foundIn returns what a log holds of some answers: their parts, and the words of
// each that has no line long enough to be a part. It holds one line of them at a time.
func foundIn(log string, answers []fileset.Content) (parts []string, short map[string]bool) {
	inLog := func(spelling string) bool { return strings.Contains(log, spelling) }
	found, short := map[string]bool{}, map[string]bool{}
	for _, answer := range answers {
		words, allShort := map[string]bool{}, true
		for line := range answer.Lines() {
			for _, part := range partsOf(line) {
				if slices.ContainsFunc(spellings(part), inLog) {
					found[part] = true
				}
			}
			allShort = allShort && len(strings.TrimSpace(line)) < minPart
			if allShort {
				for _, w := range shortWords(line) {
					words[w] = true
				}
			}
		}
		if allShort {
			maps.Copy(short, words)
		}
	}
	// The longest go first, or blanking a part of one would leave the rest.
	longest := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	return slices.SortedFunc(maps.Keys(found), longest), short
}

var (
	quoted = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'`)
	// word also takes in a diff's line numbers, whose blanking would show what was blanked.
	word = regexp.MustCompile(`@@ [-+\d, ]+ @@|[\pL\d_]+(?:[.,:/][\pL\d_]+)*`)
)

// partsOf returns a line of an answer, and the strings that it quotes.
func partsOf(line string) []string {
	parts := []string{strings.TrimSpace(line)}
	if strings.ContainsAny(line, `"'`) {
		for _, found := range quoted.FindAllStringSubmatch(line, -1) {
			parts = append(parts, strings.TrimSpace(strings.TrimSuffix(found[1]+found[2], `\n`)))
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return len(part) < minPart })
}

// shortWords returns the words of a line. One character alone is left:
// it is all over any log, and its gaps would show it.
func shortWords(line string) []string {
	return slices.DeleteFunc(word.FindAllString(line, -1), func(w string) bool { return len(w) < 2 })
}

// spellings returns a text as it is, and as it stands inside a quoted string.
func spellings(part string) []string {
	spelt := []string{part}
	for _, escaped := range []string{strconv.Quote(part), strconv.QuoteToASCII(part)} {
		spelt = append(spelt, escaped[1:len(escaped)-1])
	}
	return slices.Compact(spelt)
}

// answers returns every text that gives a task away: its expected and hidden
// files, its other right solutions, and what its verifiers expect inline.
func answers(task *schema.Task) []fileset.Content {
	sets := []fileset.Set{task.Expected, task.Hidden}
	texts := slices.Concat(verify.Describe(task).Secrets, responseTexts(task.Response))
	for _, solution := range task.AlsoRight {
		sets = append(sets, solution.Files)
		texts = append(texts, responseTexts(solution.Response)...)
	}
	if task.Harbor != nil {
		sets = append(sets, task.Harbor.Tests, task.Harbor.Solution)
	}
	var all []fileset.Content
	for _, inline := range texts {
		all = append(all, fileset.Text(inline))
	}
	for _, files := range sets {
		for _, f := range files {
			all = append(all, f.Data)
		}
	}
	return all
}

// responseTexts returns a solution's answer and the values of its calls' arguments. r may be nil.
func responseTexts(r *schema.Response) []string {
	if r == nil {
		return nil
	}
	texts := []string{r.Answer}
	for _, call := range r.ToolCalls {
		texts = append(texts, verify.Values(call.Args)...)
	}
	return texts
}
