package schema

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"evalgate/internal/fileset"
)

// A Task is a goal, its files and its verifiers. task.cue documents the fields.
type Task struct {
	ID          string   `json:"id"`
	Goal        string   `json:"goal"`
	Tags        []string `json:"tags"`
	Shared      []string `json:"shared"`
	RenamedFrom string   `json:"renamed_from"`
	Trials      int      `json:"trials"` // 0 for the suite's
	Timeout     Duration `json:"timeout"`
	Requires    []string `json:"requires"`
	Editable    []Glob   `json:"editable"` // nil for the default rules
	Repo        *Repo    `json:"repo"`
	Image       *Image   `json:"image"`    // its own or the suite's; nil for none
	Prepare     *Prepare `json:"prepare"`  // likewise
	Services    Services `json:"services"` // its own and the suite's
	Harbor      *Harbor  `json:"-"`        // nil unless it is in that format
	Deletes     []string `json:"deletes"`
	NoChange    bool     `json:"no_change"`
	SkipProbes  []string `json:"skip_probes"`

	Response  *Response           `json:"-"` // the reference solution's; nil if it has files alone
	Wrong     map[string]Solution `json:"-"`
	AlsoRight map[string]Solution `json:"-"`

	Verifiers []Verifier  `json:"-"`
	Setup     fileset.Set `json:"-"`
	Expected  fileset.Set `json:"-"`
	Hidden    fileset.Set `json:"-"`
	Digest    string      `json:"-"`
	Pos       Pos         `json:"-"` // where the task is declared
	Origins   []string    `json:"-"` // absolute paths of the files and folders that it was made from
}

// A Glob is a valid doublestar pattern for paths in a workspace.
type Glob string

// UnmarshalText rejects a pattern that is malformed or could match no file.
func (g *Glob) UnmarshalText(source []byte) error {
	pattern := string(source)
	switch {
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("editable: %q is not a valid glob; close each [ and {", pattern)
	case path.Base(pattern+"x") == "x":
		return fmt.Errorf("editable: %q matches no file; write %q", pattern, pattern+"**")
	}
	*g = Glob(path.Clean(pattern))
	return nil
}

// A Verifier is one validated entry of a task's verifiers. What Config means
// is up to the implementation of its kind.
type Verifier struct {
	Kind   string
	Config json.RawMessage // with defaults filled in
	Pos    Pos
}

// HasReference reports whether the task says what a right solution is.
func (t *Task) HasReference() bool {
	return len(t.Expected)+len(t.Deletes) > 0 || t.Response != nil || t.NoChange ||
		t.Harbor != nil && len(t.Harbor.Solution) > 0
}

// Solved lists the paths that the reference solution adds, changes or removes, in no order.
func (t *Task) Solved() []string {
	solved := slices.Clone(t.Deletes)
	for name, f := range t.Expected {
		if start, ok := t.Setup[name]; !ok || !start.Equal(f) {
			solved = append(solved, name)
		}
	}
	return solved
}
