package evolve

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/load"
	"evalgate/schema"
)

// review splits a proposal into its changes, and rejects those that break a
// rule. An edit that no change lists is dropped.
func (e *evolution) review(p *proposal) Round {
	round := Round{Problem: p.Problem, Changes: []*Trial{}}
	if p.Problem != "" {
		return round
	}
	manifest, err := load.ParseManifest(manifestFile, []byte(p.Manifest), e.visible)
	if err == nil && len(manifest.Changes) > maxChanges {
		err = fmt.Errorf("%s has more than %d changes", manifestFile, maxChanges)
	}
	if err != nil {
		round.Problem = err.Error()
		return round
	}
	taken := map[string]bool{}
	for _, change := range manifest.Changes {
		t := &Trial{Change: change, patch: harness.Patch{Write: fileset.Set{}}}
		t.Why = e.gather(t, p, taken)
		round.Changes = append(round.Changes, t)
		for _, name := range change.Files {
			taken[path.Clean(name)] = true
		}
	}
	round.Dropped = slices.DeleteFunc(slices.Concat(p.Written.Paths(), p.Deleted, p.Refused), func(name string) bool { return taken[name] })
	return round
}

// gather fills in a change's patch, or says why it is rejected.
func (e *evolution) gather(t *Trial, p *proposal, taken map[string]bool) string {
	for _, name := range t.Files {
		name = path.Clean(name)
		f, written := p.Written[name]
		switch {
		case !e.source.editable(name):
			return fmt.Sprintf("denied: %s is not among the candidate's files", name)
		case slices.Contains(p.Refused, name):
			return fmt.Sprintf("denied: %s is a link, a device or too large", name)
		case taken[name]:
			return fmt.Sprintf("%s belongs to an earlier change too", name)
		case written:
			added := addedText(e.Files, name, f)
			if id := namedTask(e.visible, added); id != "" {
				return fmt.Sprintf("rejected: its edit of %s names task %q", name, id)
			} else if namedTask(e.heldOut, added) != "" {
				return fmt.Sprintf("rejected: its edit of %s names a task", name) // the optimiser will read this
			}
			t.patch.Write[name] = f
		case slices.Contains(p.Deleted, name):
			t.patch.Delete = append(t.patch.Delete, name)
		}
	}
	after := apply(e.Files, t)
	switch _, clash := after.Clash(); {
	case len(t.patch.Write)+len(t.patch.Delete) == 0:
		return "none of its files was edited"
	case clash:
		return "it puts a file where a folder is, or the reverse"
	case e.source.lost(after) != "":
		return fmt.Sprintf("denied: it removes %s, which the suite names", e.source.lost(after))
	case len(t.Fixes) == 0:
		return "it claims no fix"
	}
	return ""
}

// addedText returns the lines of f that the file lacked, and its name if it is new.
func addedText(files fileset.Set, name string, f fileset.File) string {
	var added strings.Builder
	old, existed := files[name]
	if !existed {
		fmt.Fprintln(&added, name)
	}
	had := map[string]bool{}
	for line := range strings.Lines(old.Data.String()) {
		had[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(f.Data.String()) {
		if !had[strings.TrimSpace(line)] {
			added.WriteString(line)
		}
	}
	return added.String()
}

// namedTask returns the id of a task that s holds as a word, or "".
func namedTask(tasks []*schema.Task, s string) string {
	for _, task := range tasks {
		if strings.Contains(s, task.ID) && regexp.MustCompile(`(?:^|[^\pL\pN])`+regexp.QuoteMeta(task.ID)+`(?:[^\pL\pN]|$)`).MatchString(s) {
			return task.ID
		}
	}
	return ""
}
