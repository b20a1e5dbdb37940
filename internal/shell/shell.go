// Package shell turns the commands that suites declare into argv lists.
package shell

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"evalgate/schema"
)

// rootVariable names the suite's folder in a command's environment.
const rootVariable = "EVALGATE_ROOT"

// Argv returns the argv for a candidate's or an invariant's command. In a
// list, a word that begins with $EVALGATE_ROOT begins with root instead.
func Argv(c schema.Command, root string) []string {
	if c.Argv == nil {
		return []string{"/bin/sh", "-c", quoteOwnVariables(c.Shell)}
	}
	argv := slices.Clone(c.Argv)
	for i, word := range argv {
		for _, prefix := range []string{"$" + rootVariable, "${" + rootVariable + "}"} {
			if rest, ok := strings.CutPrefix(word, prefix); ok && (rest == "" || rest[0] == '/') {
				argv[i] = root + rest
			}
		}
	}
	return argv
}

// quoteOwnVariables quotes each bare $EVALGATE_* in script, so that a suite
// keeps working in a folder whose path has spaces. A script that does not
// parse is left for the shell to complain about.
func quoteOwnVariables(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	var quotes []uint
	quote := func(word *syntax.Word) {
		for _, part := range word.Parts {
			if p, ok := part.(*syntax.ParamExp); ok && p.Param != nil && strings.HasPrefix(p.Param.Value, "EVALGATE_") {
				quotes = append(quotes, p.Pos().Offset(), p.End().Offset())
			}
		}
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			for _, word := range node.Args {
				quote(word)
			}
		case *syntax.WordIter:
			for _, word := range node.Items {
				quote(word)
			}
		}
	}
	slices.Sort(quotes)
	for _, at := range slices.Backward(quotes) {
		script = script[:at] + `"` + script[at:]
	}
	return script
}

var notFound = regexp.MustCompile(`(?m)([^\s:/]+): (?:command )?not found$`)

// MissingProgram returns the program that a shell could not find on PATH, if
// that is what its exit status and output say. It returns "" otherwise.
func MissingProgram(code int, output string) string {
	if code != 127 {
		return ""
	}
	for _, m := range notFound.FindAllStringSubmatchIndex(output, -1) {
		name, isPath := output[m[2]:m[3]], m[2] > 0 && output[m[2]-1] == '/'
		if _, err := exec.LookPath(name); err != nil && !isPath {
			return name
		}
	}
	return ""
}

// ProgramFolders are where package managers put a project's programs.
var ProgramFolders = []string{".venv/bin", "venv/bin", "node_modules/.bin"}
