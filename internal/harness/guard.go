package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"evalgate/internal/trial"
	"evalgate/schema"
)

// maxTries is how often a trial is made while the candidate's files keep being touched.
const maxTries = 3

// Edited is the error of a run during which the candidate's files changed.
type Edited struct{ File string }

func (e Edited) Error() string {
	return fmt.Sprintf("the candidate's file %q changed during the run; undo that and resume, or start again "+
		"(a file that is no part of the agent belongs outside its `files`)", e.File)
}

// A guard holds a candidate's files to what they were when its key was made. Nil guards no files.
type guard struct {
	suite *schema.Suite
	paths []string
	sums  map[string]string

	edited context.Context // it ends, with an Edited as its cause, once they are not
	stop   context.CancelCauseFunc

	looks atomic.Int64 // that have begun
	stirs atomic.Pointer[stirs]
	cells sync.Map // for each slot, the stirs that its sandbox was opened after

	mu   sync.Mutex // held for a look
	view *view
	seen listing
}

// stirs counts the looks that found something touched, and all content as it was.
type stirs struct {
	all   int
	files int    // those that found more than a folder's time changed
	last  string // the file or folder
}

func newGuard(ctx context.Context, suite *schema.Suite, paths []string) *guard {
	g := &guard{suite: suite, paths: paths, view: newView(ctx, suite)}
	g.seen = g.view.list(paths)
	g.sums = g.view.sums(g.seen)
	g.edited, g.stop = context.WithCancelCause(context.Background())
	g.stirs.Store(new(stirs))
	return g
}

// hold returns a trial that saw the files only as they were. It makes one again that may have seen otherwise.
func (g *guard) hold(ctx context.Context, try func(context.Context) (trial.Record, error)) (trial.Record, error) {
	if g == nil {
		return try(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(g.edited, func() { cancel(context.Cause(g.edited)) })()
	for tries := 1; g.edited.Err() == nil; tries++ {
		before := g.stirs.Load()
		record, err := try(ctx)
		if err != nil {
			return record, err
		}
		after := g.look(ctx)
		switch {
		case g.edited.Err() != nil:
		case after.all == before.all:
			return record, nil
		case tries < maxTries:
		case after.files == before.files: // something keeps making and removing files there, as editors do
			return record, nil
		default:
			g.stop(Edited{after.last})
		}
	}
	return trial.Record{}, context.Cause(g.edited)
}

// refresh closes a slot's sandbox if a file may have been replaced since it was
// opened: it grants the file that was there, and not its path.
func (g *guard) refresh(s *slot) {
	if g == nil {
		return
	}
	now := g.stirs.Load().files
	was, _ := g.cells.Swap(s, now)
	if opened, _ := was.(int); opened != now {
		_ = s.close() // the next command gets a new one either way
	}
}

// look compares the files with how they were last seen. Callers that wait together share one walk.
func (g *guard) look(ctx context.Context) *stirs {
	asked := g.looks.Load()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.looks.Load() > asked || g.edited.Err() != nil {
		return g.stirs.Load()
	}
	g.looks.Add(1)
	now := g.view.list(g.paths)
	files, folders := moved(g.seen, now)
	if len(files) > 0 {
		g.view = newView(ctx, g.suite) // another command may have announced an output since
		now = g.view.list(g.paths)
		files, folders = moved(g.seen, now)
	}
	g.seen = now
	next := *g.stirs.Load()
	for _, name := range slices.Concat(folders, files) {
		next.last = name
		if !g.holdsSame(name, now[name]) {
			g.stop(Edited{name})
			break
		}
	}
	if len(files) > 0 {
		next.files++
	}
	if len(files)+len(folders) > 0 {
		next.all++
	}
	g.stirs.Store(&next)
	return &next
}

// holdsSame reports whether an item that has been touched, or has gone, surely has the content that it had.
func (g *guard) holdsSame(name string, i *item) bool {
	if i == nil || i.IsDir() {
		return g.sums[name] == ""
	}
	return !g.view.sampled(i) && g.view.sum(i) == g.sums[name]
}

// moved returns the names of what was added, removed, replaced or touched, and
// apart from those the folders in which something has come and gone.
func moved(was, now listing) (files, folders []string) {
	for name := range was {
		if now[name] == nil && !was[name].IsDir() {
			files = append(files, name)
		}
	}
	for name, i := range now {
		old := was[name]
		switch {
		case old == nil && i.IsDir():
		case old == nil:
			files = append(files, name)
		case old.Signature() == i.Signature():
		case !i.IsDir() || old.Signature().Inode != i.Signature().Inode || old.Mode() != i.Mode():
			files = append(files, name)
		case old.aside == i.aside && !gainedFolder(was, now, name):
			folders = append(folders, name)
		}
	}
	slices.Sort(files)
	return files, folders
}

// gainedFolder reports whether a folder has a new one in it, as for logs, which accounts for its time.
func gainedFolder(was, now listing, folder string) bool {
	for name, i := range now {
		if was[name] == nil && i.IsDir() && filepath.Dir(name) == folder {
			return true
		}
	}
	return false
}

// Touched reports whether any of the candidate's files, ignored ones too, has been since it was made.
func (c *Candidate) Touched(ctx context.Context) bool {
	return c.guard != nil && (c.guard.look(ctx).files > 0 || c.guard.edited.Err() != nil)
}
