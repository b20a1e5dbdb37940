// Package runner puts the steps of a command in order: plan, trials, report,
// decision, storage. It prints progress, and leaves results to its callers.
package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"evalgate/gate"
	"evalgate/internal/conceal"
	"evalgate/internal/git"
	"evalgate/internal/harness"
	"evalgate/internal/history"
	"evalgate/internal/progress"
	"evalgate/internal/shard"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// maxDenials is how many paths that the sandbox closed are pointed out after a run.
const maxDenials = 5

// Config is what every command that runs trials needs.
type Config struct {
	Suite     *schema.Suite
	Candidate *schema.Candidate
	Jobs      int
	Resume    bool
	Version   string // of evalgate
	Progress  progress.Reporter

	Manifest *schema.Manifest // predictions for a gate to judge; may be nil

	Shard  *shard.Part // with --shard: which tasks to run, and where to note what came of them
	Merged *shard.Part // in a merge: what the shards noted

	budget     *harness.Budget // nil for a new one
	stateRoot  string          // where runs are stored, if not with the suite
	baseCommit string          // what --base names
}

// A runner is the engine, candidate and stored run of one command.
type runner struct {
	Config
	engine    *harness.Engine
	candidate *harness.Candidate
	metadata  schema.Metadata
	stored    *history.Run // nil in a folder that cannot be written
	finished  history.Finished
	unready   map[string]bool // tasks in quarantine that cannot be run here
	shards    map[string]int  // with --shard, the place of each of its own tasks in the order that they run
}

