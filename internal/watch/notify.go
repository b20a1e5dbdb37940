package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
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
	watcher *fsnotify.Watcher      // nil when polling
	watched map[string]fs.FileInfo // folders, as they were when added
	err     error                  // the first folder that could not be watched

	mu       sync.Mutex
	touched  map[string]bool // the paths of events since the last take
	overflow bool
}

func newNotifier(ctx context.Context, poll bool) (n *notifier, err error) {
	n = &notifier{cue: make(chan struct{}, 1), watched: map[string]fs.FileInfo{}, touched: map[string]bool{}}
	if poll {
		go n.poll(ctx)
		return n, nil
	}
	if n.watcher, err = fsnotify.NewWatcher(); err != nil {
		return nil, limitError(err)
	}
	go n.listen(ctx, n.watcher.Events, n.watcher.Errors)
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
	err := n.watcher.Add(dir)
	switch {
	case err == nil:
		n.watched[dir] = info
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && n.err == nil:
		n.err = limitError(err)
	}
}

// take returns the paths of the events since the last call. After an overflow, any may be missing.
func (n *notifier) take() (paths []string, overflow bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	paths, overflow = slices.Collect(maps.Keys(n.touched)), n.overflow
	n.touched, n.overflow = map[string]bool{}, false
	for _, path := range paths {
		delete(n.watched, path)
	}
	if overflow {
		clear(n.watched)
	}
	return paths, overflow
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

func (n *notifier) listen(ctx context.Context, events <-chan fsnotify.Event, errs <-chan error) {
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
		case e, open := <-events:
			if !open {
				return
			}
			if name := filepath.Base(e.Name); fileset.IsLitter(name) || name == schema.StateDir {
				continue
			}
			n.mu.Lock()
			n.touched[e.Name] = true
			n.mu.Unlock()
		case _, open := <-errs:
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
