package probe

import (
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/prose"
)

var (
	clauseEnd = regexp.MustCompile(`[.:?!](?:\s|$)|[\n()\[\]{}<>。]`)
	separator = regexp.MustCompile(`(?i),\s+(?:or|and)\s|\sor\s|,\s|,["']|[/|;、]`)
	offers    = regexp.MustCompile(`(?i)\sor\s|[/|]`) // as opposed to a sentence with a comma
	listItem  = regexp.MustCompile(`^\s*(?:(?:[-*•]|\(?(\w{1,2})[.):])\s+(.+)|(\S*[^\s:]))\s*$`)
	gloss     = regexp.MustCompile(`(?::| -| —| \().*`)
)

// otherOptions returns what a goal lists beside the right answer, or nil if it offers no choice that has it.
func otherOptions(goal, right string) []string {
	right = option(right)
	if right == "" {
		return nil
	}
	for _, list := range slices.Concat(listsOfLines(goal), listsInClauses(goal, right)) {
		others := slices.DeleteFunc(slices.Clone(list), func(o string) bool { return option(o) == right || option(o) == "" })
		if len(others) > 0 && slices.ContainsFunc(list, func(o string) bool { return option(o) == right }) {
			return others
		}
	}
	return nil
}

func option(s string) string { return strings.Trim(prose.Bare(prose.Fold(s)), "\"'`") }

// listsOfLines returns the options that have a line each, and their letters or numbers.
func listsOfLines(goal string) [][]string {
	var lists [][]string
	var marks, items []string
	for line := range strings.SplitSeq(goal+"\n", "\n") {
		found := listItem.FindStringSubmatch(line)
		if found == nil {
			lists = append(lists, marks, items)
			marks, items = nil, nil
			continue
		}
		marks = append(marks, found[1])
		items = append(items, gloss.ReplaceAllString(found[2]+found[3], ""))
	}
	return lists
}

// listsInClauses returns lists such as "a, b or c". Their ends run into the
// sentence, so each is cut to as many words as the right answer has.
func listsInClauses(goal, right string) [][]string {
	var lists [][]string
	size := len(strings.Fields(right))
	for _, clause := range clauseEnd.Split(prose.Normal(strings.ReplaceAll(goal, "\n", ". ")), -1) {
		items := separator.Split(clause, -1)
		if len(items) < 2 || len(items) == 2 && !offers.MatchString(clause) && len(strings.Fields(clause)) > 2*size {
			continue
		}
		for i, item := range items {
			words := strings.Fields(item)
			switch {
			case len(words) <= size:
			case i == 0:
				words = words[len(words)-size:]
			case i == len(items)-1:
				words = words[:size]
			}
			items[i] = strings.Join(words, " ")
		}
		lists = append(lists, items)
	}
	return lists
}
