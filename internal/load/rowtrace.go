package load

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"

	"evalgate/internal/cuefile"
	"evalgate/internal/text"
)

// A trace is a second copy of the suite's file, rewritten so that each row
// keeps what it yields, and its errors, to itself. Tasks are named but not evaluated:
//
//	for row in rows if row.on {tasks: (row.id): {...}}
//
// becomes
//
//	_evalgateLoop0: {for key, row in rows {"\(key)": {
//		"key": key, "row": row, "yield": {if row.on {tasks: (row.id): {"0": true, if false {...}}}}
//	}}}
type trace struct {
	loops        map[string]*loop        // by the hidden field that holds each one's turns
	declarations map[string]*declaration // by the field that each leaves in its tasks
	followed     map[ast.Node]bool
}

// The fields of a turn.
const keyField, rowField, yieldField = "key", "row", "yield"

// A loop is a `for` clause that tasks come from.
type loop struct {
	clause *ast.ForClause
	source string // what it ranges over, as written
}

// A declaration is a field of tasks inside a loop.
type declaration struct {
	pos     token.Pos
	namedBy map[ast.Node]bool // what its label depends on, loops among it
	hasGoal bool              // it spells out a goal
	partial bool              // it only adds to a task, as several rows may
}

// evaluate returns the trace of the suite's file, if that makes tasks in a loop.
func (t *trace) evaluate(root, name string) (traced cue.Value, found bool) {
	t.loops, t.declarations, t.followed = map[string]*loop{}, map[string]*declaration{}, map[ast.Node]bool{}
	quiet := &cuefile.Checker{Root: root} // the suite's own evaluation has reported its problems
	source, ok := quiet.Parse(name)
	if !ok {
		return traced, false
	}
	for _, file := range source.Files() {
		t.rewriteDecls(file.Decls, []string{"tasks"}, false)
	}
	if len(t.loops) == 0 {
		return traced, false
	}
	return source.Build(), true
}

// rewriteDecls rewrites the body of a struct, from which the fields in path lead to the tasks.
func (t *trace) rewriteDecls(decls []ast.Decl, path []string, looped bool) {
	for i, decl := range decls {
		switch d := decl.(type) {
		case *ast.EmbedDecl:
			t.rewriteExpr(d.Expr, path, looped)
		case *ast.Field:
			if len(path) > 0 && isNamed(d, path[0]) {
				t.rewriteExpr(d.Value, path[1:], looped)
			} else if len(path) == 0 && looped && isRegular(d) {
				t.rewriteTask(d)
			}
		case *ast.Comprehension:
			if d.Fallback == nil && (len(path) == 0 || declares(d.Value, path[0])) {
				t.rewriteExpr(d.Value, path, looped || slices.ContainsFunc(d.Clauses, isFor))
				decls[i] = t.rewriteClauses(d.Clauses, d.Value)
			}
		}
	}
}

func (t *trace) rewriteExpr(expr ast.Node, path []string, looped bool) {
	if t.followed[expr] {
		return
	}
	t.followed[expr] = true
	switch x := expr.(type) {
	case *ast.StructLit:
		t.rewriteDecls(x.Elts, path, looped)
	case *ast.ParenExpr:
		t.rewriteExpr(x.X, path, looped)
	case *ast.BinaryExpr:
		t.rewriteExpr(x.X, path, looped)
		t.rewriteExpr(x.Y, path, looped)
	case *ast.Alias:
		t.rewriteExpr(x.Expr, path, looped)
	case *ast.LetClause:
		t.rewriteExpr(x.Expr, path, looped)
	case *ast.SelectorExpr:
		name, _, _ := ast.LabelName(x.Sel)
		t.rewriteExpr(x.X, append([]string{name}, path...), false)
	case *ast.Ident: // as in tasks: _generated
		t.rewriteExpr(x.Node, path, false)
	}
}

