package load

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"cuelang.org/go/cue"

	"evalgate/internal/fileset"
	"evalgate/internal/rawjson"
	"evalgate/schema"
)

// notDigested are the task fields that do not affect a trial, or that do so
// only through the files they stand for.
var notDigested = []string{"id", "tags", "renamed_from", "trials", "setup", "expected", "hidden", "shared", "wrong", "also_right", "repo"}

// digest hashes the task's files and its fields as the author wrote them,
// before defaults, so that new fields and defaults never show as drift.
// Baselines store the result: the encoding must never change.
func digest(t *schema.Task, withheld fileset.Set, authored []byte) (string, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(authored, &fields); err != nil {
		return "", err
	}
	for _, name := range notDigested {
		delete(fields, name)
	}
	canonical, err := canonicalJSON(fields)
	if err != nil {
		return "", err
	}
	setup := t.Setup
	if withheld != nil {
		setup = withheld.With(setup)
	}
	h := sha256.New()
	h.Write(canonical)
	for _, files := range []fileset.Set{setup, t.Expected, t.Hidden} {
		fmt.Fprintf(h, "\n%d files\n", len(files))
		files.Hash(h)
	}
	if t.Image != nil {
		fmt.Fprintf(h, "image %s\n", t.Image.Ref)
	}
	t.Services.Hash(h)
	if r := t.Response; r != nil {
		fmt.Fprintf(h, "answer %q\n", r.Answer)
		for _, call := range r.ToolCalls {
			fmt.Fprintf(h, "call %q %q\n", call.Name, call.Args)
		}
	}
	return fmt.Sprintf("sha256:%x", h.Sum(nil)), nil
}

// canonicalJSON encodes fields with the keys sorted at every depth.
func canonicalJSON(fields map[string]json.RawMessage) ([]byte, error) {
	sorted := make(map[string]any, len(fields))
	for name, raw := range fields {
		value, err := rawjson.Decode(raw)
		if err != nil {
			return nil, err
		}
		sorted[name] = value
	}
	return json.Marshal(sorted)
}

// authoredJSON returns one field as its author wrote it, in the form that digests take.
func authoredJSON(name string, user cue.Value) ([]byte, error) {
	authored, err := user.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return canonicalJSON(map[string]json.RawMessage{name: authored})
}

// inheriting returns a copy of a task that is to take a setting of the suite's. Its digest is that of mark.
func inheriting(task *schema.Task, mark []byte) *schema.Task {
	t := *task
	t.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(mark))
	return &t
}
