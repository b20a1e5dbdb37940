// Package watch keeps a verdict up to date while a suite is edited. Events cue
// a rescan, and content digests decide what is run again. It writes no baseline
// and stores no run, and leaves showing its state to its callers.
package watch

import (
	"context"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/load"
	"evalgate/internal/runner"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// Options say what to watch.
type Options struct {
	Typed gate.Command // the command line, for the next steps

	Root      string
	Candidate string // "" for the default
	Filter    runner.Filter
	Trials    int // 0 for the suite's
	Jobs      int
	Poll      bool
	OwnLogs   []fs.FileInfo // files that the watch's own output goes to

	Commands <-chan Command // may be nil
	Emit     func(Event)    // called from one goroutine
}

// A Command is something that the user asks for.
type Command int

// The commands.
const (
	RerunAll Command = iota
	RerunFailures
	TogglePause
)

// A watcher is the state of a watch. One goroutine owns it.
type watcher struct {
	Options
	notifier *notifier
	scanner  scanner
	loader   load.Loader
	files    listing // the suite's
	own      listing // the candidate's
	tasksDir string  // with a final slash
	scanned  time.Time
	wide     bool             // the next scan must take in everything
	retry    <-chan time.Time // when to load a broken suite again

	suite     *schema.Suite // the last that loaded
	problem   error         // why the files as they are now do not load
	spec      *schema.Candidate
	candidate *harness.Candidate
	settings  string // all that outdates the candidate's trials
	read      string // a hash of what readByPrepare holds
	engine    *engine
	budget    *trial.Budget
	limits    schema.Budget // as they were at the start
	baseline  *schema.Report
	gate      *gate.Gate // nil with no baseline
	notices   []string

	rows         map[string]*row
	order        []*row // the selected tasks, by id
	queue        []*row
	running      int
	updates      chan update
	workers      sync.WaitGroup
	shelf        trial.Shelf
	hand         *trial.Hand // the trials that it took to find a harness's tasks
	roundDue     bool        // a task has ended since the gate was last asked for a round
	failedCensus string      // the harness and the agent with which that last failed

	paused   bool
	suspect  bool     // a trial found the candidate's files changed, and no scan has followed
	upsets   []string // the files that did so since the last edit that was seen
	spentAll error    // why the budget allows no more

	cause    string   // what set off the current round
	finished []string // tasks that have ended and are not yet announced
	stale    bool     // the state has changed since the last event
}

// Run watches until ctx ends. spent is why it ended early, if the budget ran out.
func Run(ctx context.Context, o Options) (spent, err error) {
	n, err := newNotifier(o.Poll)
	if err != nil {
		return nil, err
	}
	return follow(ctx, o, n)
}

func follow(ctx context.Context, o Options, n *notifier) (spent, err error) {
	ctx, cancel := context.WithCancel(ctx)
	w := &watcher{
		Options: o, notifier: n, wide: true, tasksDir: filepath.Join(o.Root, schema.TasksDir) + "/",
		rows: map[string]*row{}, updates: make(chan update, 64),
		loader: load.Loader{Root: o.Root, Check: verify.Check, Cache: new(load.Cache)},
	}
	w.workers.Go(func() { n.listen(ctx) })
	w.scanner = scanner{root: o.Root, watch: w.notifier.watch, ownLogs: o.OwnLogs}
	defer func() {
		cancel()
		w.notifier.close()
		w.engine.retire(&w.workers)
		w.workers.Wait()
	}()
	w.notifier.signal()
	err = w.loop(ctx)
	return w.spentAll, err
}

func (w *watcher) loop(ctx context.Context) error {
	var due <-chan time.Time
	pace := time.Duration(0) // deciding takes longer the more tasks there are
	for w.notifier.err == nil && ctx.Err() == nil {
		w.dispatch(ctx)
		if idle := w.idle(); w.stale && idle {
			due = nil
			w.publish()
		} else if w.stale && due == nil {
			due = time.After(max(pace, 50*time.Millisecond))
		}
		if w.spentAll != nil && w.running == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-w.notifier.cue:
			w.rescan(ctx)
		case <-w.retry:
			w.retry = nil
			if w.rescan(ctx); w.problem != nil && w.retry == nil {
				w.load(ctx, nil, false)
			}
		case command, open := <-w.Commands:
			if open {
				w.obey(ctx, command)
			} else {
				w.Commands = nil
			}
		case u := <-w.updates:
			w.apply(u)
		case <-due:
			start := time.Now()
			w.publish()
			due, pace = nil, 10*time.Since(start)
		}
	}
	return w.notifier.err
}

// held reports whether something keeps queued tasks from starting.
func (w *watcher) held() bool {
	return w.paused || w.problem != nil || w.spentAll != nil || w.suspect || w.restless()
}

// restless reports whether some file that is not watched keeps changing, so that no trial would ever count.
func (w *watcher) restless() bool { return len(w.upsets) >= maxUpsets }

// maxUpsets is how often in a row such a file may have the tasks begun again.
const maxUpsets = 3

func (w *watcher) idle() bool { return w.running == 0 && (len(w.queue) == 0 || w.held()) }

func (w *watcher) obey(ctx context.Context, command Command) {
	w.stale = true
	if command == TogglePause {
		w.paused = !w.paused
		return
	}
	worse := map[string]bool{} // which a task can be with no failure, by its scores
	for _, row := range w.state().Rows {
		worse[row.TaskID] = row.Failure != nil
	}
	// What the candidate may read is not watched, and may be why a rerun is asked for.
	w.engine.outdate()
	w.load(ctx, nil, true)
	var again []*row
	for _, r := range w.order {
		if command == RerunAll || r.failed() || worse[r.task.ID] {
			again = append(again, r)
		}
	}
	w.begin(map[Command]string{RerunAll: "rerun of all tasks", RerunFailures: "rerun of the failures"}[command])
	for _, r := range again {
		r.probed = r.probed && len(r.findings) == 0
	}
	w.repeat(again)
}