// rewriteClauses returns what stands for the comprehension of clauses and body.
func (t *trace) rewriteClauses(clauses []ast.Clause, body ast.Expr) ast.Decl {
	next := slices.IndexFunc(clauses, isFor)
	if next != 0 {
		if next > 0 {
			body = structOf(t.rewriteClauses(clauses[next:], body))
			clauses = clauses[:next]
		}
		// A comprehension may not begin with let, or have no clause.
		return &ast.Comprehension{Clauses: slices.Concat(when(true), clauses), Value: body}
	}
	clause := clauses[0].(*ast.ForClause)
	name := fmt.Sprintf("_evalgateLoop%d", len(t.loops))
	source, _ := format.Node(clause.Source) // it was parsed
	t.loops[name] = &loop{clause, text.Line(string(source))}
	if clause.Key == nil || clause.Key.Name == "_" {
		clause.Key = ast.NewIdent("evalgateKey")
	}
	if clause.Value.Name == "_" {
		clause.Value = ast.NewIdent("evalgateRow")
	}
	use := func(variable *ast.Ident) ast.Expr {
		return &ast.Ident{Name: variable.Name, Scope: clause, Node: variable}
	}
	turn := structOf(
		fieldOf(keyField, use(clause.Key)),
		fieldOf(rowField, use(clause.Value)),
		fieldOf(yieldField, structOf(t.rewriteClauses(clauses[1:], body))),
	)
	label := &ast.Interpolation{Elts: []ast.Expr{
		ast.NewLit(token.STRING, `"\(`), use(clause.Key), ast.NewLit(token.STRING, `)"`),
	}}
	turns := &ast.Comprehension{Clauses: clauses[:1], Value: structOf(&ast.Field{Label: label, Value: turn})}
	return &ast.Field{Label: ast.NewIdent(name), Value: structOf(turns)}
}

func (t *trace) rewriteTask(f *ast.Field) {
	value := &f.Value
	if alias, ok := f.Value.(*ast.Alias); ok {
		value = &alias.Expr
	}
	d := &declaration{pos: f.Pos(), namedBy: map[ast.Node]bool{}}
	collectDependencies(f.Label, d.namedBy)
	d.hasGoal = declares(*value, "goal")
	if body, ok := (*value).(*ast.StructLit); ok && !d.hasGoal {
		d.partial = !slices.ContainsFunc(body.Elts, func(decl ast.Decl) bool {
			f, isField := decl.(*ast.Field)
			_, embeds := decl.(*ast.EmbedDecl)
			return embeds || isField && !isRegular(f) // it fills in a template
		})
	}
	name := fmt.Sprint(len(t.declarations))
	t.declarations[name] = d
	// The task stays, or the imports and lets that only it uses would be errors.
	unused := &ast.Comprehension{Clauses: when(false), Value: structOf(&ast.EmbedDecl{Expr: *value})}
	*value = structOf(fieldOf(name, ast.NewBool(true)), unused)
}

// collectDependencies adds to found the declarations and loops that node refers to, however indirectly.
func collectDependencies(node ast.Node, found map[ast.Node]bool) {
	ast.Walk(node, func(n ast.Node) bool {
		ident, ok := n.(*ast.Ident)
		if !ok {
			return true
		}
		target := ident.Node
		if clause, ok := ident.Scope.(ast.Clause); ok {
			target = clause
		}
		if target != nil && !found[target] {
			found[target] = true
			collectDependencies(target, found)
		}
		return true
	}, nil)
}

// declares reports whether node spells out a field of this name at its top level.
func declares(node ast.Node, name string) (found bool) {
	ast.Walk(node, func(n ast.Node) bool {
		f, isField := n.(*ast.Field)
		found = found || isField && isNamed(f, name)
		return !isField
	}, nil)
	return found
}

func isNamed(f *ast.Field, name string) bool {
	label, _, _ := ast.LabelName(f.Label)
	return label == name
}

// isRegular reports whether f is data: not hidden, a definition or a pattern.
func isRegular(f *ast.Field) bool {
	switch label := f.Label.(type) {
	case *ast.ListLit:
		return false
	case *ast.Ident:
		return label.Name[0] != '_' && label.Name[0] != '#'
	}
	return true
}

func isFor(clause ast.Clause) bool {
	_, ok := clause.(*ast.ForClause)
	return ok
}

func when(condition bool) []ast.Clause {
	return []ast.Clause{&ast.IfClause{Condition: ast.NewBool(condition)}}
}

func structOf(decls ...ast.Decl) *ast.StructLit { return &ast.StructLit{Elts: decls} }

// fieldOf quotes the name, so that it hides none of the user's.
func fieldOf(name string, value ast.Expr) *ast.Field {
	return &ast.Field{Label: ast.NewString(name), Value: value}
}
