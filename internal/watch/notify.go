package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

const (
	settle    = 25 * time.Millisecond  // how long events must pause for a burst to be over
	maxSettle = 500 * time.Millisecond // the longest that a burst can put off a rescan
	pollEvery = 500 * time.Millisecond
)

// A notifier says when it is worth looking at the files again. What it hears
// is only ever a cue, so it loses nothing by saying so too often.
type notifier struct {
	cue     chan struct{}
	watcher *fsnotify.Watcher // nil when polling
	add     func(dir string) error
	events  <-chan fsnotify.Event
	errs    <-chan error

	watched map[string]fs.FileInfo // folders, as they were when added
	err     error                  // the first folder that could not be watched

	mu       sync.Mutex
	touched  map[string]time.Time // when each path first had an event since the last take
	overflow bool
}

func newNotifier(poll bool) (n *notifier, err error) {
	n = &notifier{cue: make(chan struct{}, 1), watched: map[string]fs.FileInfo{}, touched: map[string]time.Time{}}
	if poll {
		return n, nil
	}
	if n.watcher, err = fsnotify.NewWatcher(); err != nil {
		return nil, limitError(err)
	}
	n.add, n.events, n.errs = n.watcher.Add, n.watcher.Events, n.watcher.Errors
	return n, nil
}

// limitError names the remedy for the limits that the kernel reports as other faults.
func limitError(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return errors.New("the limit on inotify watches is reached; raise it with `sudo sysctl fs.inotify.max_user_watches=1048576`, or pass --poll")
	case errors.Is(err, syscall.EMFILE):
		return errors.New("the limit on inotify instances or open files is reached; raise fs.inotify.max_user_instances or `ulimit -n`, or pass --poll")
	}
	return fmt.Errorf("watch the files: %w; --poll does without events", err)
}

func (n *notifier) close() {
	if n.watcher != nil {
		_ = n.watcher.Close()
	}
}

// watch adds a folder. One that was removed and made again needs a new watch.
func (n *notifier) watch(dir string, info fs.FileInfo) {
	if n.watcher == nil || same(n.watched[dir], info) {
		return
	}
	err := n.add(dir)
	switch {
	case err == nil:
		n.watched[dir] = info
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENOTDIR) && n.err == nil:
		n.err = limitError(err)
	}
}

// take returns the paths of the events since the last call. After an overflow, any may be missing.
func (n *notifier) take() (touched map[string]time.Time, overflow bool) {
	n.mu.Lock()
	touched, overflow = n.touched, n.overflow
	n.touched, n.overflow = map[string]time.Time{}, false
	n.mu.Unlock()

	// The watches in a folder that was moved would go on reporting its old name.
	// The scan that follows adds those that are still wanted.
	moved := map[string]bool{"/": overflow}
	for path := range touched {
		if n.watched[path] != nil {
			moved[path] = true
		}
	}
	if overflow || len(moved) > 1 {
		for dir := range n.watched {
			if under(dir, moved) {
				_ = n.watcher.Remove(dir) // it may have gone with its folder
				delete(n.watched, dir)
			}
		}
	}
	return touched, overflow
}

func (n *notifier) signal() {
	select {
	case n.cue <- struct{}{}:
	default: // a rescan is due already
	}
}

func (n *notifier) poll(ctx context.Context) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			n.signal()
		}
	}
}

// listen gives cues until ctx ends.
func (n *notifier) listen(ctx context.Context) {
	if n.watcher == nil {
		n.poll(ctx)
		return
	}
	var settled <-chan time.Time
	var first time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-settled:
			settled = nil
			n.signal()
			continue
		case e, open := <-n.events:
			if !open {
				return
			}
			if name := filepath.Base(e.Name); fileset.IsLitter(name) || name == schema.StateDir {
				continue
			}
			n.mu.Lock()
			if path := filepath.Clean(e.Name); n.touched[path].IsZero() {
				n.touched[path] = time.Now()
			}
			n.mu.Unlock()
		case _, open := <-n.errs:
			if !open {
				return
			}
			n.mu.Lock()
			n.overflow = true
			n.mu.Unlock()
		}
		if settled == nil {
			first = time.Now()
		}
		settled = time.After(min(settle, maxSettle-time.Since(first)))
	}
}
