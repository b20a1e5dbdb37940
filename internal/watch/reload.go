package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/runner"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// load reloads the suite, and notes whether that failed.
func (w *watcher) load(ctx context.Context, edited []string, ownEdited bool) {
	was, sources, start := w.problem, w.sources(), time.Now()
	w.loader.Cache.Forget(edited)
	if ownEdited || len(edited) > 0 {
		w.upsets = nil
	}
	w.problem, w.retry = w.reload(ctx, edited, ownEdited), nil
	if fmt.Sprint(was) != fmt.Sprint(w.problem) {
		w.stale = true
	}
	if w.problem != nil {
		// What is lacking may be anywhere: a file that nothing watches yet, or a program.
		w.retry = time.After(max(pollEvery, 10*time.Since(start)))
	} else if was != nil || !slices.Equal(sources, w.sources()) {
		// What the suite now names has to be watched too.
		w.wide = true
		w.notifier.signal()
	}
}

func (w *watcher) sources() []string {
	if w.suite == nil {
		return nil
	}
	return slices.Concat(w.suite.Sources, watchedFiles(w.suite, w.spec))
}

// reload loads the suite and queues what its changes outdate. On an error, all stays as it was.
func (w *watcher) reload(ctx context.Context, edited []string, ownEdited bool) error {
	suite, err := w.loader.Load()
	if err != nil {
		return err
	}
	spec, err := suite.Candidate(w.Candidate)
	if err != nil {
		return err
	}
	suite, hand, err := w.enrol(ctx, suite, spec)
	if err != nil {
		return err
	}
	tasks, err := w.Filter.Select(suite.Tasks)
	if err = cmp.Or(err, runner.CheckRequirements(tasks)); err != nil {
		return err
	}
	if w.suite == nil || !slices.Equal(watchedFiles(suite, spec), watchedFiles(w.suite, w.spec)) {
		w.own = w.scanner.candidateFiles(ctx, suite, spec)
	}
	read := harness.Contents(ctx, w.hidingLogs(suite), readByPrepare(suite, spec))
	reread := read != w.read
	if reread { // an engine keeps to the outputs that it has
		ownEdited = true
		w.engine.outdate()
	}
	candidate := w.candidate
	if !ownEdited && candidate != nil && candidate.Touched(ctx) { // among what git ignores, which is not watched
		ownEdited = true
		w.engine.outdate()
	}
	if ownEdited || w.problem != nil || !w.declaresSame(suite, spec) {
		if candidate, err = harness.NewCandidate(ctx, w.hidingLogs(suite), spec); err != nil {
			return err
		}
	}
	previous := w.engine
	if err := w.openEngine(ctx, suite, spec); err != nil {
		return err
	}
	unprepared := slices.DeleteFunc(slices.Clone(tasks), func(t *schema.Task) bool {
		return w.rows[t.ID] != nil && w.rows[t.ID].task.Digest == t.Digest && candidate == w.candidate && w.engine == previous
	})
	if err := w.engine.Prepare(ctx, spec, unprepared, func(string, ...any) {}); err != nil {
		return err
	}
	w.engine.notice = cmp.Or(w.engine.notice, w.engine.Unenforced())
	var causes []string
	if w.suite != nil && !reflect.DeepEqual(suite.Gate, w.suite.Gate) {
		causes = append(causes, "the thresholds changed")
	}
	if w.loadBaseline(suite, spec, edited) && w.suite != nil {
		causes = append(causes, "the baseline changed")
	}
	settings := w.engine.AgentKey(candidate)
	outdated := settings != w.settings
	switch {
	case w.suite == nil:
		w.budget, causes = trial.NewBudget(suite.Budget), []string{"first run"}
	case reread && read != "" && w.read != "":
		causes = append(causes, "a file under `read` changed")
	case outdated:
		causes = append(causes, "the candidate changed")
	}
	if w.suite == nil {
		w.limits = suite.Budget
	} else if suite.Budget != w.suite.Budget || len(suite.Invariants) != len(w.suite.Invariants) {
		w.stale = true // for their notices
	}
	w.roundDue = true
	w.read = read
	if hand != nil || outdated {
		w.hand = hand
	}
	w.suite, w.spec, w.candidate, w.settings = suite, spec, candidate, settings
	w.buildGate()
	w.syncRows(tasks, causes, outdated)
	return nil
}

// declaresSame reports whether a suite says all that the last did of its candidate.
func (w *watcher) declaresSame(suite *schema.Suite, spec *schema.Candidate) bool {
	return reflect.DeepEqual(spec, w.spec) && slices.Equal(suite.Sources, w.suite.Sources) &&
		harness.Settings(suite, spec) == harness.Settings(w.suite, w.spec)
}

