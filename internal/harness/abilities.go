package harness

import "evalgate/internal/sandbox"

// Abilities says what the machine's sandbox offers the engine's trials.
func (e *Engine) Abilities() sandbox.Abilities {
	if e.suite.AllImages() {
		return sandbox.Abilities{}
	}
	return sandbox.AbilitiesOf(e.box)
}
