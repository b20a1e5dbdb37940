package evolve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/fileset"
	"evalgate/internal/render/wording"
	"evalgate/internal/scratch"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// brokenInvariants runs the suite's invariants in a copy of the work tree that holds files.
func (e *evolution) brokenInvariants(ctx context.Context, files fileset.Set) ([]gate.Finding, error) {
	if len(e.Suite.Invariants) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp(e.Temp, "")
	if err != nil {
		return nil, err
	}
	defer scratch.Remove(dir) //nolint:errcheck // it goes with e.Temp at the latest
	copied := *e.Suite
	err = e.repo.Copy(ctx, dir, func(base string) error {
		copied.Root = base + e.Suite.Root[len(e.source.base):]
		for name := range e.source.files {
			if err := workspace.Dir(base).Delete(name); err != nil {
				return err
			}
		}
		return workspace.Dir(base).Put(files)
	})
	if err != nil {
		return nil, fmt.Errorf("copy the work tree for the invariants: %w", err)
	}
	c := e.Config
	c.Suite = &copied
	findings, err := c.Invariants(ctx)
	if ctx.Err() != nil {
		return nil, cutShort{context.Cause(ctx)}
	}
	return findings, err
}

// blockers returns why the gate would not pass current, which is a baseline of
// some tasks. It is held to the committed baseline or, where that lacks a task, to start.
func (e *evolution) blockers(start, current *schema.Report) ([]gate.Finding, error) {
	committed, err := e.Baselines().Latest()
	if errors.Is(err, baseline.ErrNone) {
		committed = start
	} else if err != nil {
		return nil, err
	}
	bar, tasks, _ := baseline.Compose(committed, start, gate.ReportTasks(current))
	for i := range tasks {
		tasks[i].Added = false
	}
	return slices.DeleteFunc(gate.New(e.Suite.Gate, bar, tasks).Review(current).Findings, func(f gate.Finding) bool {
		return f.Verdict != gate.Regression && f.Limit == ""
	}), nil
}

// newBlockers is blockers on the visible tasks, less those that the files had
// before the change, which later rounds may yet remove.
func (e *evolution) newBlockers(current *schema.Report) ([]gate.Finding, error) {
	known, err := e.blockers(e.Start, e.Baseline)
	if err != nil {
		return nil, err
	}
	found, err := e.blockers(e.Start, current)
	return slices.DeleteFunc(found, func(f gate.Finding) bool {
		return slices.ContainsFunc(known, func(k gate.Finding) bool { return k.TaskID == f.TaskID && k.Limit == f.Limit })
	}), err
}

// joined returns the tasks of both reports as one; b may be nil.
func joined(a, b *schema.Report) *schema.Report {
	if b == nil {
		return a
	}
	both := *a
	both.Tasks = slices.Concat(a.Tasks, b.Tasks)
	both.Summarize(0)
	return &both
}

// withdraw rolls back every change that was kept, since the gate would block them as a whole.
func (e *evolution) withdraw(ctx context.Context, d *gate.Conclusion, why gate.Finding) error {
	for _, round := range e.Rounds {
		for _, t := range round.Changes {
			if t.Kept {
				t.Kept, t.Why = false, "the gate would block the result: "+wording.Title(why)
			}
		}
	}
	e.Kept = 0
	notice := fmt.Sprintf("no change was kept; to read them all the same: git log -p HEAD..%.12s", e.Commit)
	d.Notices = append(d.Notices, notice)
	return e.repo.DeleteBranch(ctx, e.Branch)
}
