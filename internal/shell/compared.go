package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"evalgate/schema"
)

// comparers are the programs whose arguments can be an expected result.
var comparers = strings.Fields("[ test grep egrep fgrep jq awk echo printf")

// Compared returns the texts that a command may compare a result with: what it
// gives to a program such as grep or test, its here-documents, and its inline programs.
func Compared(c schema.Command) []string {
	texts := comparedIn(c.Argv)
	file, err := syntax.NewParser().Parse(strings.NewReader(c.Shell), "")
	if err != nil {
		return texts
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, plainText(word.Parts))
			}
			texts = append(texts, comparedIn(words)...)
		case *syntax.BinaryTest:
			if word, ok := node.Y.(*syntax.Word); ok {
				texts = append(texts, plainText(word.Parts))
			}
		case *syntax.Redirect:
			if node.Hdoc != nil {
				texts = append(texts, plainText(node.Hdoc.Parts))
			} else if node.Op == syntax.WordHdoc {
				texts = append(texts, plainText(node.Word.Parts))
			}
		}
	}
	return texts
}

func comparedIn(argv []string) []string {
	var texts []string
	for i := 1; i < len(argv); i++ {
		switch before := argv[i-1]; {
		case strings.HasPrefix(argv[i], "-"):
		case slices.Contains(comparers, argv[0]):
			texts = append(texts, strings.Trim(argv[i], "^$"))
		case before == "-c" && strings.HasSuffix(argv[0], "sh"):
			texts = append(texts, Compared(schema.Command{Shell: argv[i]})...)
		case before == "-c" || before == "-e":
			texts = append(texts, argv[i])
		}
	}
	return texts
}

// plainText returns a word without its quotes and expansions.
func plainText(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(part.Value)
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(plainText(part.Parts))
		}
	}
	return b.String()
}
