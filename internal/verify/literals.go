package verify

import (
	"encoding/json"
	"regexp/syntax"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
)

// patternLiterals returns the stretches of plain text in a regular expression.
func patternLiterals(source string) []string {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil
	}
	var texts []string
	for queue := []*syntax.Regexp{parsed}; len(queue) > 0; queue = append(queue[1:], queue[0].Sub...) {
		if queue[0].Op != syntax.OpLiteral {
			continue
		}
		plain := string(queue[0].Rune)
		texts = append(texts, plain)
		if queue[0].Flags&syntax.FoldCase != 0 { // the parser has made it upper case
			texts = append(texts, strings.ToLower(plain))
		}
	}
	return texts
}

// cueLiterals returns the strings and numbers that CUE or JSON source gives as values.
func cueLiterals(source string) []string {
	file, err := parser.ParseFile("", source)
	if err != nil {
		return nil
	}
	var texts []string
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field:
			ast.Walk(node.Value, visit, nil)
			return false
		case *ast.BasicLit:
			value, err := literal.Unquote(node.Value)
			if err != nil {
				value = node.Value // a number
			}
			texts = append(texts, value)
		}
		return true
	}
	ast.Walk(file, visit, nil)
	return texts
}

// schemaLiterals is cueLiterals for a JSON Schema, given as a struct or as text.
func schemaLiterals(field json.RawMessage) []string {
	var source string
	if json.Unmarshal(field, &source) != nil {
		source = string(field)
	}
	return slices.DeleteFunc(cueLiterals(source), func(value string) bool { return slices.Contains(jsonTypes, value) })
}

var jsonTypes = []string{"array", "boolean", "integer", "null", "number", "object", "string"}

// Values returns the strings and numbers in a JSON value, less its keys.
func Values(value json.RawMessage) []string { return cueLiterals(string(value)) }
