package baseline

import "evalgate/gate"

// An Update is what came of recording a baseline. Its verdict is a pass unless
// it was refused, and its drift and tasks are against the previous version.
type Update struct {
	*gate.Decision
	Previous string         `json:"previous_version,omitempty"`
	Accepted []gate.Finding `json:"accepted_regressions,omitempty"`
	Path     string         `json:"path,omitempty"` // relative to the suite's folder; "" if there is nothing to write
	Written  bool           `json:"written"`
}
