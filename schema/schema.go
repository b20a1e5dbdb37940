// Package schema defines what evalgate reads and writes: the CUE schemas for
// suites, tasks and reports, the Go types they decode to, and the loader.
// Values that leave this package have been validated; nothing here runs a task.
package schema

import (
	"embed"
	"fmt"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
)

// Sources holds the CUE schemas.
//
//go:embed *.cue
var Sources embed.FS

// unifying is held while the schema is unified with a user's value. That
// evaluates parts of both on demand, which two goroutines may not do at once.
var unifying sync.Mutex

// definitions is the compiled schema.
var definitions = sync.OnceValue(func() cue.Value {
	instance := build.NewContext().NewInstance("", nil)
	entries, _ := Sources.ReadDir(".")
	for _, e := range entries {
		data, _ := Sources.ReadFile(e.Name())
		file, err := parseCUE(embeddedPrefix+e.Name(), data)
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

func definition(name string) cue.Value {
	return definitions().LookupPath(cue.MakePath(cue.Def(name)))
}

func field(v cue.Value, names ...string) cue.Value {
	selectors := make([]cue.Selector, len(names))
	for i, name := range names {
		selectors[i] = cue.Str(name)
	}
	return v.LookupPath(cue.MakePath(selectors...))
}

// fieldNames lists the fields of v, optional ones included.
func fieldNames(v cue.Value) []string {
	var names []string
	if it, err := structFields(v, cue.Optional(true)); err == nil {
		for it.Next() {
			names = append(names, it.Selector().Unquoted())
		}
	}
	return names
}
