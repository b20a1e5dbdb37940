package baseline

import "evalgate/gate"

// An Update is what came of recording a baseline. Its verdict is a pass if
// the baseline was written, and its drift is against the previous version.
type Update struct {
	*gate.Decision
	Previous string `json:"previous_version,omitempty"`
	Path     string `json:"path,omitempty"` // relative to the suite's folder
}
