package gate

import (
	"bytes"
	"encoding/json"
	"maps"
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
