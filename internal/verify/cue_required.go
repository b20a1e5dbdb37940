package verify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

// requireInValidators rewrites a constraint so that list.MatchN, matchN and
// matchIf require the fields that their schemas name. As written, they fill
// those in, out of sight, so that {} matches any struct.
//
// A field that a schema spells out is marked with !. A hidden field or a
// definition may also be read as a value, so the schema is given a twin of it
// that is marked. Any other reference is made to require the fields of its value.
func requireInValidators(file *ast.File) (*ast.File, error) {
	if len(validatorCalls(file)) == 0 {
		return file, nil
	}
	ast.Walk(file, nil, func(node ast.Node) {
		switch n := node.(type) {
		case *ast.File:
			n.Decls = withTwins(n.Decls)
		case *ast.StructLit:
			n.Elts = withTwins(n.Elts)
		}
	})
	file, err := reparse(file, "")
	if err != nil {
		return nil, err
	}
	calls := validatorCalls(file)
	ast.Walk(file, nil, func(node ast.Node) {
		if f, ok := node.(*ast.Field); ok && strings.HasSuffix(helperName(f), twinSuffix) {
			requireTwin(f)
		}
	})
	for _, call := range calls {
		last := len(call.Args) - 1
		switch calledName(call) {
		case "MatchN":
			call.Args[last] = decided(requiring(call.Args[last]))
		case "matchN":
			call.Args[last] = eachRequired(call.Args[last])
		case "matchIf":
			requireAll(call.Args)
		}
	}
	return reparse(file, fieldsOfDefinitions())
}

// reparse returns file and more text, with no node shared and each reference resolved afresh.
func reparse(file *ast.File, more string) (*ast.File, error) {
	source, err := format.Node(file)
	if err != nil {
		return nil, err
	}
	return parser.ParseFile(file.Filename, string(source)+more)
}

func validatorCalls(file *ast.File) (calls []*ast.CallExpr) {
	ast.Walk(file, nil, func(node ast.Node) {
		if call, ok := node.(*ast.CallExpr); ok && len(call.Args) > 0 {
			switch calledName(call) {
			case "MatchN", "matchN", "matchIf":
				calls = append(calls, call)
			}
		}
	})
	return calls
}

// calledName returns a function's name without its package.
func calledName(call *ast.CallExpr) (name string) {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		name = fun.Name
	case *ast.SelectorExpr:
		name, _, _ = ast.LabelName(fun.Sel)
	}
	return strings.TrimPrefix(name, "__")
}

const twinSuffix = "_required_"

// withTwins adds a twin of each hidden field and definition.
func withTwins(decls []ast.Decl) []ast.Decl {
	for _, decl := range decls {
		if f, ok := decl.(*ast.Field); ok && helperName(f) != "" {
			label := ast.NewIdent(helperName(f) + twinSuffix)
			ast.SetRelPos(label, token.Newline)
			decls = append(decls, &ast.Field{Label: label, Value: f.Value})
		}
	}
	return decls
}

func requireTwin(twin *ast.Field) {
	original := strings.TrimSuffix(helperName(twin), twinSuffix)
	chooses := false
	ast.Walk(twin.Value, nil, func(node ast.Node) {
		if x, ok := node.(*ast.BinaryExpr); ok && x.Op == token.OR {
			chooses = chooses || slices.ContainsFunc(alternatives(x), isStruct)
		}
	})
	twin.Value = requiring(twin.Value)
	if chooses && strings.Contains(original, "#") { // anyOf leaves its structs open
		twin.Value = matchN("2", ast.NewIdent(original), twin.Value)
	}
}

func isStruct(expr ast.Expr) bool {
	_, ok := expr.(*ast.StructLit)
	return ok
}

// helperName returns the name of a hidden field or a definition, or else "".
func helperName(f *ast.Field) string {
	if label, ok := f.Label.(*ast.Ident); ok && isHelper(label) {
		return label.Name
	}
	return ""
}

func isHelper(name *ast.Ident) bool { return strings.ContainsAny(name.Name[:1], "_#") }

