// Package testresult reads what test runners report: JUnit XML, TAP, and the
// output of `go test -json`, `jest --json` and `cargo test`. Each is read as a
// stream. What the results must be is for its callers to say.
package testresult

import "io"

// A Parser reads one format. It may stop before the end of its input.
type Parser func(io.Reader) ([]Case, error)

// A Status is how a test ended.
type Status int

// The statuses, from worst to best.
const (
	Failed  Status = iota // first, so unset never passes
	Errored               // it broke before it could assert anything
	Skipped               // or expected to fail
	Passed
)

// A Case is one test's result. A failure outside any test, such as a package
// that does not build, is a Case too.
type Case struct {
	Suite   string // the innermost JUnit suite
	Class   string // the class, module or package; may be empty
	Name    string // a subtest's is "parent/child"
	Status  Status
	Message string  // why it did not pass
	Seconds float64 // 0 if not reported
	Score   string  // its JUnit property of that name, as written

	Outer     string // the JUnit suites around Suite, each followed by " > "
	File      string // the test's source; "" if not reported
	Copy      int    // tells apart tests that are known to be distinct, though named alike
	Group     bool   // it only stands for other tests, and the runner does not count it
	Inherited bool   // it failed only because a subtest did
}

// ID returns the test's name, after its class if it has one.
func (c Case) ID() string {
	if c.Class == "" || c.Name == "" {
		return c.Class + c.Name
	}
	return c.Class + "." + c.Name
}

// skipHollow marks as skipped each test that passed only because all of its
// subtests were skipped.
func skipHollow(cases []Case) []Case {
	type key struct{ class, name string }
	parents := map[key]bool{}
	ancestors := func(c Case, visit func(key)) {
		for i := range len(c.Name) {
			if c.Name[i] == '/' {
				visit(key{c.Class, c.Name[:i]})
			}
		}
	}
	for _, c := range cases {
		ancestors(c, func(k key) { parents[k] = true })
	}
	ran := map[key]bool{}
	for _, c := range cases {
		if c.Status != Skipped && !parents[key{c.Class, c.Name}] {
			ancestors(c, func(k key) { ran[k] = true })
		}
	}
	for i, c := range cases {
		if k := (key{c.Class, c.Name}); c.Status == Passed && parents[k] && !ran[k] {
			cases[i].Status, cases[i].Message = Skipped, "all of its subtests were skipped"
		}
	}
	return cases
}
