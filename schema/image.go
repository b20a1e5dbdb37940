package schema

import (
	"encoding/json"
	"slices"

	"evalgate/internal/fileset"
)

// Dockerfile is the file that an image's build context is built from.
const Dockerfile = "Dockerfile"

// An Image is the container that a task's commands run in. image.cue documents the fields.
type Image struct {
	Ref       string  `json:"ref"` // for a build, a name made from Context once it is loaded
	Build     string  `json:"build"`
	CPUs      float64 `json:"cpus"`
	MemoryMB  int64   `json:"memory_mb"`
	Processes int     `json:"processes"`

	BuildTimeout Duration    `json:"build_timeout"`
	Context      fileset.Set `json:"-"` // nil if Ref is not built
}

// UnmarshalJSON accepts a struct, or a reference that stands for one. The
// latter leaves the limits at zero, for the loader to fill in.
func (i *Image) UnmarshalJSON(data []byte) error {
	type fields Image
	if data[0] != '"' {
		return json.Unmarshal(data, (*fields)(i))
	}
	*i = Image{}
	return json.Unmarshal(data, &i.Ref)
}

// AllImages reports whether every task runs in a container.
func (s *Suite) AllImages() bool {
	return len(s.Tasks) > 0 && !slices.ContainsFunc(s.Tasks, func(t *Task) bool { return t.Image == nil })
}
