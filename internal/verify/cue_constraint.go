package verify

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	cuejson "cuelang.org/go/encoding/json"
)

// A cueConstraint is the text of a CUE constraint. Each use compiles it in a
// context of its own, since trials run at once and a context never shrinks.
type cueConstraint string

func (c cueConstraint) compile() cue.Value {
	return cuecontext.New().CompileString(string(c), cue.Filename("cue"))
}

// check returns the mistakes in the constraint itself.
func (c cueConstraint) check() error {
	if err := c.compile().Validate(); err != nil {
		return fmt.Errorf("cue: %s", strings.Join(strings.Fields(cueerrors.Details(err, nil)), " "))
	}
	return nil
}

// validate returns why document does not satisfy the constraint as it stands,
// with no field filled in by unification.
func (c cueConstraint) validate(document any) error {
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	expr, err := cuejson.Extract("data", encoded)
	if err != nil {
		return err
	}
	constraint, ctx := c.compile(), cuecontext.New()
	data := ctx.BuildExpr(expr)
	open := constraint.Unify(data)
	err = cmp.Or(supplied(open, data), open.Validate(cue.Concrete(true)))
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
		lines = append(lines, e.Error())
	}
	return errors.New(strings.Join(lines, "\n"))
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
