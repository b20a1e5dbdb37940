package schema

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// A Harness is the user's own way of making and judging trials. harness.cue documents the fields.
type Harness struct {
	Preset    string   `json:"preset"`
	Run       Command  `json:"run"`
	Args      []string `json:"args"`
	Format    string   `json:"format"`
	Files     []string `json:"files"`
	Timeout   Duration `json:"timeout"`
	PassScore *float64 `json:"pass_score"`
	MaxScore  float64  `json:"max_score"`
	System    string   `json:"system"`
	Prompt    string   `json:"prompt"`
	Scorer    string   `json:"scorer"`

	// Sums has a hash of each of its files, by the path from the suite's folder.
	Sums map[string]string `json:"-"`
	// Shared are those that a candidate names too, as a configuration with the prompt in it. The sum omits the agent.
	Shared []string `json:"-"`
	// Origins are the absolute paths of those, and of any that it names and git ignores.
	Origins []string `json:"-"`
}

// Settings returns all that is written of it but its time limit, in a form to compare.
func (h Harness) Settings() string {
	h.Timeout = Duration{}
	settings, _ := json.Marshal(h) // it is plain data
	return string(settings)
}

// Digest covers its settings and its files. It is "" for no harness.
func (h *Harness) Digest() string {
	if h == nil {
		return ""
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %q", h.Settings(), h.Sums)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// A Roll is the tasks of a harness: the digest of each, by id. A format may give "" for all.
type Roll map[string]string

// Roll returns the report's tasks.
func (r *Report) Roll() Roll {
	roll := make(Roll, len(r.Tasks))
	for _, t := range r.Tasks {
		roll[t.TaskID] = t.Digest
	}
	return roll
}

// Enrolled returns a copy of a suite with a harness, which has these tasks.
func (s *Suite) Enrolled(roll Roll) *Suite {
	enrolled := *s
	enrolled.Tasks = nil
	for _, id := range slices.Sorted(maps.Keys(roll)) {
		enrolled.Tasks = append(enrolled.Tasks, &Task{ID: id, Digest: roll[id], Origins: s.Harness.Origins})
	}
	return &enrolled
}
