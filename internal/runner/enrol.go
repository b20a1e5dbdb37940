package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"evalgate/internal/harness"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// maxCensusOutput is how many bytes are shown of what a harness printed before it crashed.
const maxCensusOutput = 4 << 10

// A census is what came of asking a harness for all its tasks.
type census struct {
	began  time.Time
	hand   *trial.Hand // the trials that it made; may be nil
	failed error       // why there are none, so that the tasks are only the baseline's
}

// A need says how badly a command needs a harness's own word on its tasks, which costs a trial of each.
type need int

const (
	always   need = iota
	ifEdited      // the baseline's tasks will do, if it was recorded with the harness as it is
	never
)

// needFor returns always if a command is going to pay for a trial of every task anyway.
func (c Config) needFor(f Filter) need {
	if f.Tasks != nil || c.Again != (Again{}) {
		return ifEdited
	}
	return always
}

// recorded returns the suite with the tasks of the latest baseline, if it has a harness, and that baseline or nil.
func (c Config) recorded() (*schema.Suite, *schema.Report) {
	if c.Suite.Harness == nil {
		return c.Suite, nil
	}
	latest := c.latest()
	if latest == nil {
		return c.Suite, nil
	}
	return c.Suite.Enrolled(latest.Roll()), latest
}

// enrol returns c with the tasks of the suite's harness, if it has one.
func (c Config) enrol(ctx context.Context, n need) (Config, error) {
	if c.Suite.Harness == nil {
		return c, nil
	}
	_, latest := c.recorded()
	roll, err := cmp.Or[Site](c.Site, whole{}).Roll(func(alone bool) (schema.Roll, error) {
		known := latest != nil && latest.Metadata.Harness == c.Suite.Harness.Digest()
		switch most := c.Suite.Budget.Trials; {
		case latest == nil:
			latest = &schema.Report{}
		case n == never, known && (n == ifEdited || !alone), most > 0 && most < latest.TotalTasks:
			return latest.Roll(), nil
		}
		c.census.began = time.Now()
		found, err := c.takeCensus(ctx)
		if _, cannot := errors.AsType[unready](err); cannot || err != nil && len(latest.Tasks) == 0 {
			return nil, err
		}
		c.census.hand = trial.NewHand(found.Trials)
		if err != nil {
			reason, output, _ := strings.Cut(err.Error(), "\n")
			c.census.failed = errors.New(reason)
			for line := range strings.Lines(text.Clip(output, maxCensusOutput)) {
				c.Progress.Noticef("  | %s", strings.TrimRight(line, "\r\n"))
			}
			return latest.Roll(), nil
		}
		return reconcile(found, latest.Roll(), known), nil
	})
	if err != nil {
		return c, err
	}
	c.Suite = c.Suite.Enrolled(roll)
	return c, c.Suite.CheckLimitsOn(slices.Collect(maps.Keys(roll)), nil)
}

// enrolToGate is enrol for a gate, which pays for no trial if it has no baseline or awaits approval.
func (c Config) enrolToGate(ctx context.Context, o GateOptions) (Config, error) {
	if c.Suite.Harness == nil {
		return c, nil
	}
	presumed := c
	presumed.Suite, _ = c.recorded()
	n := c.needFor(o.Filter)
	o.Filter = Filter{}
	b, err := presumed.bar(ctx, o)
	if err != nil {
		return c, err
	}
	if b.findings != nil {
		n = never
	}
	return c.enrol(ctx, n)
}

// unready is the error of a harness that was never called.
type unready struct{ error }

func (c Config) takeCensus(ctx context.Context) (harness.Census, error) {
	candidate, err := harness.NewCandidate(ctx, c.Suite, c.Candidate)
	if err != nil {
		return harness.Census{}, unready{err}
	}
	engine, err := c.openEngine(ctx, nil)
	if err != nil {
		return harness.Census{}, unready{err}
	}
	defer engine.Close() //nolint:errcheck // the next run sweeps up what is left
	c.Progress.Noticef("calling the harness for one trial of each of its tasks")
	ctx, cancel := cmp.Or(c.Budget, trial.NewBudget(c.Suite.Budget)).InTime(ctx)
	defer cancel()
	return engine.TakeCensus(ctx, candidate)
}

// reconcile fills in from the baseline's roll what errors kept a census from telling. They are then no drift.
func reconcile(found harness.Census, recorded schema.Roll, unedited bool) schema.Roll {
	roll := schema.Roll{}
	if found.Troubled && unedited {
		maps.Copy(roll, recorded)
	}
	maps.Copy(roll, found.Roll)
	for _, record := range found.Trials {
		if record.Sample.Error && roll[record.TaskID] == "" {
			roll[record.TaskID] = recorded[record.TaskID]
		}
	}
	return roll
}

// Enrol returns the suite with the tasks of its harness, and any trials that it took to find them.
func (c Config) Enrol(ctx context.Context, f Filter) (*schema.Suite, *trial.Hand, error) {
	c, err := c.enrol(ctx, c.needFor(f))
	return c.Suite, c.census.hand, cmp.Or(err, c.census.failed)
}

// OwnTasks returns an error if the suite's tasks are those of a harness.
func (c Config) OwnTasks() error {
	if c.Suite.Harness != nil {
		return errors.New("this command needs tasks and verifiers of evalgate's own, and the suite has a harness")
	}
	return nil
}
