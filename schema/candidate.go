package schema

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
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

	OwnRun bool `json:"-"` // Run is not the preset's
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
	if notes == nil {
		return "`" + c.CommandLine() + "`"
	}
	return "`" + c.CommandLine() + "` (" + strings.Join(notes, ", ") + ")"
}

// applyPreset fills candidate from its preset, and then again from the fields
// that the user wrote. name is the candidate's field path.
func (c *checker) applyPreset(user cue.Value, name string, candidate *Candidate) {
	if candidate.Preset == "" {
		return
	}
	preset := field(definition("#Presets"), candidate.Preset)
	written, err := user.MarshalJSON()
	if !preset.Exists() || err != nil {
		return // which has been reported
	}
	if candidate.Model != "" && slices.Contains(fieldNames(preset), "model") {
		preset = preset.FillPath(cue.ParsePath("model"), candidate.Model)
	}
	settings, err := preset.MarshalJSON()
	if err != nil {
		model := field(definition("#Presets"), candidate.Preset).LookupPath(cue.MakePath(cue.Str("model").Required()))
		c.addf(c.pos(field(user, "model").Pos(), user.Pos()), "%s: preset %q needs a model%s", name, candidate.Preset, meaning(model))
		return
	}
	_ = json.Unmarshal(settings, candidate) // a test decodes each preset
	if candidate.OwnRun = field(user, "run").Exists(); candidate.OwnRun && !field(user, "program").Exists() && !strings.Contains(string(written), "$0") {
		candidate.Program, candidate.Version = "", Command{} // its command finds the agent some other way
	}
	_ = json.Unmarshal(written, candidate) // what is wrong with it has been reported
}

// checkLay validates the candidate's Lay, and adds the sources to its Files.
func (c *checker) checkLay(user cue.Value, name string, suite *Suite, candidate *Candidate, detached bool) {
	for i, files := range []map[string]Laid{candidate.Lay.Workspace, candidate.Lay.Home} {
		place := []string{"workspace", "home"}[i]
		for _, to := range slices.Sorted(maps.Keys(files)) {
			at, label, source := c.pos(field(user, "lay", place, to).Pos()), join(name+".lay."+place, to), files[to].Source
			if !fs.ValidPath(to) || strings.ContainsRune(to, 0) || slices.Contains(strings.Split(to, "/"), ".git") {
				c.addf(at, "%s: want a relative path such as \"docs/AGENTS.md\", with no \"..\", \".git\" or final slash", label)
			}
			if source == "" {
				continue
			}
			if !slices.Contains(candidate.Files, source) {
				candidate.Files = append(candidate.Files, source)
			}
			if _, err := os.Stat(suite.Path(source)); err != nil && !detached {
				c.addf(at, "%s: %q does not exist; paths are relative to the suite's folder", label, source)
			} else if err == nil && suite.Hides()(suite.Path(source)) {
				c.addf(at, "%s: %q is private to the suite, so no trial may see it; keep the candidate's files in a folder of their own", label, source)
			}
		}
	}
}

// Hides returns a test of whether a path, with links resolved, is or lies in a
// .git, something Private, or what a link at the top of a private folder leads to.
func (s *Suite) Hides() func(path string) bool {
	private := map[string]bool{}
	add := func(path string) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			private[resolved] = true
		}
	}
	for _, path := range s.Private() {
		add(path)
		entries, _ := os.ReadDir(path)
		for _, e := range entries {
			if e.Type()&fs.ModeSymlink != 0 {
				add(filepath.Join(path, e.Name()))
			}
		}
	}
	return func(path string) bool {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if private[path] || filepath.Base(path) == ".git" {
				return true
			}
		}
		return false
	}
}
