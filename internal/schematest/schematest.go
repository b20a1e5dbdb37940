// Package schematest lists the fields of a suite, for tests that must account for each.
package schematest

import (
	"maps"
	"slices"
	"testing"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
)

// Fields returns the path of each field that holds no further fields, sorted.
// A map or a list of structs adds "*", a task's fields are under "tasks.*", and a
// verifier's are under its kind:
//
//	gate.tags.*.max_drop
//	tasks.*.verifiers.llm_judge.examples.*.passes
//
// What may be a string or a struct, as an image may, is listed along with its fields.
func Fields() []string {
	found := map[string]bool{}
	walk("", cuefile.Definition("#Suite"), found)
	return slices.Sorted(maps.Keys(found))
}

// Cover fails the test unless table has an entry for each of Fields, and no other.
func Cover[T any](t *testing.T, table map[string]T) {
	t.Helper()
	fields := Fields()
	for _, field := range fields {
		if _, ok := table[field]; !ok {
			t.Errorf("the table has no entry for the field %s", field)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(table)) {
		if !slices.Contains(fields, field) {
			t.Errorf("the table has an entry for %s, which is no field", field)
		}
	}
}

// checkedApart names the definitions of the fields that the schema leaves open
// and the loader checks one by one.
var checkedApart = map[string]string{"tasks.*": "#TaskFields", "tasks.*.verifiers": "#Verifiers"}

func walk(path string, v cue.Value, found map[string]bool) {
	if name, ok := checkedApart[path]; ok {
		v = cuefile.Definition(name)
	}
	for _, form := range forms(v) {
		members := members(path, form)
		if len(members) == 0 {
			found[path] = true
		}
		for name, member := range members {
			if path != "" {
				name = path + "." + name
			}
			walk(name, member, found)
		}
	}
}

// forms returns the alternatives of v, if it may be a struct or something else.
func forms(v cue.Value) []cue.Value {
	kind := v.IncompleteKind()
	op, options := cue.Dereference(v).Expr()
	if op == cue.OrOp && kind&cue.StructKind != 0 {
		return options
	}
	return []cue.Value{v}
}

// members returns the fields of v, with "*" for the elements of a map or a list if they can have fields.
func members(path string, v cue.Value) map[string]cue.Value {
	all := map[string]cue.Value{}
	if v.IncompleteKind() == cue.StructKind {
		it, err := v.Fields(cue.Optional(true))
		if err != nil {
			panic(path + ": " + err.Error())
		}
		for it.Next() {
			all[it.Selector().Unquoted()] = it.Value()
		}
	}
	if len(all) > 0 {
		return all
	}
	for _, selector := range []cue.Selector{cue.AnyString, cue.AnyIndex} {
		element := v.LookupPath(cue.MakePath(selector))
		kind := element.IncompleteKind()
		_, apart := checkedApart[path+".*"]
		if element.Exists() && (apart || kind != cue.TopKind && kind&cue.StructKind != 0) {
			all["*"] = element
		}
	}
	return all
}
