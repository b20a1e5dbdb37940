// Package ballast makes the garbage collector run less often in a small heap. Import it for that effect.
// It imports next to nothing, so that it is in place before other packages are initialised.
package ballast

import "os"

// ballast is never touched, so it takes no memory, but the garbage collector
// counts it as live. Without it, starting and loading a suite collect every few megabytes.
// A higher GOGC would do the same, but multiply the peak of a large suite.
var ballast []byte //nolint:unused // it only has to be reachable

func init() {
	if len(os.Args) > 1 { // a supervisor has no arguments, and there may be hundreds
		ballast = make([]byte, 16<<20)
	}
}
