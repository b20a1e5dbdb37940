// Package runner puts the steps of a command in order: plan, trials, report,
// decision, storage. It prints progress, and leaves results to its callers.
package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"evalgate/gate"
	"evalgate/internal/baseref"
	"evalgate/internal/git"
	"evalgate/internal/harness"
	"evalgate/internal/progress"
	"evalgate/internal/shard"
	"evalgate/internal/store"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// maxDenials is how many paths that the sandbox closed are pointed out after a run.
const maxDenials = 5

// Config is what every command that runs trials needs.
type Config struct {
	Suite     *schema.Suite
	Candidate *schema.Candidate
	Jobs      int    // 0 for the default
	Version   string // of evalgate
	Progress  progress.Reporter
	Typed     gate.Command // the command line, which the next steps repeat
	Again

	Manifest *schema.Manifest // predictions for a gate to judge; may be nil
	Site     Site             // nil for all of the work, here
	Budget   *trial.Budget    // nil for one of its own
	Store    store.Store      // the zero value for the suite's

	census census
}

// A runner is the candidate, the trials and the stored run of one command.
type runner struct {
	Config
	shard.Share
	command  string
	plan     gate.Plan
	metadata schema.Metadata
	timings  *schema.Report // a baseline that says how long the tasks take; may be nil

	engine    *harness.Engine // nil until it is ready, and in a merge
	candidate *harness.Candidate
	pace      *trial.Pace
	calm      int             // how many probes run at once; 0 for as many as the engine has room for
	unready   map[string]bool // tasks in quarantine that cannot be run here

	ref     *baseref.Ref // whose candidate is to be the control; may be nil
	control *controlSide // nil unless pairs can be run

	stored *store.Run // nil in a folder that cannot be written
	shelf  trial.Shelf

	probeUsage schema.JudgeUsage // so far
}

// begin returns the runner of a command that wants a plan's trials of tasks. It needs no working candidate.
func (c Config) begin(
	ctx context.Context, command string, tasks []*schema.Task, plan gate.Plan, further ...any,
) (r *runner, err error) {
	c.Site, c.Store = cmp.Or[Site](c.Site, whole{}), cmp.Or(c.Store, store.Of(c.Suite.Root))
	r = &runner{Config: c, command: command, plan: plan, metadata: schema.Metadata{
		Platform: schema.Platform, GitCommit: git.Repo{Dir: c.Suite.Root}.Head(ctx), EvalgateVersion: c.Version,
		StartedAt: time.Now().UTC().Format(time.RFC3339), Harness: c.Suite.Harness.Digest(),
	}}
	r.Share, err = r.share(ctx, tasks, plan, further...)
	r.Config.Budget = cmp.Or(c.Budget, trial.NewBudget(r.Share.Budget).Since(c.census.began))
	r.setPace()
	return r, err
}

