package shard

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"evalgate/gate"
	"evalgate/internal/text"
)

// Join returns the parts as one. Each shard of one run must be there exactly once.
func Join(parts []*Part) (*Part, error) {
	slices.SortStableFunc(parts, func(a, b *Part) int { return a.Index - b.Index })
	first := parts[0]
	whole := New(Spec{Of: first.Of}, first.Command, first.Flags)
	whole.Fingerprint, whole.Metadata, whole.parts = first.Fingerprint, first.Metadata, parts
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
	}
	return ""
}

// add joins a part in. What every shard finds, such as a failed invariant, is kept once.
func (p *Part) add(other *Part) {
	for step, findings := range other.Findings {
		known := p.Findings[step]
		for _, f := range findings {
			if !slices.ContainsFunc(known, func(g gate.Finding) bool { return g.Title() == f.Title() }) {
				p.Findings[step] = append(p.Findings[step], f)
			}
		}
		slices.SortStableFunc(p.Findings[step], func(a, b gate.Finding) int { return cmp.Compare(a.TaskID, b.TaskID) })
	}
	for step, notices := range other.Notices {
		p.Notices[step] = slices.Compact(slices.Sorted(slices.Values(append(p.Notices[step], notices...))))
	}
	maps.Copy(p.Attempts, other.Attempts)
	p.Logs = append(p.Logs, other.Logs...)
	p.Stopped = cmp.Or(p.Stopped, other.Stopped)
	p.Metadata.StartedAt = min(p.Metadata.StartedAt, other.Metadata.StartedAt)
	if p.Metadata.Platform != other.Metadata.Platform {
		p.Metadata.Platform = "mixed"
	}
	if p.Metadata.Sandbox != other.Metadata.Sandbox {
		p.Metadata.Sandbox = "mixed"
	}
}

// CheckShares returns an error unless each shard that was joined holds the
// trials of its own tasks and of no others. shards is what Assign returned.
func (p *Part) CheckShares(shards map[string]int) error {
	for _, part := range p.parts {
		for _, id := range slices.Sorted(maps.Keys(part.Attempts)) {
			if shards[id] != part.Index {
				return fmt.Errorf("%s holds trials of task %q, which is not in shard %v; %s", part.file, id, part.Spec, again)
			}
		}
		if !part.Finished && (part.Stopped != "" || len(part.Attempts) == 0) {
			continue // the merge finds these tasks short of trials, or ends where the shard did
		}
		for _, id := range slices.Sorted(maps.Keys(shards)) {
			if shards[id] == part.Index && len(part.Attempts[id]) == 0 {
				return fmt.Errorf("%s holds no trial of task %q, which is in shard %v; %s", part.file, id, part.Spec, again)
			}
		}
	}
	return nil
}
