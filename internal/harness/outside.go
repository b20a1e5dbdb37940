package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"evalgate/internal/agents"
	"evalgate/internal/outside"
	"evalgate/internal/scratch"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// A Census is what a call for all of a harness's tasks found.
type Census struct {
	Roll   schema.Roll
	Trials []trial.Record // one of each task that has any
	// Troubled is set if the harness exited badly, so that it may not have got to every task.
	Troubled bool
}

// A crash is a call of which no result can be trusted.
type crash struct{ error }

// outsideSource makes trials by calling the suite's harness, which has every request of a batch at once.
type outsideSource struct {
	*Engine
	candidate *Candidate
}

func (outsideSource) Room() trial.Room { return trial.Rounds }

// Run takes a batch with one request for a task at most.
func (o outsideSource) Run(ctx context.Context, batch []trial.Request, emit trial.Emit) error {
	tasks := make([]*schema.Task, len(batch))
	for i, request := range batch {
		tasks[i] = request.Task
	}
	census, err := o.callHeld(ctx, o.candidate, tasks)
	if _, crashed := errors.AsType[crash](err); err != nil && !crashed {
		return err
	}
	made := map[string]trial.Record{}
	for _, record := range census.Trials {
		made[record.TaskID] = record
	}
	for _, request := range batch {
		id := request.Task.ID
		record, reported := made[id]
		switch {
		case err != nil:
			record = o.outsideError(id, err.Error())
		case !reported:
			record = o.outsideError(id, "the harness was asked for this task, and did not report it")
		case !record.Sample.Error && census.Roll[id] != request.Task.Digest:
			record = o.outsideError(id, "the harness reported another version of this task")
		}
		record.Sample.Index = request.Index
		record.Key = o.Key(o.candidate, request.Task)
		emit(request, record)
	}
	return nil
}

// outsideError returns a trial that erred. The agent runs inside the harness, and so could be the cause.
func (e *Engine) outsideError(id, why string) trial.Record {
	sample := schema.Sample{Error: true, Declared: true, Detail: e.keep(why, maxDetailBytes)}
	return trial.Record{TaskID: id, Sample: sample, Log: trial.Log{Message: why}, Stamp: trial.Stamp{Made: time.Now()}}
}

// TakeCensus calls the suite's harness for all its tasks, and again if it crashes.
func (e *Engine) TakeCensus(ctx context.Context, c *Candidate) (Census, error) {
	for try := 0; ; try++ {
		census, err := e.callHeld(ctx, c, nil)
		if _, crashed := errors.AsType[crash](err); !crashed || try == e.suite.Retries {
			return census, err
		}
		if !e.pause(ctx, try) {
			return Census{}, context.Cause(ctx)
		}
	}
}

// callHeld is call, with the candidate's files held to what they were.
func (e *Engine) callHeld(ctx context.Context, c *Candidate, tasks []*schema.Task) (census Census, err error) {
	_, err = c.guard.hold(ctx, func(ctx context.Context) (_ trial.Record, err error) {
		census, err = e.call(ctx, c.outside, tasks)
		return trial.Record{}, err
	})
	return census, err
}

// call runs the harness once, with the user's rights and variables.
func (e *Engine) call(ctx context.Context, spec *schema.Candidate, tasks []*schema.Task) (Census, error) {
	dir, err := os.MkdirTemp(e.dir, "call")
	if err != nil {
		return Census{}, err
	}
	defer scratch.Remove(dir) //nolint:errcheck // the engine's folder goes in the end
	own := variables(spec.Vars, nil, os.Getenv("HOME"), os.TempDir(), e.suite.Root)
	call := outside.Call{
		Harness: e.suite.Harness, Root: e.suite.Root, Dir: dir, Tasks: tasks, Model: spec.Model, Vars: own,
	}
	launch, err := call.Prepare()
	if err != nil {
		return Census{}, err
	}
	own = append(own, "EVALGATE_CANDIDATE="+spec.Name, "EVALGATE_MODEL="+spec.Model, "PYTHONDONTWRITEBYTECODE=1")
	ran, err := e.runUnconfined(ctx, launch.Argv, slices.Concat(own, launch.Env), call.Timeout)
	if err != nil {
		return Census{}, err
	}
	report, err := call.Read(ran.status, maxLogBytes)
	if ran.unfinished != "" {
		err = errors.New(ran.unfinished)
	}
	if err != nil {
		why := strings.TrimSpace(fmt.Sprintf("the harness %v\n%s", err, ran.output))
		return Census{}, crash{errors.New(ran.keep(why, maxLogBytes))}
	}
	census := Census{Roll: report.Roll(), Troubled: ran.status != 0}
	for i := range report.Tasks {
		if attempts := report.Tasks[i].Attempts(); len(attempts) > 0 {
			census.Trials = append(census.Trials, e.outsideRecord(ran.redactor, spec, report.Tasks[i].TaskID, attempts[0]))
		}
	}
	return census, nil
}

func (e *Engine) outsideRecord(hider redactor, spec *schema.Candidate, id string, s schema.Sample) trial.Record {
	message := hider.redact(s.Detail)
	s.Detail = hider.keep(message, maxDetailBytes)
	if s.Cost == nil && s.InputTokens != nil && s.OutputTokens != nil {
		s.Cost = agents.Tokens{Input: *s.InputTokens, Output: *s.OutputTokens}.Cost(e.suite.Prices, spec.Model)
	}
	return trial.Record{TaskID: id, Sample: s, Log: trial.Log{Message: message}, Stamp: trial.Stamp{Made: time.Now()}}
}
