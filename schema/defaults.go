package schema

import "cuelang.org/go/cue/cuecontext"

// DefaultGate returns the settings of a suite that says nothing about its gate.
func DefaultGate() Gate {
	var g Gate
	def := definition("#Gate")
	new(checker).decode(cuecontext.New().CompileString("{}"), def, "", &g)
	return g
}