// twinOf returns a reference to the twin of what expr names, or nil if that has none.
func twinOf(expr ast.Expr) ast.Expr {
	name, ok := expr.(*ast.Ident)
	if !ok || !isHelper(name) || strings.HasSuffix(name.Name, twinSuffix) {
		return nil
	}
	_, isValue := name.Node.(ast.Expr) // a let or an alias resolves to its declaration
	_, isVariable := name.Scope.(ast.Clause)
	if !isValue || isVariable {
		return nil
	}
	return ast.NewIdent(name.Name + twinSuffix)
}

// requiring returns a schema that requires the fields that expr names. It may change expr.
func requiring(expr ast.Expr) ast.Expr {
	if twin := twinOf(expr); twin != nil {
		return twin
	}
	switch x := expr.(type) {
	case *ast.StructLit:
		requireDecls(x.Elts)
		return distribute(x)
	case *ast.ListLit:
		requireAll(x.Elts)
	case *ast.Ellipsis:
		x.Type = requiring(x.Type)
	case *ast.Comprehension:
		x.Value = &ast.StructLit{Elts: []ast.Decl{&ast.EmbedDecl{Expr: requiring(x.Value)}}}
	case *ast.ParenExpr:
		x.X = requiring(x.X)
	case *ast.Alias:
		x.Expr = requiring(x.Expr)
	case *ast.BinaryExpr:
		return requiredOperation(x)
	case *ast.CallExpr:
		return requiredCall(x)
	case *ast.Ident:
		if x.Node != nil { // not a type, such as int
			return withFieldsOfValue(x)
		}
	case *ast.SelectorExpr, *ast.IndexExpr:
		return withFieldsOfValue(x)
	}
	return expr
}

func requiredOperation(x *ast.BinaryExpr) ast.Expr {
	switch x.Op {
	case token.AND:
		x.X, x.Y = requiring(x.X), requiring(x.Y)
	case token.OR:
		options := alternatives(x)
		requireAll(options)
		return anyOf(ast.NewList(options...))
	case token.ADD, token.SUB, token.MUL, token.QUO: // a validator sees 2.0 as 2, which only a bound takes for a float
		return ast.NewBinExpr(token.AND, &ast.UnaryExpr{Op: token.GEQ, X: x}, &ast.UnaryExpr{Op: token.LEQ, X: x})
	}
	return x
}

// alternatives lists those of a disjunction, less any mark of a default.
func alternatives(expr ast.Expr) []ast.Expr {
	if x, ok := expr.(*ast.BinaryExpr); ok && x.Op == token.OR {
		return append(alternatives(x.X), alternatives(x.Y)...)
	}
	if x, ok := expr.(*ast.UnaryExpr); ok && x.Op == token.MUL {
		return alternatives(x.X)
	}
	return []ast.Expr{expr}
}

// anyOf stands for the disjunction of a list, which would hide a required field that is missing.
func anyOf(list ast.Expr) ast.Expr {
	atLeastOne := &ast.UnaryExpr{Op: token.GEQ, X: ast.NewLit(token.INT, "1")}
	return ast.NewCall(ast.NewIdent("__matchN"), atLeastOne, list)
}

// distribute turns {x, a | b} into the choice of {x, a} and {x, b}, so that a
// struct that is closed still allows the fields of its alternatives.
func distribute(s *ast.StructLit) ast.Expr {
	for i, decl := range s.Elts {
		embedded, ok := decl.(*ast.EmbedDecl)
		if !ok || len(alternatives(embedded.Expr)) == 1 {
			continue
		}
		choices := &ast.ListLit{}
		for _, option := range alternatives(embedded.Expr) {
			choice := &ast.StructLit{Elts: slices.Clone(s.Elts)}
			choice.Elts[i] = &ast.EmbedDecl{Expr: option}
			choices.Elts = append(choices.Elts, distribute(choice))
		}
		return anyOf(choices)
	}
	for _, decl := range s.Elts {
		if embedded, ok := decl.(*ast.EmbedDecl); ok {
			embedded.Expr = requiring(embedded.Expr)
		}
	}
	return s
}

