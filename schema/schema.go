// Package schema defines what evalgate reads and writes: the CUE schemas for
// suites, tasks and reports, and the plain Go types that they decode to. It does no I/O.
package schema

import "embed"

// Sources holds the CUE schemas.
//
//go:embed *.cue
var Sources embed.FS
