package testresult

import (
	"regexp"
	"slices"
	"strings"
)

// parameters matches a name such as test_add[1-2] or adds(int)[1].
var parameters = regexp.MustCompile(`(?s)^([^\s\[(]+)[\[(].*[\])]$`)

// BareName returns the test's name without its parameters.
func (c Case) BareName() string { return parameters.ReplaceAllString(c.Name, "$1") }

var separators = strings.NewReplacer("::", ".", " > ", ".")

// Is reports whether name is the test's name, with or without its parameters,
// after any number of the last parts of its class. It may also be spelt as
// pytest, cargo, Jest or Vitest prints it.
func (c Case) Is(name string) bool {
	if c.Class != "" && name == strings.ReplaceAll(c.Class, ".", " ")+" "+c.Name {
		return true
	}
	dotted := name
	if module, rest, ok := strings.Cut(name, ".py::"); ok {
		dotted = strings.ReplaceAll(module, "/", ".") + "." + rest
	}
	dotted = separators.Replace(strings.TrimPrefix(dotted, c.File+" > "))
	bare := Case{Class: c.Class, Name: c.BareName()}
	return slices.ContainsFunc([]string{name, dotted, strings.ReplaceAll(name, " > ", "/")}, func(spelt string) bool {
		return c.endsWith(spelt) || bare.endsWith(spelt)
	})
}

func (c Case) endsWith(name string) bool {
	rest, ok := strings.CutSuffix(c.ID(), name)
	if !ok || len(name) < len(c.Name) {
		return false
	}
	return rest == "" || strings.HasSuffix(rest, ".") || strings.HasSuffix(rest, "/")
}

// Under reports whether name is the test, a test above it, its whole class or its file.
func (c Case) Under(name string) bool {
	for i := range len(c.Name) {
		if c.Name[i] == '/' && (Case{Class: c.Class, Name: c.Name[:i]}).Is(name) {
			return true
		}
	}
	return c.Is(name) || name == c.Class || name == c.File
}

// A Key is equal for the records of one test.
type Key struct {
	Suite, File, Class, Name string
	Copy                     int
}

// Key returns what tells the test from all others.
func (c Case) Key() Key { return Key{c.Suite, c.File, c.Class, c.Name, c.Copy} }

// Distinct returns each test once, with its worst result. Some runners write a
// record for each attempt.
func Distinct(cases []Case) []Case {
	var distinct []Case
	at := map[Key]int{}
	for _, c := range cases {
		i, seen := at[c.Key()]
		if !seen {
			at[c.Key()] = len(distinct)
			distinct = append(distinct, c)
		} else if c.Status < distinct[i].Status {
			distinct[i] = c
		}
	}
	return distinct
}

// numberCopies sets Copy, for a format in which each record is another test.
func numberCopies(cases []Case) []Case {
	seen := map[Key]int{}
	for i, c := range cases {
		cases[i].Copy = seen[c.Key()]
		seen[c.Key()]++
	}
	return cases
}

// rankCopies sets Copy, for a format in which each record is another test and their order may change from run to run.
// Namesakes are numbered by result, passes first, so one pass fewer always shows.
func rankCopies(cases []Case) []Case {
	seen := map[Key]int{}
	for _, status := range []Status{Passed, Failed, Errored, Skipped} {
		for i, c := range cases {
			if c.Status == status {
				cases[i].Copy = seen[c.Key()]
				seen[c.Key()]++
			}
		}
	}
	return cases
}
