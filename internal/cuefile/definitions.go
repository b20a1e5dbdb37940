// Package cuefile evaluates a user's CUE and JSON files, checks them against
// the schema, and explains what is wrong in the user's own terms.
package cuefile

import (
	"fmt"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"

	"evalgate/schema"
)

// unifying is held while the schema is unified with a user's value. That
// evaluates parts of both on demand, which two goroutines may not do at once.
var unifying sync.Mutex

// definitions is the compiled schema.
var definitions = sync.OnceValue(func() cue.Value {
	instance := build.NewContext().NewInstance("", nil)
	entries, _ := schema.Sources.ReadDir(".")
	for _, e := range entries {
		data, _ := schema.Sources.ReadFile(e.Name())
		file, err := ParseCUE(embeddedPrefix+e.Name(), data)
		if err == nil {
			err = instance.AddSyntax(file)
		}
		if err != nil {
			panic(fmt.Sprintf("embedded schema %s: %v", e.Name(), err))
		}
	}
	return cuecontext.New().BuildInstance(instance)
})

// embeddedPrefix marks positions that lie in the schema and not in a user's file.
const embeddedPrefix = "evalgate:"

// Definition returns one of the schema's definitions, such as "#Suite".
func Definition(name string) cue.Value {
	return definitions().LookupPath(cue.MakePath(cue.Def(name)))
}

// FreeKinds returns, for each field of a member of a definition, whether every
// string and whether every number is valid there.
func FreeKinds(definition, member string) map[string]cue.Kind {
	unifying.Lock()
	defer unifying.Unlock()
	def, free := Field(Definition(definition), member), map[string]cue.Kind{}
	for it, err := def.Fields(cue.Optional(true)); err == nil && it.Next(); {
		op, choices := cue.Dereference(it.Value()).Expr()
		if op != cue.OrOp {
			choices = []cue.Value{it.Value()}
		}
		for _, choice := range choices {
			free[it.Selector().Unquoted()] |= unconstrained[fmt.Sprint(choice)]
		}
	}
	return free
}

var unconstrained = map[string]cue.Kind{"string": cue.StringKind, "number": cue.NumberKind}

// Field returns the field of v that names lead to.
func Field(v cue.Value, names ...string) cue.Value {
	selectors := make([]cue.Selector, len(names))
	for i, name := range names {
		selectors[i] = cue.Str(name)
	}
	return v.LookupPath(cue.MakePath(selectors...))
}

// FieldNames lists the fields of v, optional ones included.
func FieldNames(v cue.Value) []string {
	var names []string
	if it, err := StructFields(v, cue.Optional(true)); err == nil {
		for it.Next() {
			names = append(names, it.Selector().Unquoted())
		}
	}
	return names
}
