package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"evalgate/schema"
)

var builtins = strings.Fields(`. : [ alias break cd command continue echo eval exec exit export false getopts hash kill local
printf pwd read readonly return set shift source test times trap true type ulimit umask unalias unset wait`)

// Programs returns the programs that a command names and expects on PATH.
func Programs(c schema.Command) []string {
	names, functions := c.Argv[:min(len(c.Argv), 1):min(len(c.Argv), 1)], []string{}
	if file, err := syntax.NewParser().Parse(strings.NewReader(c.Shell), ""); err == nil {
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				names = append(names, call.Args[0].Lit())
			} else if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
				functions = append(functions, function.Name.Value)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == "" || strings.ContainsAny(name, "/$") || slices.Contains(builtins, name) || slices.Contains(functions, name)
	})
}
