package schema

// A Manifest states what some changes should do. manifest.cue documents the fields.
type Manifest struct {
	Changes []Change `json:"changes"`
}

// A Change is one entry of a manifest.
type Change struct {
	Files  []string `json:"files"`
	Reason string   `json:"reason"`
	Fixes  []string `json:"fixes,omitempty"`
	AtRisk []string `json:"at_risk,omitempty"`
}
