package load

import (
	"cuelang.org/go/cue/cuecontext"

	"evalgate/schema"

	"evalgate/internal/cuefile"
)

// DefaultGate returns the settings of a suite that says nothing about its gate.
func DefaultGate() schema.Gate {
	var g schema.Gate
	def := cuefile.Definition("#Gate")
	new(checker).Decode(cuecontext.New().CompileString("{}"), def, "", &g)
	return g
}
