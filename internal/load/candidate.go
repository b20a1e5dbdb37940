package load

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/privacy"
	"evalgate/schema"
)

// applyPreset fills candidate from its preset, and then again from the fields
// that the user wrote. name is the candidate's field path.
func (c *checker) applyPreset(user cue.Value, name string, candidate *schema.Candidate) {
	if candidate.Preset == "" {
		return
	}
	preset := cuefile.Field(cuefile.Definition("#Presets"), candidate.Preset)
	written, err := user.MarshalJSON()
	if !preset.Exists() || err != nil {
		return // which has been reported
	}
	if candidate.Model != "" && slices.Contains(cuefile.FieldNames(preset), "model") {
		preset = preset.FillPath(cue.ParsePath("model"), candidate.Model)
	}
	settings, err := preset.MarshalJSON()
	if err != nil {
		model := cuefile.Field(cuefile.Definition("#Presets"), candidate.Preset).
			LookupPath(cue.MakePath(cue.Str("model").Required()))
		c.Addf(c.Pos(cuefile.Field(user, "model").Pos(), user.Pos()), "%s: preset %q needs a model%s", name,
			candidate.Preset, cuefile.Meaning(model))
		return
	}
	_ = json.Unmarshal(settings, candidate) // a test decodes each preset
	candidate.OwnRun = cuefile.Field(user, "run").Exists()
	if candidate.OwnRun && !cuefile.Field(user, "program").Exists() && !strings.Contains(string(written), "$0") {
		candidate.Program, candidate.Version = "", schema.Command{} // its command finds the agent some other way
	}
	_ = json.Unmarshal(written, candidate) // what is wrong with it has been reported
}

// checkLay validates the candidate's Lay, and adds the sources to its Files.
func (c *checker) checkLay(user cue.Value, name string, suite *schema.Suite, candidate *schema.Candidate,
	detached bool) {
	for i, files := range []map[string]schema.Laid{candidate.Lay.Workspace, candidate.Lay.Home} {
		place := []string{"workspace", "home"}[i]
		for _, to := range slices.Sorted(maps.Keys(files)) {
			at := c.Pos(cuefile.Field(user, "lay", place, to).Pos())
			label := cuefile.Join(name+".lay."+place, to)
			source := files[to].Source
			if !fs.ValidPath(to) || strings.ContainsRune(to, 0) || slices.Contains(strings.Split(to, "/"), ".git") {
				c.Addf(at, "%s: want a relative path such as \"docs/AGENTS.md\", with no \"..\", \".git\" or final slash", label)
			}
			if source == "" {
				continue
			}
			if !slices.Contains(candidate.Files, source) {
				candidate.Files = append(candidate.Files, source)
			}
			if _, err := os.Stat(suite.Path(source)); err != nil && !detached {
				c.Addf(at, "%s: %q does not exist; paths are relative to the suite's folder", label, source)
			} else if err == nil && privacy.Hides(suite)(suite.Path(source)) {
				c.Addf(at, "%s: %q is private to the suite, so no trial may see it; "+
					"keep the candidate's files in a folder of their own", label, source)
			}
		}
	}
}
