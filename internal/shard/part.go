package shard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/schema"
)

// A Part is all that one shard found, or all that they did once they are joined.
type Part struct {
	Spec
	Command []string            `json:"command"`
	Flags   map[string][]string `json:"flags"` // those that bear on the result

	// Fingerprint covers the tasks, thresholds, baseline and candidate.
	Fingerprint string          `json:"fingerprint"`
	Metadata    schema.Metadata `json:"metadata"`

	Findings map[string][]gate.Finding  `json:"findings"` // by step: invariants, probes and so on
	Notices  map[string][]string        `json:"notices"`
	Attempts map[string][]schema.Sample `json:"attempts"` // by task id
	Stopped  string                     `json:"stopped,omitempty"`

	file string
}

// New returns an empty part.
func New(spec Spec, command []string, flags map[string][]string) *Part {
	return &Part{
		Spec: spec, Command: command, Flags: flags,
		Findings: map[string][]gate.Finding{}, Notices: map[string][]string{}, Attempts: map[string][]schema.Sample{},
	}
}

// Read reads the JSON that a command printed under --shard.
func Read(name string) (*Part, error) {
	data, err := schema.ReadText(name, schema.MaxReportBytes)
	if err != nil {
		return nil, err
	}
	var file struct{ Shard *Part }
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w; run that shard again with --resume", name, err)
	}
	if file.Shard == nil || !file.Shard.valid() {
		return nil, fmt.Errorf("%s is not a shard; give merge what --shard I/N --format json printed", name)
	}
	file.Shard.file = name
	return file.Shard, nil
}

// Join returns the parts as one. Each shard of one run must be there exactly once.
func Join(parts []*Part) (*Part, error) {
	slices.SortStableFunc(parts, func(a, b *Part) int { return a.Index - b.Index })
	first := parts[0]
	whole := New(Spec{Of: first.Of}, first.Command, first.Flags)
	whole.Fingerprint, whole.Metadata = first.Fingerprint, first.Metadata
	seen := map[int]*Part{}
	for _, p := range parts {
		if why := first.differs(p); why != "" {
			return nil, fmt.Errorf("%s is foreign to %s: it was run with %s; merge the shards of one run", p.file, first.file, why)
		}
		if twin := seen[p.Index]; twin != nil {
			return nil, fmt.Errorf("shard %v is repeated, in %s and %s; give it once", p.Spec, twin.file, p.file)
		}
		seen[p.Index] = p
		whole.add(p)
	}
	var missing []string
	for i := 1; i <= whole.Of; i++ {
		if seen[i] == nil {
			missing = append(missing, strconv.Itoa(i))
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("%s missing, of %d: %s; the verdict needs them all", text.Count(len(missing), "shard"), whole.Of, text.Some(missing))
	}
	return whole, nil
}

func (p *Part) differs(other *Part) string {
	switch {
	case p.Of != other.Of:
		return "another number of shards"
	case !slices.Equal(p.Command, other.Command) || !maps.EqualFunc(p.Flags, other.Flags, slices.Equal):
		return "another command or other flags"
	case p.Metadata.EvalgateVersion != other.Metadata.EvalgateVersion:
		return "another version of evalgate"
	case p.Fingerprint != other.Fingerprint:
		return "other tasks, thresholds, baseline or candidate"
	}
	return ""
}

// add joins a part in. What every shard finds, such as a failed invariant, is kept once.
func (p *Part) add(other *Part) {
	for step, findings := range other.Findings {
		for _, f := range findings {
			if !slices.ContainsFunc(p.Findings[step], func(g gate.Finding) bool { return g.Title() == f.Title() }) {
				p.Findings[step] = append(p.Findings[step], f)
			}
		}
		slices.SortStableFunc(p.Findings[step], func(a, b gate.Finding) int { return cmp.Compare(a.TaskID, b.TaskID) })
	}
	for step, notices := range other.Notices {
		p.Notices[step] = slices.Compact(slices.Sorted(slices.Values(append(p.Notices[step], notices...))))
	}
	maps.Copy(p.Attempts, other.Attempts)
	p.Stopped = cmp.Or(p.Stopped, other.Stopped)
	p.Metadata.StartedAt = min(p.Metadata.StartedAt, other.Metadata.StartedAt)
	if p.Metadata.Platform != other.Metadata.Platform {
		p.Metadata.Platform = "mixed"
	}
	if p.Metadata.Sandbox != other.Metadata.Sandbox {
		p.Metadata.Sandbox = "mixed"
	}
}
