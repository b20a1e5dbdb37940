package runner

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"evalgate/gate"
	"evalgate/internal/baseref"
	"evalgate/internal/control"
	"evalgate/internal/harness"
	"evalgate/internal/render/wording"
	"evalgate/internal/stage"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// A controlSide is the source of a control's trials. Most runs need none, so
// it is staged when the first is asked for.
type controlSide struct {
	*control.Control
	of *runner

	once   sync.Once
	staged *stage.Stage
	engine *harness.Engine
	source trial.Source
	err    error
}

// findControl notes the control that a ref offers, and describes it.
func (r *runner) findControl(ctx context.Context, ref *baseref.Ref) schema.ControlInfo {
	if ref == nil {
		return schema.ControlInfo{}
	}
	if !r.Suite.Gate.Control {
		return schema.ControlInfo{Lacking: "gate.control is false"}
	}
	found, err := control.Find(ctx, ref, r.Suite, r.Candidate)
	switch {
	case err != nil:
		return schema.ControlInfo{Lacking: err.Error()}
	case found.Identical:
		return schema.ControlInfo{Kind: string(gate.Identical)}
	}
	r.control = &controlSide{Control: found, of: r}
	return schema.ControlInfo{Kind: string(gate.Paired)}
}

func (c *controlSide) Room() trial.Room { return c.of.engine.Source(c.of.candidate).Room() }

func (c *controlSide) Run(ctx context.Context, batch []trial.Request, emit trial.Emit) error {
	c.once.Do(func() { c.err = c.open(ctx) })
	if c.err != nil {
		return fmt.Errorf("the control could not be started: %w", c.err)
	}
	return c.source.Run(ctx, batch, emit)
}

func (c *controlSide) open(ctx context.Context) (err error) {
	c.of.Progress.Noticef("the change looks worse, so the candidate of %.12s is run beside it", c.Commit)
	c.staged, err = c.Stage(ctx)
	if err != nil {
		return err
	}
	config := c.of.Config
	config.Suite, config.Candidate = c.staged.Suite, c.staged.Spec
	candidate, err := harness.NewCandidate(ctx, config.Suite, config.Candidate)
	if err != nil {
		return err
	}
	blocking, _ := c.of.splitQuarantined(c.of.Tasks)
	c.engine, err = config.openEngine(ctx, blocking)
	if err == nil {
		c.engine.Beside(c.of.engine)
		c.source = c.engine.Source(candidate)
	}
	return err
}

func (c *controlSide) close() (err error) {
	if c.engine != nil {
		err = c.engine.Close()
	}
	if c.staged != nil {
		c.staged.Remove()
	}
	return err
}

// controlNotice says that the baseline decided alone, where a reader might think otherwise.
func controlNotice(d *gate.Decision, info schema.ControlInfo, base string) []string {
	fell := func(f gate.Finding) bool { return f.Code == gate.TaskRegressed || f.Code == gate.SuiteRegressed }
	switch {
	case info.Lacking != "":
		return []string{"there is no control, so the baseline alone decides: " + info.Lacking}
	case base == "" && slices.ContainsFunc(d.Findings, fell):
		return []string{"there is no control without --base, so the baseline alone decides"}
	}
	return nil
}

// bisectNotice gives the command that finds what broke the first task that the control outdid.
func bisectNotice(d *gate.Decision, typed gate.Command, base string) []string {
	i := slices.IndexFunc(d.Findings, func(f gate.Finding) bool { return f.Code == gate.TaskBelowControl })
	if i < 0 {
		return nil
	}
	command := wording.Beside(typed, "bisect", gate.Flag{Name: "base", Value: base})
	command.Task = d.Findings[i].TaskID
	return []string{"to find the commit and the files at fault: " + wording.Line(command)}
}
