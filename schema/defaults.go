package schema

// DefaultGate returns the settings of a suite that says nothing about its gate.
func DefaultGate() Gate {
	var g Gate
	def := definition("#Gate")
	new(checker).decode(def.Context().CompileString("{}"), def, "", &g)
	return g
}
