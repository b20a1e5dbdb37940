package schema

import (
	"bytes"
	"slices"
)

// UsesNetwork reports whether any of the task's verifiers may use the network.
func (t *Task) UsesNetwork() bool {
	// Config is compact JSON, in which a string's quotes are escaped.
	return slices.ContainsFunc(t.Verifiers, func(v Verifier) bool { return bytes.Contains(v.Config, []byte(`"network":true`)) })
}