// open is begin for a command that has nothing to check before it needs the candidate.
func (c Config) open(ctx context.Context, command string, tasks []*schema.Task, plan gate.Plan) (*runner, error) {
	r, err := c.begin(ctx, command, tasks, plan)
	if err == nil {
		err = r.ready(ctx)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// ready prepares to get the trials, and to store them.
func (r *runner) ready(ctx context.Context) (err error) {
	r.metadata, err = r.Site.Ready(func() (schema.Metadata, error) { return r.start(ctx) })
	if err != nil {
		return err
	}
	return r.openStored(ctx)
}

// start readies the candidate and the engine.
func (r *runner) start(ctx context.Context) (m schema.Metadata, err error) {
	blocking, quarantined := r.splitQuarantined(r.Tasks)
	if err := CheckRequirements(blocking); err != nil {
		return m, err
	}
	r.candidate, err = harness.NewCandidate(ctx, r.Suite, r.Candidate)
	if err != nil {
		return m, err
	}
	r.engine, err = r.openEngine(ctx, blocking)
	if err != nil {
		return m, err
	}
	r.unready = map[string]bool{}
	for i, t := range quarantined {
		one := quarantined[i : i+1]
		if err := cmp.Or(CheckRequirements(one), r.engine.Prepare(ctx, r.Candidate, one, r.Progress.Noticef)); err != nil {
			r.unready[t.ID] = true
			r.Progress.Noticef("task %q is in quarantine, and is not run: %v", t.ID, err)
		}
	}
	m = r.metadata
	m.Candidate, m.Sandbox, m.Images = r.candidate.Info, r.engine.Sandbox(), r.engine.Images()
	m.SandboxBackend = r.engine.Abilities().Backend
	m.Control = r.findControl(ctx, r.ref)
	m.Judges = verify.JudgeSettings(r.Suite.Tasks) // all of them, since a partial baseline update keeps the other tasks
	return m, nil
}

func (r *runner) close() {
	var err error
	if r.engine != nil {
		err = r.engine.Close()
	}
	if r.control != nil {
		err = errors.Join(err, r.control.close())
	}
	if r.stored != nil {
		err = errors.Join(err, r.stored.Close())
	}
	if err != nil {
		r.Progress.Noticef("clean up: %v", err)
	}
}

// here returns the source of the trials that are made on this machine, or were.
func (r *runner) here() trial.Source {
	if r.engine == nil {
		return trial.Nothing
	}
	if r.census.failed != nil {
		return trial.Failing(r.census.failed)
	}
	made := r.pace.Over(r.engine.Source(r.candidate))
	if r.control != nil {
		made = trial.Pairs(made, r.pace.Over(r.control), r.control.Commit, r.Jobs)
	}
	paid := trial.OneEach(r.Config.Budget.Limit(r.census.hand.Before(made, r.keyOf), r.Candidate.Builtin == ""))
	possible := func(q trial.Request) bool { return !r.unready[q.Task.ID] && (!q.Paired || r.control != nil) }
	return trial.Only(r.shelf.Before(paid, r.keyOf), possible)
}

func (r *runner) key(task *schema.Task) trial.Key { return r.engine.Key(r.candidate, task) }

// keys returns those of a task's trials and, if there can be any, of its pairs.
func (r *runner) keys(task *schema.Task) []trial.Key {
	keys := []trial.Key{r.key(task)}
	if r.control != nil {
		keys = append(keys, keys[0].Beside(r.control.Commit))
	}
	return keys
}

func (r *runner) keyOf(q trial.Request) trial.Key {
	if q.Paired {
		return r.key(q.Task).Beside(r.control.Commit)
	}
	return r.key(q.Task)
}

// collect gets the plan's trials, and journals each. c may give From and Done.
// If any are missing, the error says why, and so does the report.
func (r *runner) collect(ctx context.Context, c trial.Collection) (*schema.Report, error) {
	phase := r.Progress.Begin("trials")
	phase.AtOnce = r.Jobs
	denied := map[string]bool{}
	c.Plan, c.Unreliable = r.plan, r.quarantined
	c.Tasks = shard.SlowestFirst(r.Tasks, r.timings)
	c.Retries, c.RetryDelay, c.Planned = r.Suite.Retries, r.Suite.RetryDelay.Duration, phase.Plan
	length := func(job *trial.Job) float64 { return float64(shard.Latency(r.timings, job.Task.ID)) }
	c.Asked = func(job *trial.Job, n int) { phase.Expect(float64(n) * length(job)) }
	c.Finished = func(job *trial.Job, record trial.Record) error {
		if record.Paid() {
			phase.Worked(length(job))
			sides := record.Sample.Sides()
			phase.Plan(len(sides) - 1)
			for _, s := range sides {
				phase.Step(!s.Passed, s.Error)
			}
		} else {
			phase.Expect(-length(job))
			phase.Plan(-1)
		}
		for _, line := range record.Denied {
			if len(denied) < maxDenials {
				denied[strings.TrimSpace(line)] = true
			}
		}
		return r.journal(record)
	}
	report, stopped := trial.Collect(ctx, r.Site.Source(r.here()), c)
	phase.End()
	r.noteDropped()
	for _, line := range slices.Sorted(maps.Keys(denied)) {
		r.Progress.Noticef("%s", line)
	}
	report.Suite, report.Metadata = r.Suite.Name, r.metadata
	report.ProbeUsage = r.probeUsage
	report.Summarize(0)
	r.Site.Export(report, stopped, r.incomplete(report).Next.Command)
	return report, stopped
}

// conclude lets the site have its say on a decision.
func (r *runner) conclude(d *gate.Decision) {
	if err := r.Site.Conclude(d, r.records); err != nil {
		r.Progress.Noticef("the merged run will lack the trials' logs: %v", err)
	}
}
