// Package slowtest keeps slow tests out of a plain go test. They run under the
// build tag integration, and whenever -run is given, so that no test that is
// asked for by name passes by being skipped.
package slowtest

import (
	"flag"
	"testing"
)

// Wanted reports whether slow tests are to run.
func Wanted() bool { return tagged || flag.Lookup("test.run").Value.String() != "" }

// Mark skips the test unless slow tests are wanted.
func Mark(t *testing.T) {
	t.Helper()
	if !Wanted() {
		t.Skip("slow; give -tags integration, or name it with -run")
	}
}
