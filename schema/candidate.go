package schema

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Candidate is an agent under test, with its preset's settings filled in.
// Its JSON is hashed, so a field that is not set must stay out of it.
type Candidate struct {
	Name    string                     `json:"-"`
	Run     Command                    `json:"run"`
	Builtin string                     `json:"builtin"`
	Files   []string                   `json:"files"` // the sources of Lay included
	Read    []string                   `json:"read"`
	Env     []string                   `json:"env"`
	Network bool                       `json:"network"`
	Timeout Duration                   `json:"timeout"`
	Meta    map[string]json.RawMessage `json:"meta"`

	Preset  string            `json:"preset,omitzero"`
	Model   string            `json:"model,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Program string            `json:"program,omitzero"`
	Install string            `json:"install,omitzero"`
	Version Command           `json:"version,omitzero"`
	Output  string            `json:"output,omitzero"`
	Keys    []string          `json:"keys,omitzero"`
	Gateway []string          `json:"gateway,omitzero"`
	Vars    map[string]string `json:"vars,omitzero"`
	Lay     Lay               `json:"lay,omitzero"`
	Git     bool              `json:"git,omitzero"`
	Prepare *Prepare          `json:"prepare,omitzero"`

	Services Services `json:"services,omitzero"` // without their Content

	OwnRun bool `json:"-"` // Run is not the preset's

	// Lent are the paths of Read that belong to the files of which Files is a copy.
	Lent []string `json:"-"`

	// BuiltFrom, unless it is nil, is the part of Files that Prepare is given.
	BuiltFrom []string `json:"-"`
}

// Lay holds the files that a candidate puts in each trial, by their paths there.
type Lay struct {
	Workspace map[string]Laid `json:"workspace"`
	Home      map[string]Laid `json:"home"`
}

// Laid is a file or folder of the suite's or, if Source is "", a file that holds Text.
type Laid struct{ Source, Text string }

// UnmarshalJSON accepts a path, or an object with the text.
func (l *Laid) UnmarshalJSON(data []byte) error {
	if *l = (Laid{}); data[0] == '"' {
		return json.Unmarshal(data, &l.Source)
	}
	type object Laid
	return json.Unmarshal(data, (*object)(l))
}

// Secrets names the variables that the candidate is passed when they are set.
func (c *Candidate) Secrets() []string { return slices.Concat(c.Env, c.Keys, c.Gateway) }

// CommandLine returns the command with its args, as it would be typed. The
// script of a preset is left out, and its program stands for it.
func (c *Candidate) CommandLine() string {
	args := Command{Argv: c.Args}.String()
	switch {
	case c.Preset != "" && !c.OwnRun:
		return strings.TrimSpace(c.Program + " " + args)
	case args != "":
		return c.Run.String() + " " + args
	}
	return c.Run.String()
}

// Identity says what the candidate runs. Its model, variables and files are
// what a change is expected to vary, and are no part of it.
func (c *Candidate) Identity() string {
	if c.Builtin != "" {
		return "the built-in " + c.Builtin
	}
	if c.Run.String() == "" && c.Preset == "" {
		return "whatever the harness runs"
	}
	var notes []string
	if c.Preset != "" {
		notes = append(notes, "preset "+c.Preset)
	}
	if c.Preset != "" && c.OwnRun {
		notes = append(notes, "its own run")
	}
	if c.Program != "" && (c.Preset == "" || c.OwnRun) {
		notes = append(notes, "program "+c.Program)
	}
	if c.Output != c.Preset {
		notes = append(notes, "output "+c.Output)
	}
	for _, name := range c.Services.Names() {
		notes = append(notes, "service "+name+" `"+c.Services[name].Run.String()+"`")
	}
	if notes == nil {
		return "`" + c.CommandLine() + "`"
	}
	return "`" + c.CommandLine() + "` (" + strings.Join(notes, ", ") + ")"
}