// open prepares to run tasks on behalf of command.
func (c Config) open(ctx context.Context, command string, tasks []*schema.Task) (r *runner, err error) {
	r = &runner{Config: c}
	r.budget = cmp.Or(c.budget, harness.NewBudget(c.Suite.Budget))
	if c.Shard != nil || c.Merged != nil {
		if err := r.prepareShard(ctx, tasks); err != nil {
			return nil, err
		}
	}
	if c.Merged != nil {
		r.metadata, command = c.Merged.Metadata, "merge"
	} else if err := r.start(ctx, r.own(tasks)); err != nil {
		return nil, err
	}
	if c.Shard != nil {
		c.Shard.Metadata, command = r.metadata, fmt.Sprintf("%s --shard %v", command, c.Shard.Spec)
	}
	if err := r.openStored(command, r.own(tasks)); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// start readies the candidate and the engine.
func (r *runner) start(ctx context.Context, tasks []*schema.Task) (err error) {
	tasks, quarantined := r.splitQuarantined(tasks)
	if err := CheckRequirements(tasks); err != nil {
		return err
	}
	if r.candidate, err = harness.NewCandidate(ctx, r.Suite, r.Candidate); err != nil {
		return err
	}
	if r.engine, err = r.openEngine(ctx, tasks); err != nil {
		return err
	}
	r.unready = map[string]bool{}
	for i, t := range quarantined {
		one := quarantined[i : i+1]
		if err := cmp.Or(CheckRequirements(one), r.engine.Prepare(ctx, r.Candidate, one, r.Progress.Noticef)); err != nil {
			r.unready[t.ID] = true
			r.Progress.Noticef("task %q is in quarantine, and is not run: %v", t.ID, err)
		}
	}
	r.metadata = schema.Metadata{
		Candidate: r.candidate.Info, Sandbox: r.engine.Sandbox(), Images: r.engine.Images(), Platform: schema.Platform,
		GitCommit: git.Repo{Dir: r.Suite.Root}.Head(ctx), EvalgateVersion: r.Version, StartedAt: time.Now().UTC().Format(time.RFC3339),
		Judges: verify.JudgeSettings(r.Suite.Tasks), // all of them, since a partial baseline update keeps the other tasks
	}
	return nil
}

func (c Config) splitQuarantined(tasks []*schema.Task) (blocking, quarantined []*schema.Task) {
	for _, t := range tasks {
		if gate.Quarantined(c.Suite.Gate, t) {
			quarantined = append(quarantined, t)
		} else {
			blocking = append(blocking, t)
		}
	}
	return blocking, quarantined
}

// CheckRequirements returns an error for each program that a task requires and PATH lacks.
func CheckRequirements(tasks []*schema.Task) error {
	var problems schema.Problems
	checked := map[string]bool{}
	for _, task := range tasks {
		for _, program := range task.Requires {
			if checked[program] || task.Image != nil { // an image is searched once it is ready
				continue
			}
			checked[program] = true
			if _, err := exec.LookPath(program); err != nil {
				problems = append(problems, schema.Problem{Pos: task.Pos, Message: fmt.Sprintf("task %q requires %q, which is not on PATH; install it", task.ID, program)})
			}
		}
	}
	if problems != nil {
		return problems
	}
	return nil
}

func (r *runner) openStored(command string, tasks []*schema.Task) (err error) {
	h := sha256.New()
	for _, t := range tasks {
		fmt.Fprintf(h, "%q %s\n", t.ID, t.Digest)
		if t.Image != nil {
			fmt.Fprintln(h, r.metadata.Images[t.Image.Ref])
		}
	}
	header := history.Header{Command: command, Candidate: r.Candidate.Name, CandidateDigest: r.metadata.Candidate.Digest, TasksDigest: fmt.Sprintf("%x", h.Sum(nil))}
	store := history.Store{Root: cmp.Or(r.stateRoot, r.Suite.Root)}
	if r.Resume {
		r.stored, r.finished, err = store.Resume(header)
		if err == nil {
			r.Progress.Noticef("resuming run %s with %d finished trials", r.stored.ID, len(r.finished))
		}
		if !errors.Is(err, history.ErrNothingToResume) {
			return err
		}
		if r.stateRoot == "" {
			r.Progress.Noticef("%v; starting a new one", err)
		}
	}
	if r.stored, err = store.Begin(header); err != nil {
		r.stored = nil
		r.Progress.Noticef("this run is not stored, so show and --resume will not find it: %v", err)
	}
	return nil
}

func (r *runner) close() {
	var err error
	if r.engine != nil {
		err = r.engine.Close()
	}
	if r.stored != nil {
		err = errors.Join(err, r.stored.Close())
	}
	if err != nil {
		r.Progress.Noticef("clean up: %v", err)
	}
}

// newJobs returns a job of the candidate for each task.
func (r *runner) newJobs(tasks []*schema.Task, more func(string, []schema.Sample) int) []*harness.Job {
	tasks = r.own(tasks)
	jobs := make([]*harness.Job, len(tasks))
	for i, task := range tasks {
		jobs[i] = &harness.Job{
			Task: task, Candidate: r.candidate, Unreliable: gate.Quarantined(r.Suite.Gate, task),
			More: func(a []schema.Sample) int { return more(task.ID, a) },
		}
		if r.unready[task.ID] {
			jobs[i].More = harness.Fixed(0)
		}
	}
	return jobs
}

// runJobs runs the candidate's jobs, journalling each trial. done, which may
// be nil, can stop the run. The error says why it ended early.
func (r *runner) runJobs(ctx context.Context, jobs []*harness.Job, done func(*harness.Job) error) error {
	switch {
	case r.Merged != nil:
		return r.replayTrials(jobs)
	case r.Shard != nil:
		return r.noteTrials(jobs, r.makeTrials(ctx, jobs, done))
	}
	return r.makeTrials(ctx, jobs, done)
}

func (r *runner) makeTrials(ctx context.Context, jobs []*harness.Job, done func(*harness.Job) error) error {
	phase := r.Progress.Begin("trials")
	denied := map[string]bool{}
	defer func() {
		phase.End()
		for _, line := range slices.Sorted(maps.Keys(denied)) {
			r.Progress.Noticef("%s", line)
		}
	}()
	return r.engine.Run(ctx, jobs, harness.Options{
		Budget: r.budget, Replay: r.finished.Sample, Planned: phase.Plan, Done: done,
		Finished: func(_ *harness.Job, record harness.Record) error {
			phase.Step(!record.Sample.Passed, record.Sample.Error)
			for line := range strings.Lines(record.Message) {
				if strings.HasPrefix(line, harness.DeniedPrefix) && len(denied) < maxDenials {
					denied[strings.TrimSpace(line)] = true
				}
			}
			if r.stored == nil {
				return nil
			}
			return r.stored.Append(record)
		},
	})
}

// report draws up the jobs' results. record files one task's attempts.
func (r *runner) report(jobs []*harness.Job, stopped error, k int, record func(*schema.TaskResult, []schema.Sample)) *schema.Report {
	report := &schema.Report{Suite: r.Suite.Name, Metadata: r.metadata, Tasks: make([]schema.TaskResult, len(jobs))}
	for i, job := range jobs {
		report.Tasks[i] = schema.TaskResult{TaskID: job.Task.ID, Digest: job.Task.Digest, Tags: job.Task.Tags}
		record(&report.Tasks[i], job.Attempts)
	}
	if stopped != nil {
		report.Incomplete = stopped.Error()
	}
	report.Summarize(k)
	return report
}

// recordPlanned files attempts past the planned ones as reruns. trials, unless
// it is 0, stands in for the suite's and the task's own number.
func (r *runner) recordPlanned(trials int) func(*schema.TaskResult, []schema.Sample) {
	return func(result *schema.TaskResult, attempts []schema.Sample) {
		result.Planned = cmp.Or(trials, r.Suite.Planned(r.Suite.Task(result.TaskID)))
		result.Record(attempts, result.Planned)
	}
}

// save stores a result. A finished run cannot be resumed. Trials have been paid
// for by now, so a fault here must not keep the result from being printed.
func (r *runner) save(result Result, finished bool) Result {
	conceal.Mark(context.Background(), func() *schema.Suite { return r.Suite }, result.Report, result.Decision)
	if r.stored == nil {
		return result
	}
	result.Run = r.stored
	err := r.stored.Save(result.Report, result.Decision)
	// A shard stays open, so that a machine that dies before it reports does not roll again.
	if finished && err == nil && r.Shard == nil {
		err = r.stored.Finish()
	}
	if err != nil {
		r.Progress.Noticef("store the run: %v", err)
	}
	return result
}