// hidingLogs returns the suite with the watch's own output among what no hash takes in.
func (w *watcher) hidingLogs(suite *schema.Suite) *schema.Suite {
	withLogs := *suite
	withLogs.Sources = slices.AppendSeq(slices.Clone(suite.Sources), maps.Keys(w.scanner.logs))
	return &withLogs
}

// readByPrepare returns the suite's `read`, if there is a prepare whose output depends on it.
func readByPrepare(suite *schema.Suite, spec *schema.Candidate) []string {
	if spec.Prepare == nil && !slices.ContainsFunc(suite.Tasks, func(t *schema.Task) bool { return t.Prepare != nil }) {
		return nil
	}
	return suite.Read
}

// loadBaseline reads the baseline if it may have changed, and reports whether it has.
func (w *watcher) loadBaseline(suite *schema.Suite, spec *schema.Candidate, edited []string) bool {
	touched := slices.ContainsFunc(edited, func(path string) bool { return fileset.Within(path, suite.Path(schema.BaselinesDir)) })
	if !touched && w.problem == nil && w.suite != nil && spec.Name == w.spec.Name && suite.Gate.Baseline.String() == w.suite.Gate.Baseline.String() {
		return false
	}
	was, notices := w.baseline, w.notices
	var err error
	w.baseline, err = runner.Config{Suite: suite, Candidate: spec}.Baselines().Latest()
	if w.notices = nil; err != nil && !errors.Is(err, baseline.ErrNone) {
		w.notices = []string{"the baseline cannot be read: " + text.FirstLine(err.Error())}
	}
	return !reflect.DeepEqual(was, w.baseline) || !slices.Equal(notices, w.notices)
}

func (w *watcher) planned(t *schema.Task) int { return cmp.Or(w.Trials, w.suite.Planned(t)) }

func (w *watcher) buildGate() {
	if w.gate = nil; w.baseline == nil {
		return
	}
	tasks := gate.SuiteTasks(w.suite)
	for i := range tasks {
		tasks[i].Planned = cmp.Or(w.Trials, tasks[i].Planned)
	}
	w.gate = gate.New(w.suite.Gate, w.baseline, tasks)
}

// syncRows brings the rows in line with the tasks, and queues those that are outdated.
func (w *watcher) syncRows(tasks []*schema.Task, causes []string, all bool) {
	gone, fresh := w.rows, len(w.rows) == 0
	w.rows, w.order = make(map[string]*row, len(tasks)), nil
	var edited, topUp []*row
	var names []string
	for _, task := range tasks {
		r := cmp.Or(gone[task.ID], &row{})
		delete(gone, task.ID)
		was, probes := r.task, r.probes
		if task != was || len(causes) > 0 {
			r.probes = harness.Hash(task.Digest, probeFiles(task), w.suite.Gate.Probes, w.suite.Gate.MinMutationScore,
				w.suite.Sandbox, w.suite.Read, w.read, gate.Quarantined(w.suite.Gate, task))
		}
		r.probed = r.probed && r.probes == probes
		switch planned := w.planned(task); {
		case was == nil || was.Digest != task.Digest:
			edited, names = append(edited, r), append(names, task.ID)
		case r.probes != probes || planned > r.planned:
			topUp, names = append(topUp, r), append(names, task.ID)
		case planned != r.planned || !slices.Equal(was.Tags, task.Tags) || was.RenamedFrom != task.RenamedFrom:
			names = append(names, task.ID)
		}
		r.task, r.planned = task, w.planned(task)
		w.rows[task.ID], w.order = r, append(w.order, r)
	}
	if len(names) > 0 && !fresh {
		causes = append(causes, "changed: "+text.Some(names))
	}
	if len(gone) > 0 {
		causes = append(causes, "removed: "+text.Some(slices.Sorted(maps.Keys(gone))))
		for _, r := range gone {
			r.abandon()
		}
		w.queue = slices.DeleteFunc(w.queue, func(r *row) bool { return gone[r.task.ID] != nil })
	}
	if len(causes) == 0 {
		return
	}
	w.begin(strings.Join(causes, "; "))
	for _, r := range w.order {
		finished := r.run == nil && len(r.attempts) > 0
		if finished && w.plan(r).More(r.task.ID, r.attempts).Trials > 0 && !slices.Contains(topUp, r) {
			topUp = append(topUp, r) // another baseline or threshold can leave it in doubt
		}
	}
	w.enqueue(topUp)
	if all {
		edited = w.order
	}
	w.redo(edited)
}

// probeFiles is what the probes use of a task beyond its digest.
func probeFiles(t *schema.Task) []map[string]schema.Solution {
	return []map[string]schema.Solution{t.Wrong, t.AlsoRight}
}
