package evolve

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/text"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

const (
	manifestFile = "manifest.cue"
	maxChanges   = 10 // in one round
)

const brief = `The files in this folder are an AI agent. Edit them so that it passes more of its tasks, in ways that
would also help on tasks you have not seen. An edit that names a task's id is rejected.

Then write manifest.cue here, with up to 10 changes. No file may belong to two of them.

    changes: [{
        files: ["path/of/an/edited/file"]
        reason: "Why, as a commit's subject"
        fixes: ["ids of the tasks that it should fix"]
        at_risk: ["ids of the tasks that it could break"]
    }]

A change is kept only if a fix that it claims is confirmed and nothing regresses.

`

// A proposal is what the optimiser left in its workspace.
type proposal struct {
	Problem  string
	Manifest string
	Written  fileset.Set
	Deleted  []string
	Refused  []string // links, devices and files too large to read
}

// propose runs the optimiser as a trial whose workspace is a copy of the candidate's files.
func (e *evolution) propose(ctx context.Context) error {
	failures, err := e.failures(ctx)
	if err != nil {
		return err
	}
	optimiser, err := harness.NewCandidate(ctx, e.Suite, e.optimiser)
	if err != nil {
		return err
	}
	engine, _, err := harness.Open(ctx, e.Suite, e.optimiser, 1)
	if err != nil {
		return err
	}
	defer engine.Close() //nolint:errcheck // the next run sweeps up what is left
	var p *proposal
	var last harness.Record
	job := &harness.Job{
		Task:      &schema.Task{ID: fmt.Sprintf("round-%d", len(e.Rounds)+1), Goal: brief + failures, Setup: e.Files},
		Candidate: optimiser, More: harness.Fixed(1), Collect: func(edits []workspace.Edit) { p = collect(edits) },
	}
	stopped := engine.Run(ctx, []*harness.Job{job}, harness.Options{Budget: e.budget, Finished: func(_ *harness.Job, r harness.Record) error {
		last = r
		return nil
	}})
	switch {
	case stopped != nil:
		return cutShort{stopped}
	case last.Sample.Error:
		return cutShort{errors.New("the optimiser erred: " + last.Sample.Detail)}
	case p == nil:
		p = &proposal{Problem: "the optimiser failed: " + last.Sample.Detail}
	case p.Manifest == "":
		p.Problem = strings.TrimSpace("the optimiser left no " + manifestFile + "\n" + text.Clip(last.Output, 1000))
	}
	e.Proposal = p
	return nil
}

func collect(edits []workspace.Edit) *proposal {
	p := &proposal{Written: fileset.Set{}}
	for _, edit := range edits {
		switch {
		case edit.After == nil:
			p.Deleted = append(p.Deleted, edit.Path)
		case edit.Unread || edit.After.Link != "":
			p.Refused = append(p.Refused, edit.Path)
		case edit.Path == manifestFile:
			p.Manifest = string(edit.After.Data)
		default:
			p.Written[edit.Path] = *edit.After
		}
	}
	return p
}

// review splits a proposal into its changes, and rejects those that break a
// rule. An edit that no change lists is dropped.
func (e *evolution) review(p *proposal) Round {
	round := Round{Problem: p.Problem, Changes: []*Trial{}}
	if p.Problem != "" {
		return round
	}
	manifest, err := schema.ParseManifest(manifestFile, []byte(p.Manifest), e.visible)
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
	}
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
			if id := e.namedTask(name, f); id != "" {
				return fmt.Sprintf("rejected: its edit of %s names task %q", name, id)
			}
			t.patch.Write[name] = f
		case slices.Contains(p.Deleted, name):
			t.patch.Delete = append(t.patch.Delete, name)
		}
		taken[name] = true
	}
	switch _, clash := apply(e.Files, t).Clash(); {
	case len(t.patch.Write)+len(t.patch.Delete) == 0:
		return "none of its files was edited"
	case clash:
		return "it puts a file where a folder is, or the reverse"
	case len(t.Fixes) == 0:
		return "it claims no fix"
	}
	return ""
}

// namedTask returns a task whose id the file, or its name, holds as a word more often than before.
func (e *evolution) namedTask(name string, f fileset.File) string {
	before, after := "", name+"\n"+string(f.Data)
	if old, existed := e.Files[name]; existed {
		before = name + "\n" + string(old.Data)
	}
	for _, task := range e.Suite.Tasks {
		if !strings.Contains(after, task.ID) {
			continue
		}
		word := regexp.MustCompile(`(?:^|[^\pL\pN])` + regexp.QuoteMeta(task.ID) + `(?:[^\pL\pN]|$)`)
		if len(word.FindAllStringIndex(after, -1)) > len(word.FindAllStringIndex(before, -1)) {
			return task.ID
		}
	}
	return ""
}
