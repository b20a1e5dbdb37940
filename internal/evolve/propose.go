package evolve

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/text"
	"evalgate/internal/trial"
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
	// The optimiser's task has no image, so it needs this machine's sandbox whatever the others use.
	task := &schema.Task{ID: fmt.Sprintf("round-%d", len(e.Rounds)+1), Goal: brief + e.lessons() + failures, Setup: e.Files}
	host := *e.Suite
	host.Tasks = append([]*schema.Task{task}, host.Tasks...)
	optimiser, err := harness.NewCandidate(ctx, &host, e.optimiser)
	if err != nil {
		return err
	}
	engine, _, err := harness.Open(ctx, &host, e.optimiser, 1)
	if err != nil {
		return err
	}
	defer engine.Close() //nolint:errcheck // the next run sweeps up what is left
	var p *proposal
	var last trial.Record
	source := engine.Briefed(func(*trial.Job) harness.Brief {
		return harness.Brief{Candidate: optimiser, Collect: func(edits []workspace.Edit) { p = collect(edits) }}
	})
	options := engine.Options()
	options.Finished = func(_ *trial.Job, r trial.Record) error {
		last = r
		return nil
	}
	stopped := trial.Run(ctx, e.Budget.Limit(source, true), []*trial.Job{{Task: task, More: trial.Fixed(1)}}, options)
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
			p.Manifest = edit.After.Data.String()
		default:
			p.Written[edit.Path] = *edit.After
		}
	}
	return p
}

// lessons tells the optimiser what was rolled back, or it would propose the same
// again. It gives no counts, which would show where the baseline was unlucky.
func (e *evolution) lessons() string {
	const lastRounds, lineBytes = 5, 400
	var out strings.Builder
	for _, round := range e.Rounds[max(len(e.Rounds)-lastRounds, 0):] {
		if round.Problem != "" {
			fmt.Fprintf(&out, "- a whole round: %s\n", text.Line(text.Clip(round.Problem, lineBytes)))
		}
		for _, t := range round.Changes {
			why := t.Why
			switch {
			case t.Kept:
				continue
			case len(t.Broke) > 0:
				why = "it broke " + text.Some(t.Broke)
			case t.Tried:
				why = "it did not hold up when measured"
			}
			fmt.Fprintf(&out, "- %s: %s\n", text.Line(text.Clip(t.Reason, lineBytes)), text.Line(text.Clip(why, lineBytes)))
		}
	}
	if out.Len() == 0 {
		return ""
	}
	return "Rolled back in earlier rounds:\n" + out.String() + "\n"
}
