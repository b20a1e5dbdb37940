package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/baseref"
	"evalgate/internal/render/wording"
	"evalgate/schema"
)

// A bar is what a gate holds the candidate to.
type bar struct {
	*gate.Gate
	commit   string         // that --base names
	ref      *baseref.Ref   // nil unless its baseline is the one that decides
	tasks    []*schema.Task // those that have a baseline
	part     *schema.Part   // nil for the whole suite
	drift    *gate.Drift    // against --base, if there is one
	findings []gate.Finding // changes that await approval
	notices  []string
}

// bar returns the suite's own baseline and limits or, with --base, what that ref allows of them.
func (c Config) bar(ctx context.Context, o GateOptions) (*bar, error) {
	selected, err := o.Select(c.Suite.Tasks)
	if err != nil {
		return nil, err
	}
	own, ownErr := c.Baselines().Latest()
	b := &bar{tasks: c.Suite.Tasks}
	ref := &baseref.Ref{}
	if o.Base != "" {
		if ref, err = baseref.Load(ctx, o.Base, c.Suite, o.NamedCandidate, c.Candidate); err != nil {
			return nil, err
		}
		b.commit = ref.Commit
		if b.findings, err = ref.Changes(c.Suite, c.Candidate, c.Baselines()); err != nil {
			return nil, err
		}
	}
	if behind := ref.Behind(ctx, b.findings, c.Suite, o.NamedCandidate, c.Candidate, c.Baselines()); behind != nil {
		// Approval does not help: the reviewer has not seen the bar that the branch lacks.
		if o.AcceptSuiteChanges {
			behind = behind[:1]
		}
		return &bar{Gate: gate.New(c.Suite.Gate, &schema.Report{}, nil), commit: ref.Commit, findings: behind}, nil
	}
	if ownErr != nil && (ref.Baseline == nil || !errors.Is(ownErr, baseline.ErrNone) && b.findings == nil) {
		return nil, ownErr
	}
	if ref.Baseline != nil {
		b.compose(c.Suite, ref, own, o.AcceptSuiteChanges)
		b.ref = ref
	}
	if ref.Baseline == nil || b.Blind() && own != nil {
		b.Gate, b.tasks = gate.New(c.Suite.Gate, own, gate.SuiteTasks(c.Suite)), c.Suite.Tasks
		b.ref = nil
		if o.Base != "" {
			b.notices = append(b.notices, fmt.Sprintf(
				"%s has no baseline that guards this suite and candidate, so the change's own is used", o.Base))
		}
	}
	if o.AcceptSuiteChanges {
		for _, f := range b.findings {
			b.notices = append(b.notices, "accepted: "+wording.Title(f))
		}
		b.findings = nil
	}
	falls, edited := ref.Edited(c.Suite, own)
	b.findings, b.notices = append(b.findings, falls...), append(b.notices, edited...)
	if len(b.tasks) == 0 {
		b.findings = append(b.findings, gate.Finding{Verdict: gate.Drifted, Code: gate.NoBaseline})
	}
	if o.Tasks != nil || o.Tags != nil {
		b.part = &schema.Part{Tasks: o.Tasks, Tags: o.Tags, Selected: len(selected), Of: len(c.Suite.Tasks)}
		b.restrict(selected)
	}
	if c.Manifest != nil {
		b.Predict(c.Manifest, c.Suite.Gate.FalseAlarmRate)
	}
	return b, nil
}

func (b *bar) compose(suite *schema.Suite, ref *baseref.Ref, own *schema.Report, approved bool) {
	composed, tasks, missing := baseline.Compose(ref.Baseline, own, gate.SuiteTasks(suite))
	if approved {
		ref.Honour(composed, tasks, own)
	}
	b.Gate, b.drift = gate.New(suite.Gate, composed, tasks), new(ref.Drift(suite))
	b.tasks = slices.DeleteFunc(slices.Clone(suite.Tasks), func(t *schema.Task) bool { return composed.Task(t.ID) == nil })
	if missing != nil {
		b.findings = append(b.findings, gate.Finding{
			Verdict: gate.Drifted, Code: gate.TasksUnrecorded, Facts: gate.Facts{Names: missing},
		})
	}
}

// restrict leaves only the selected tasks to be judged.
func (b *bar) restrict(selected []*schema.Task) {
	ids := make([]string, len(selected))
	for i, t := range selected {
		ids[i] = t.ID
	}
	b.Restrict(ids)
	b.tasks = slices.DeleteFunc(selected, func(t *schema.Task) bool { return !b.Guards(t.ID) })
}

// dress adds what the bar knows to a decision.
func (b *bar) dress(d *gate.Decision) *gate.Decision {
	if b.drift != nil {
		d.Drift = *b.drift
	}
	d.Part = b.part
	d.Add(b.findings...)
	d.Notices = append(d.Notices, b.notices...)
	return d
}
