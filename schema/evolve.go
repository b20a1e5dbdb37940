package schema

import "slices"

// Evolve says how a candidate is improved. evolve.cue documents the fields.
type Evolve struct {
	Optimiser string `json:"optimiser"`
	HeldOut   string `json:"held_out"`
}

// Split returns the tasks that a digest may show, and those that are held out.
func (s *Suite) Split() (visible, heldOut []*Task) {
	for _, t := range s.Tasks {
		if slices.Contains(t.Tags, s.Evolve.HeldOut) {
			heldOut = append(heldOut, t)
		} else {
			visible = append(visible, t)
		}
	}
	return visible, heldOut
}
