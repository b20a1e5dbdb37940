package gate

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"evalgate/schema"
)

// A Difference is a setting that is not the same in the baseline and the run.
// It is shown beside the verdict and never blocks.
type Difference struct {
	Field    string `json:"field"`
	Baseline string `json:"baseline"`
	Current  string `json:"current"`
}

func differences(old, current schema.Metadata) []Difference {
	was, is := settings(old), settings(current)
	// An image that only one of them names is drift, or belongs to a task that was not run.
	for ref, id := range current.Images {
		if before, ok := old.Images[ref]; ok {
			was["image "+ref], is["image "+ref] = before, id
		}
	}
	if old.SandboxBackend != "" && current.SandboxBackend != "" { // not every report has one
		was["sandbox_backend"], is["sandbox_backend"] = old.SandboxBackend, current.SandboxBackend
	}
	return append(differingFields(was, is), judgeDifferences(old.Judges, current.Judges)...)
}

func differingFields(was, is map[string]string) []Difference {
	fields := maps.Clone(was)
	maps.Copy(fields, is)
	found := []Difference{}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if was[field] != is[field] {
			found = append(found, Difference{field, was[field], is[field]})
		}
	}
	return found
}

// settings flattens the metadata that can explain a change in results.
func settings(m schema.Metadata) map[string]string {
	flat := map[string]string{
		"candidate": m.Candidate.Name,
		"command":   m.Candidate.Command + m.Candidate.Builtin,
		"preset":    m.Candidate.Preset,
		"model":     m.Candidate.Model,
		"version":   m.Candidate.Version,
		"git":       strconv.FormatBool(m.Candidate.Git),
		"vars":      strings.Join(m.Candidate.Vars, " "),
		"env":       strings.Join(m.Candidate.Env, " "),
		"network":   strconv.FormatBool(m.Candidate.Network),
		"sandbox":   m.Sandbox,
		"platform":  m.Platform,
	}
	for name, raw := range m.Candidate.Meta {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			var compact bytes.Buffer
			_ = json.Compact(&compact, raw) // it was decoded, so it is valid
			value = compact.String()
		}
		flat["meta."+name] = value
	}
	return flat
}

// judgeDifferences compares each judge that the baseline lacks with the one it
// most likely replaces. A judge that is merely gone shows as drift.
func judgeDifferences(old, current []schema.JudgeInfo) []Difference {
	gone, added := judgesOnlyIn(old, current), judgesOnlyIn(current, old)
	var found []Difference
	for _, is := range added {
		closest, paired := differingFields(map[string]string{}, is), false
		for _, was := range gone {
			related := was["judge.rubric"] == is["judge.rubric"] || len(gone) == len(added)
			if d := differingFields(was, is); related && (!paired || len(d) < len(closest)) {
				closest, paired = d, true
			}
		}
		for _, d := range closest {
			if !slices.Contains(found, d) {
				found = append(found, d)
			}
		}
	}
	return found
}

// judgesOnlyIn returns the flattened settings of the judges that others lacks.
func judgesOnlyIn(judges, others []schema.JudgeInfo) []map[string]string {
	var only []map[string]string
	for _, j := range judges {
		if !slices.ContainsFunc(others, func(o schema.JudgeInfo) bool { return reflect.DeepEqual(j, o) }) {
			only = append(only, judgeSettings(j))
		}
	}
	return only
}

func judgeSettings(j schema.JudgeInfo) map[string]string {
	flat := map[string]string{
		"judge.model":    j.Model,
		"judge.base_url": j.BaseURL,
		// A rubric can run to pages; the hash tells apart two that begin alike.
		"judge.rubric": fmt.Sprintf("%.40q (%.4x)", j.Rubric, sha256.Sum256([]byte(j.Rubric))),
	}
	if j.Parameters != (schema.JudgeParameters{}) {
		parameters, _ := json.Marshal(j.Parameters) // numbers that were decoded from JSON
		flat["judge.parameters"] = string(parameters)
	}
	return flat
}