func requireAll(exprs []ast.Expr) {
	for i, expr := range exprs {
		exprs[i] = requiring(expr)
	}
}

func requireDecls(decls []ast.Decl) {
	for _, decl := range decls {
		switch d := decl.(type) {
		case *ast.Comprehension:
			requiring(d)
		case *ast.Field:
			if helperName(d) != "" {
				continue
			}
			d.Value = requiring(d.Value)
			if d.Constraint == token.ILLEGAL && !isPattern(d.Label) {
				d.Constraint = token.NOT
			}
		}
	}
}

func isPattern(label ast.Label) bool {
	if alias, ok := label.(*ast.Alias); ok {
		label, _ = alias.Expr.(ast.Label)
	}
	_, ok := label.(*ast.ListLit)
	return ok
}

func requiredCall(call *ast.CallExpr) ast.Expr {
	if len(call.Args) != 1 {
		return call
	}
	switch calledName(call) {
	case "and":
		call.Args[0] = eachRequired(call.Args[0])
	case "or":
		return anyOf(eachRequired(call.Args[0]))
	case "close":
		if !isStruct(call.Args[0]) {
			return withFieldsOfValue(call)
		}
		requireAll(call.Args)
	case "Unmarshal":
		return withFieldsOfValue(call)
	}
	return call
}

// eachRequired is requiring for a list of schemas, which must stay a list.
func eachRequired(list ast.Expr) ast.Expr {
	if _, spelt := list.(*ast.ListLit); spelt || twinOf(list) != nil {
		return requiring(list)
	}
	item := ast.NewIdent("item" + twinSuffix)
	return ast.NewList(&ast.Comprehension{
		Clauses: []ast.Clause{&ast.ForClause{Value: item, Source: list}},
		Value:   &ast.StructLit{Elts: []ast.Decl{&ast.EmbedDecl{Expr: withFieldsOfValue(item)}}},
	})
}

// maxValueDepth is how deep withFieldsOfValue looks. CUE has no recursion, so each level is a definition.
const maxValueDepth = 12

// withFieldsOfValue returns a schema for what matches expr and has each field that its value has.
func withFieldsOfValue(expr ast.Expr) ast.Expr {
	definition := ast.NewIdent(fmt.Sprintf("_fieldsOf%d", maxValueDepth))
	applied := ast.NewBinExpr(token.AND, definition, ast.NewStruct("value", expr))
	fields := ast.NewSel(&ast.ParenExpr{X: applied}, "fields")
	return matchN("2", expr, fields)
}

// decided returns a schema that an incomplete match fails outright: list.MatchN would count it.
func decided(schema ast.Expr) ast.Expr { return matchN("0", matchN("0", schema)) }

var decidedWording = regexp.MustCompile(`matchN\(0, \[matchN\(0, \[(.*)\]\)\]\) matches`)

// asWritten takes the plainest marks of the rewriting out of one of CUE's messages.
func asWritten(message string) string {
	return strings.ReplaceAll(decidedWording.ReplaceAllString(message, "$1 matches"), twinSuffix, "")
}

func matchN(count string, schemas ...ast.Expr) ast.Expr {
	return ast.NewCall(ast.NewIdent("__matchN"), ast.NewLit(token.INT, count), ast.NewList(schemas...))
}

func fieldsOfDefinitions() string {
	const level = `
_fieldsOf%d: {
	value: _
	let iterable = [for v in value {0}] != _|_
	let inner = {for k, v in value {"\(k)": (_fieldsOf%d & {"value": v}).fields}}
	fields: [
		if iterable if (value & {}) != _|_ {{for k, _ in value {(k)!: inner[k]}}},
		if iterable if (value & [...]) != _|_ {[for i, _ in value {inner["\(i)"]}, ...]},
		_,
	][0]
}`
	source := "\n_fieldsOf0: fields: _"
	for depth := range maxValueDepth {
		source += fmt.Sprintf(level, depth+1, depth)
	}
	return source
}
