package schema

import (
	"path/filepath"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"evalgate/internal/text"
)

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

// ReadManifest reads a manifest, in CUE or JSON, that may name only these tasks.
func ReadManifest(name string, tasks []*Task) (*Manifest, error) {
	data, err := ReadText(name, maxSourceBytes)
	if err != nil {
		return nil, err
	}
	return ParseManifest(name, data, tasks)
}

// ParseManifest is ReadManifest for text in hand. An optimiser may have written
// it, so it can neither import from a module nor embed a file.
func ParseManifest(name string, data []byte, tasks []*Task) (*Manifest, error) {
	name = filepath.Clean(name)
	c := &checker{root: ".", fallback: Pos{name, 1, 1}}
	file, err := parseCUE(name, data)
	if err != nil {
		c.addCUE(err)
		return nil, c.problems.err()
	}
	if needsModule(file) {
		c.addf(c.fallback, "a manifest stands alone; remove its imports and attributes")
		return nil, c.problems.err()
	}
	var m Manifest
	user := cuecontext.New().BuildFile(file)
	c.decode(user, definition("#Manifest"), "", &m)
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		ids[i] = t.ID
	}
	for i, change := range m.Changes {
		for list, named := range map[string][]string{"fixes": change.Fixes, "at_risk": change.AtRisk} {
			for j, id := range named {
				if !slices.Contains(ids, id) {
					at := user.LookupPath(cue.MakePath(cue.Str("changes"), cue.Index(i), cue.Str(list), cue.Index(j)))
					c.addf(c.pos(at.Pos()), "changes[%d].%s: unknown task %q%s", i, list, id, text.Suggest(id, ids))
				}
			}
		}
	}
	return &m, c.problems.err()
}
