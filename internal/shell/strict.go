package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"evalgate/schema"
)

// recheck repeats the last status as that of a plain command, which sh -e
// heeds everywhere but in a condition.
const recheck = "(exit $?); "

// Strict returns the argv for a verifier's command, in which a failure early
// in a pipe or a list is not hidden by what follows it. A script with a pipe
// runs in bash, since Debian's sh has no pipefail.
func Strict(c schema.Command) []string {
	if c.Argv != nil {
		return c.Argv
	}
	script, piped := c.Shell, strings.Contains(c.Shell, "|")
	if file, err := syntax.NewParser().Parse(strings.NewReader(script), ""); err == nil {
		script, piped = addRechecks(script, file), hasPipe(file)
	}
	if piped {
		return []string{"bash", "--posix", "-e", "-o", "pipefail", "-c", script}
	}
	return []string{"/bin/sh", "-e", "-c", script}
}

func hasPipe(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		if cmd, ok := node.(*syntax.BinaryCmd); ok && (cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll) {
			return true
		}
	}
	return false
}

// addRechecks puts recheck after each statement whose failure sh -e ignores.
// It goes in front of what comes next, where no here-document or comment can be.
func addRechecks(script string, file *syntax.File) string {
	inserts := map[uint]string{}
	for node := range syntax.Preorder(file) {
		list, done := body(node)
		for i, stmt := range list {
			switch {
			case !ignored(stmt):
			case i+1 < len(list):
				inserts[list[i+1].Pos().Offset()] = recheck
			case done.IsValid() && (stmt.Semicolon.IsValid() || stmt.End().Line() < done.Line()):
				inserts[done.Offset()] = recheck
			case done.IsValid():
				inserts[done.Offset()] = "; " + recheck
			}
		}
	}
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(inserts))) {
		script = script[:at] + inserts[at] + script[at:]
	}
	return script
}

// body returns the statements directly in node, other than its condition, and
// for a loop the place of its "done".
func body(node syntax.Node) (list []*syntax.Stmt, done syntax.Pos) {
	switch n := node.(type) {
	case *syntax.File:
		list = n.Stmts
	case *syntax.Block:
		list = n.Stmts
	case *syntax.Subshell:
		list = n.Stmts
	case *syntax.IfClause:
		list = n.Then
	case *syntax.CaseItem:
		list = n.Stmts
	case *syntax.ForClause:
		return n.Do, n.DonePos
	case *syntax.WhileClause:
		return n.Do, n.DonePos
	}
	return list, done
}

// ignored reports whether stmt can fail without sh -e ending the script.
func ignored(stmt *syntax.Stmt) bool {
	if stmt.Negated {
		return true
	}
	last := func(list []*syntax.Stmt) bool { return len(list) > 0 && ignored(list[len(list)-1]) }
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return cmd.Op == syntax.AndStmt && !leaves(cmd.Y) || cmd.Op == syntax.OrStmt && ignored(cmd.Y)
	case *syntax.Block:
		return last(cmd.Stmts)
	case *syntax.CaseClause:
		return slices.ContainsFunc(cmd.Items, func(item *syntax.CaseItem) bool { return last(item.Stmts) })
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			if last(cmd.Then) {
				return true
			}
		}
	}
	return false
}

// leaves reports whether stmt ends in a jump. In `a && exit 1`, a is a
// condition, and its failure is the way on.
func leaves(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Block:
		return len(cmd.Stmts) > 0 && leaves(cmd.Stmts[len(cmd.Stmts)-1])
	case *syntax.CallExpr:
		return len(cmd.Args) > 0 && slices.Contains([]string{"exit", "return", "break", "continue"}, cmd.Args[0].Lit())
	}
	return false
}
