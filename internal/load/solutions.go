package load

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
	"evalgate/internal/rawjson"
	"evalgate/schema"
)

// inlineSolution is what #Solution decodes to.
type inlineSolution struct {
	inlineFiles
	Answer    json.RawMessage   `json:"answer"`
	ToolCalls []schema.ToolCall `json:"tool_calls"`
}

// response returns nil for a solution of files alone. JSON gets one spelling, since it is digested.
func (s inlineSolution) response() *schema.Response {
	if s.Answer == nil && s.ToolCalls == nil {
		return nil
	}
	r := &schema.Response{ToolCalls: s.ToolCalls}
	if json.Unmarshal(s.Answer, &r.Answer) != nil {
		r.Answer = string(sortedJSON(s.Answer))
	}
	for i, call := range r.ToolCalls {
		r.ToolCalls[i].Args = sortedJSON(call.Args)
	}
	return r
}

// sortedJSON returns a value with its keys in order and no needless escape, or nil for no value.
func sortedJSON(raw json.RawMessage) json.RawMessage {
	value, err := rawjson.Decode(raw)
	if err != nil {
		return nil
	}
	sorted, _ := rawjson.Marshal(value) // it was just decoded
	return sorted
}

// solutions joins the subfolders of wrong/ or also_right/ with those declared inline at user.
func (t *taskLoader) solutions(
	folder string, inline map[string]inlineSolution, user cue.Value,
) map[string]schema.Solution {
	var names []string
	if slices.Contains(t.entries, folder) {
		entries, err := os.ReadDir(filepath.Join(t.dir, folder))
		if err != nil {
			t.Addf(t.task.Pos, "%v; %s must be a folder of solutions, each a folder", err, folder)
		}
		for _, e := range entries {
			if !fileset.IsLitter(e.Name()) && e.Name() != ".gitkeep" {
				names = append(names, e.Name())
				t.entries = append(t.entries, path.Join(folder, e.Name()))
			}
		}
	}
	for name := range inline {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	solutions := map[string]schema.Solution{}
	for _, name := range names {
		files := t.files(path.Join(folder, name), inline[name].inlineFiles, cuefile.Field(user, name))
		solutions[name] = schema.Solution{Files: files, Response: inline[name].response()}
	}
	return solutions
}

// checkNoChange holds a task whose right answer is to do nothing to its word.
func (t *taskLoader) checkNoChange(user cue.Value) {
	at := t.Pos(user.Pos())
	switch {
	case !t.task.NoChange:
	case len(t.task.Expected)+len(t.task.Deletes) > 0:
		t.Addf(at, "no_change: the task also has a reference solution; remove one or the other")
	case len(t.task.Wrong) == 0:
		t.Addf(at, "no_change: nothing shows that the verifiers can reject; add a wrong solution in wrong/<name>/")
	}
}
