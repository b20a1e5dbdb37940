package schema

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// varsPrefix begins the name of a setting that is one of a candidate's vars.
const varsPrefix = "vars."

// settings returns the candidate's fields that are compared whole, by name.
func (c *Candidate) settings() map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(c).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !slices.Contains([]string{"-", "files", "vars", "meta", "install"}, name) {
			fields[name] = value
		}
	}
	return fields
}

// Differences names the settings that could make another candidate act otherwise, in order. Each variable is one.
func (c *Candidate) Differences(other *Candidate) (names []string) {
	theirs := other.settings()
	for name, value := range c.settings() {
		if !reflect.DeepEqual(value.Interface(), theirs[name].Interface()) {
			names = append(names, name)
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(c.Vars)), slices.Collect(maps.Keys(other.Vars))) {
		if c.Vars[name] != other.Vars[name] {
			names = append(names, varsPrefix+name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// With returns the candidate with the named settings of another, and the files of both.
func (c *Candidate) With(other *Candidate, names []string) *Candidate {
	mixed := *c
	mixed.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Files, other.Files))))
	mixed.Vars = map[string]string{}
	maps.Copy(mixed.Vars, c.Vars)
	for _, name := range names {
		if variable, isVariable := strings.CutPrefix(name, varsPrefix); isVariable {
			mixed.Vars[variable] = other.Vars[variable]
		} else {
			mixed.settings()[name].Set(other.settings()[name])
		}
	}
	return &mixed
}
