package shard

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/schema"
)

// Joined is what all the shards of a run found.
type Joined struct {
	*Part
	parts []*Part

	// Finish lets the merge make the trials that the suite's test needs and no shard made.
	Finish bool
}

// Join returns the parts as one. Each shard of one run must be there exactly once.
func Join(parts []*Part) (*Joined, error) {
	slices.SortStableFunc(parts, func(a, b *Part) int { return a.Index - b.Index })
	first := parts[0]
	whole := &Joined{Part: New(Spec{Of: first.Of}, first.Command, first.Flags), parts: parts}
	whole.Fingerprint, whole.Metadata = first.Fingerprint, joinMetadata(parts)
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
	case p.Metadata.GitCommit != other.Metadata.GitCommit:
		return "another git commit"
	case !reflect.DeepEqual(p.Metadata.Candidate, other.Metadata.Candidate):
		return "another version of the candidate"
	case p.Metadata.Control != other.Metadata.Control:
		return "another kind of control"
	}
	return ""
}

// add joins a part in. What every shard finds, such as a failed invariant, is kept once.
func (p *Part) add(other *Part) {
	for step, findings := range other.Findings {
		known := p.Findings[step]
		for _, f := range findings {
			same := func(g gate.Finding) bool {
				return g.Code == f.Code && g.TaskID == f.TaskID && reflect.DeepEqual(g.Facts, f.Facts)
			}
			if !slices.ContainsFunc(known, same) {
				p.Findings[step] = append(p.Findings[step], f)
			}
		}
		slices.SortStableFunc(p.Findings[step], func(a, b gate.Finding) int { return cmp.Compare(a.TaskID, b.TaskID) })
	}
	for step, used := range other.JudgeUsage {
		p.JudgeUsage[step] = p.JudgeUsage[step].Plus(used)
	}
	for step, notices := range other.Notices {
		p.Notices[step] = slices.Compact(slices.Sorted(slices.Values(append(p.Notices[step], notices...))))
	}
	maps.Copy(p.Attempts, other.Attempts)
	p.Logs = append(p.Logs, other.Logs...)
	p.Stopped = cmp.Or(p.Stopped, other.Stopped)
	p.Resume = cmp.Or(p.Resume, other.Resume)
}

// joinMetadata returns what the parts' trials were made with, taken together.
func joinMetadata(parts []*Part) schema.Metadata {
	// A shard with no task made nothing with its machine.
	if busy := slices.DeleteFunc(slices.Clone(parts), func(p *Part) bool { return len(p.Attempts) == 0 }); len(busy) > 0 {
		parts = busy
	}
	m := parts[0].Metadata
	m.Images = map[string]string{}
	for _, p := range parts {
		m.StartedAt, m.Platform = min(m.StartedAt, p.Metadata.StartedAt), agree(m.Platform, p.Metadata.Platform)
		// A shard that also used containers names their engine after a plus.
		if sandbox := p.Metadata.Sandbox; strings.HasPrefix(sandbox, m.Sandbox+"+") {
			m.Sandbox = sandbox
		} else if !strings.HasPrefix(m.Sandbox, sandbox+"+") {
			m.Sandbox = agree(m.Sandbox, sandbox)
		}
		if backend := p.Metadata.SandboxBackend; backend != "" {
			m.SandboxBackend = agree(cmp.Or(m.SandboxBackend, backend), backend)
		}
		for ref, id := range p.Metadata.Images {
			m.Images[ref] = agree(cmp.Or(m.Images[ref], id), id)
		}
	}
	return m
}

func agree(a, b string) string {
	if a != b {
		return "mixed"
	}
	return a
}
