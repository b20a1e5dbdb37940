package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
)

// A cueConstraint is the text of a CUE constraint. Each use compiles it in a
// context of its own, since trials run at once and a context never shrinks.
type cueConstraint string

// A compiled is a constraint that is ready for data.
type compiled struct {
	value    cue.Value
	written  *ast.File
	computes bool // see joinNumberKinds
}

func (c cueConstraint) compile() (compiled, error) {
	written, err := parser.ParseFile("cue", string(c))
	if err != nil {
		return compiled{}, err
	}
	computes := joinNumberKinds(written)
	file, err := requireInValidators(written)
	if err != nil {
		return compiled{}, err
	}
	return compiled{cuecontext.New().BuildFile(file), written, computes}, nil
}

// check returns the mistakes in the constraint itself.
func (c cueConstraint) check() error {
	// As it is written first, so that a mistake is found at its own line.
	err := cuecontext.New().CompileString(string(c), cue.Filename("cue")).Validate()
	if err == nil {
		_, err = c.compile()
	}
	if err != nil {
		return fmt.Errorf("cue: %s", strings.Join(strings.Fields(cueerrors.Details(err, nil)), " "))
	}
	return nil
}

// validate returns why document does not satisfy the constraint as it stands,
// with no field filled in by unification. As in JSON, 20 and 20.0 are one number.
func (c cueConstraint) validate(document any) error {
	constraint, err := c.compile()
	if err != nil {
		return err
	}
	document = withoutUnnamedFields(document, constraint.written)
	err = satisfies(cueData(document, asInt), constraint.value)
	if err != nil && constraint.computes && satisfies(cueData(document, asIntOrFloat), constraint.value) == nil {
		return nil
	}
	return err
}

// satisfies returns why the data in expr does not satisfy constraint.
func satisfies(expr ast.Expr, constraint cue.Value) error {
	ctx := cuecontext.New()
	data := ctx.BuildExpr(expr)
	open := constraint.Unify(data)
	err := cmp.Or(supplied(open, data), open.Validate(cue.Concrete(true)))
	if err == nil {
		return nil
	}
	// Data that is closed rules out the alternatives that it lacks fields for.
	closed := ctx.BuildExpr(ast.NewStruct(ast.NewIdent("#data"), expr)).LookupPath(cue.MakePath(cue.Def("#data")))
	if u := constraint.Unify(closed); u.Validate(cue.Concrete(true)) == nil && supplied(u, data) == nil {
		return nil
	}
	var lines []string
	for _, e := range cueerrors.Errors(err) {
		lines = append(lines, asWritten(e.Error()))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// joinNumberKinds rewrites a constraint for data whose whole numbers are all
// ints. It reports whether the constraint may still compute a whole float.
func joinNumberKinds(file *ast.File) (computes bool) {
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Field:
			if _, isName := n.Label.(*ast.Ident); isName {
				ast.Walk(n.Value, visit, nil)
				return false
			}
		case *ast.SelectorExpr:
			ast.Walk(n.X, visit, nil)
			return false
		case *ast.Ident:
			if n.Name == "float" && n.Node == nil {
				n.Name = "number"
			}
		case *ast.BasicLit:
			if n.Kind == token.FLOAT {
				if digits, ok := wholeNumber(strings.ReplaceAll(n.Value, "_", "")); ok {
					n.Kind, n.Value = token.INT, digits
				}
			}
		case *ast.BinaryExpr:
			computes = computes || slices.Contains([]token.Token{token.ADD, token.SUB, token.MUL, token.QUO}, n.Op)
		case *ast.CallExpr:
			computes = true
		}
		return true
	}
	ast.Walk(file, visit, nil)
	return computes
}

// withoutUnnamedFields drops the top-level fields that a constraint cannot
// reach, since CUE takes about a kilobyte for each value that it is given.
func withoutUnnamedFields(document any, constraint *ast.File) any {
	fields, ok := document.(map[string]any)
	if !ok {
		return document
	}
	named := map[string]any{}
	for _, decl := range constraint.Decls {
		switch d := decl.(type) {
		case *ast.ImportDecl, *ast.LetClause:
		case *ast.Field:
			name, _, err := ast.LabelName(d.Label)
			if err != nil { // a pattern, or a name that is computed
				return document
			}
			if value, ok := fields[name]; ok {
				named[name] = value
			}
		default:
			return document
		}
	}
	return named
}

// supplied names the first field of unified that data does not have.
func supplied(unified, data cue.Value) error {
	unified, _ = unified.Default()
	it, err := unified.Fields()
	if data.Kind() == cue.ListKind {
		var list cue.Iterator
		list, err = unified.List()
		it = &list
	}
	for err == nil && it.Next() {
		own := data.LookupPath(cue.MakePath(it.Selector()))
		if !own.Exists() {
			return fmt.Errorf("%v is missing", cue.MakePath(append(data.Path().Selectors(), it.Selector())...))
		}
		if err := supplied(it.Value(), own); err != nil {
			return err
		}
	}
	return nil
}
