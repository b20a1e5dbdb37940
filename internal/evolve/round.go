package evolve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"evalgate/gate"
	"evalgate/internal/fileset"
	"evalgate/internal/render/wording"
	"evalgate/internal/runner"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// playRound tries each proposed change alone, then those that pass together.
func (e *evolution) playRound(ctx context.Context) error {
	round := e.review(e.Proposal)
	if err := e.tryEach(ctx, round.Changes); err != nil {
		return err
	}
	good := slices.DeleteFunc(slices.Clone(round.Changes), func(t *Trial) bool { return t.Why != "" })
	// Gains do not add up. If the changes fail together, the first is tried on its own.
	for len(good) > 0 {
		why, broke, err := e.tryTogether(ctx, good)
		if err != nil {
			return err
		} else if why == "" {
			break
		}
		keep := min(len(good)-1, 1)
		for _, t := range good[keep:] {
			t.Why, t.Broke = why, broke
		}
		good = good[:keep]
	}
	e.Rounds, e.Proposal, e.Alone = append(e.Rounds, round), nil, nil
	return nil
}

// tryEach tries each change that broke no rule. The round's claims share one
// false-alarm rate, however they are spread over its changes.
func (e *evolution) tryEach(ctx context.Context, changes []*Trial) error {
	claims := 0
	for _, t := range changes {
		claims += len(gate.Claimed(t.Change))
	}
	for i, t := range changes {
		if i < len(e.Alone) {
			e.Alone[i].patch, changes[i] = t.patch, e.Alone[i]
			continue
		}
		if t.Why == "" {
			rate := e.Suite.Gate.FalseAlarmRate * float64(len(gate.Claimed(t.Change))) / float64(claims)
			if err := e.tryAlone(ctx, fmt.Sprintf("change %d", i+1), t, rate); err != nil {
				return err
			}
		}
		e.Alone = append(e.Alone, t)
		if err := e.save(); err != nil {
			return err
		}
	}
	return nil
}

var errRegressed = errors.New("a regression was proven")

// tryAlone gates one change: first its claims, and only if one holds, the other tasks.
func (e *evolution) tryAlone(ctx context.Context, step string, t *Trial, falseAlarmRate float64) error {
	broken, err := e.brokenInvariants(ctx, apply(e.Files, t))
	if err != nil {
		return err
	}
	if broken != nil {
		t.Why = wording.Title(broken[0])
		return nil
	}
	g, claimed := e.gate(e.Baseline, e.visible, false), gate.Claimed(t.Change)
	g.Predict(&schema.Manifest{Changes: []schema.Change{t.Change}}, falseAlarmRate)
	want := trial.Collection{Plan: gate.TaskByTask{Plan: g}}
	want.Tasks = slices.DeleteFunc(slices.Clone(e.visible), func(task *schema.Task) bool {
		return !slices.Contains(claimed, task.ID)
	})
	want.Done = runner.StopWhenProven(g, errRegressed)
	var d *gate.Decision
	for _, part := range []string{"the tasks that it claims", "the other tasks"} {
		run, err := e.measure(ctx, step+", on "+part, apply(e.Files, t), want)
		if err != nil {
			return err
		}
		d = g.Decide(run.Report)
		if d.Verdict == gate.Regression || d.Manifest.Fixes.Confirmed == 0 {
			break
		}
		want.Plan, want.Tasks, want.From = g, e.visible, run.Report
	}
	t.Tried, t.Predictions, t.Why, t.Broke = true, d.Manifest.Predictions, objection(d, 1), regressed(d)
	return nil
}

func regressed(d *gate.Decision) (ids []string) {
	for _, t := range d.Tasks {
		if t.Status == gate.Regressed && t.Quarantine == "" {
			ids = append(ids, t.TaskID)
		}
	}
	return ids
}

// objection says why a decision on so many changes does not let them stay; "" if it does.
func objection(d *gate.Decision, changes int) string {
	if d.Verdict == gate.Regression {
		return wording.Title(d.Findings[0])
	}
	for i := range changes {
		if !slices.ContainsFunc(d.Manifest.Predictions, func(p gate.Prediction) bool {
			return p.Change == i && p.Kind == gate.Fix && p.Outcome == gate.Confirmed
		}) {
			return "no claimed fix was confirmed"
		}
	}
	for _, f := range d.Findings {
		if f.Code != gate.Blind { // a candidate that passes nothing can only gain
			return wording.Title(f)
		}
	}
	return ""
}

// tryTogether measures changes afresh and, if they hold, commits them and makes that the baseline.
func (e *evolution) tryTogether(ctx context.Context, changes []*Trial) (why string, broke []string, err error) {
	g, manifest, files := e.gate(e.Baseline, e.visible, true), &schema.Manifest{}, apply(e.Files, changes...)
	for _, t := range changes {
		manifest.Changes = append(manifest.Changes, t.Change)
	}
	if len(changes) > 1 {
		broken, err := e.brokenInvariants(ctx, files)
		if err != nil {
			return "", nil, err
		}
		if broken != nil {
			return "it helps alone, but together with the round's other changes: " + wording.Title(broken[0]), nil, nil
		}
	}
	g.Predict(manifest, e.Suite.Gate.FalseAlarmRate)
	baseline, d, err := e.record(ctx, text.Count(len(changes), "change")+" again, as a new baseline", files, e.visible, g)
	if err != nil {
		return "", nil, err
	}
	blockers, err := e.newBlockers(baseline)
	if err != nil {
		return "", nil, err
	}
	why = objection(d, len(changes))
	if why == "" && len(blockers) > 0 {
		why = wording.Title(blockers[0])
	}
	if why != "" && len(changes) > 1 {
		return "it helps alone, but together with the round's other changes: " + why, regressed(d), nil
	} else if why != "" {
		return "when it was measured again: " + why, regressed(d), nil
	}
	if err := e.commit(ctx, changes); err != nil {
		return "", nil, err
	}
	e.Files, e.Baseline, e.Digest, e.Kept = files, baseline, "", e.Kept+len(changes)
	return "", nil, nil
}

func apply(files fileset.Set, changes ...*Trial) fileset.Set {
	for _, t := range changes {
		files = files.With(t.patch.Write)
		for _, name := range t.patch.Delete {
			delete(files, name)
		}
	}
	return files
}

func (e *evolution) commit(ctx context.Context, changes []*Trial) (err error) {
	if e.Kept == 0 {
		if err := e.commitStart(ctx); err != nil {
			return err
		}
	}
	for _, t := range changes {
		message := text.Clip(text.Line(text.FirstLine(t.Reason)), 1000) + "\n\n"
		for _, p := range t.Predictions {
			message += fmt.Sprintf("Predicted %s of %q: %s (%v, against %v)\n", p.Kind, p.TaskID, p.Outcome, p.Current, p.Baseline)
		}
		if e.Commit, err = e.repo.CommitFiles(ctx, e.Commit, message, t.patch.Write, t.patch.Delete); err != nil {
			return err
		}
		t.Kept, t.Commit = true, e.Commit
	}
	return e.repo.SetBranch(ctx, e.Branch, e.Commit)
}

// commitStart commits what was measured at the start: the work tree, which may differ from HEAD.
func (e *evolution) commitStart(ctx context.Context) error {
	deleted, err := e.repo.Deleted(ctx, e.Commit)
	if err == nil {
		deleted = slices.DeleteFunc(deleted, func(name string) bool { return !e.source.editable(name) })
		e.Commit, err = e.repo.CommitFiles(ctx, e.Commit, "Start from the candidate's uncommitted edits", e.source.files, deleted)
	}
	return err
}
