package watch

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evalgate/internal/git"
	"evalgate/internal/privacy"
	"evalgate/schema"
)

// A look is what the notifier heard before one scan.
type look struct {
	touched  map[string]time.Time
	overflow bool
	polling  bool
}

// edits returns the files that may differ between two listings.
func (l look) edits(now, was listing) []string {
	paths := now.changedSince(was)
	// A write can leave both size and time as they were.
	for path, info := range now {
		if !info.IsDir() && (l.overflow || !l.touched[path].IsZero() || l.polling && racy(info)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// rescan looks at the files, and reloads the suite if any has been touched.
func (w *watcher) rescan(ctx context.Context) {
	l := look{polling: w.Poll}
	l.touched, l.overflow = w.notifier.take()
	first, last := w.files == nil, w.scanned
	w.scanned = time.Now()
	if folders, ok := w.touchedTasks(l); ok {
		if edited := w.unignored(ctx, w.rescanTasks(l, folders)); len(edited) > 0 {
			w.load(ctx, edited, false)
		}
		return
	}
	files, own := w.files, w.own
	if w.wide = false; w.suite == nil {
		w.files = w.scanner.suiteFiles(nil)
	} else {
		w.files = w.scanner.suiteFiles(w.suite.Sources)
		w.own = w.scanner.candidateFiles(ctx, w.suite, w.spec)
	}
	edited, ownEdited := w.unignored(ctx, l.edits(w.files, files)), l.edits(w.own, own)
	// The sandbox is laid over the files as they were when it was opened.
	regranted, changed := w.regranted(own), w.own.changedSince(own)
	suspect := w.suspect
	w.suspect = false
	if len(regranted) > 0 || w.hiddenChanged(files) || suspect {
		w.engine.outdate()
	} else if len(edited)+len(ownEdited) == 0 && !first {
		return
	}
	if w.load(ctx, edited, len(ownEdited) > 0); w.problem != nil {
		regranted = changed // with no digest to go by, any change counts
	}
	if len(regranted) > 0 {
		w.redoSince(l.firstOf(regranted, last))
	}
}

// firstOf returns when the first of these paths changed, or else a time when none had.
func (l look) firstOf(paths []string, before time.Time) time.Time {
	var times []time.Time
	for _, path := range paths {
		if at, ok := l.touched[path]; ok {
			times = append(times, at)
		}
	}
	if times == nil {
		return before
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// redoSince queues the rows whose trials may have found the candidate's files missing.
func (w *watcher) redoSince(since time.Time) {
	w.repeat(slices.DeleteFunc(slices.Clone(w.order), func(r *row) bool { return r.run == nil && r.ended.Before(since) }))
	w.stale = true
}

// regranted returns the candidate's files that are granted one by one, and are
// no longer the same files: those it names, and those in a folder with something private.
func (w *watcher) regranted(was listing) []string {
	changed := w.own.changedSince(was)
	if len(changed) == 0 {
		return nil
	}
	split := map[string]bool{}
	for _, private := range privacy.Paths(w.suite) {
		for dir := filepath.Dir(private); !split[dir]; dir = filepath.Dir(dir) {
			split[dir] = true
		}
	}
	return slices.DeleteFunc(changed, func(path string) bool {
		dir := filepath.Dir(path)
		return os.SameFile(w.own[path], was[path]) || !split[dir] && (w.own[dir] != nil || was[dir] != nil)
	})
}

// hiddenChanged reports whether a folder that the sandbox hides is new, or has new entries.
func (w *watcher) hiddenChanged(was listing) bool {
	return slices.ContainsFunc([]string{schema.TasksDir, schema.BaselinesDir}, func(name string) bool {
		dir := filepath.Join(w.Root, name)
		return w.files[dir] != nil && !same(w.files[dir], was[dir])
	})
}

// touchedTasks returns the folders in tasks/ that had events, if nothing else that matters did.
func (w *watcher) touchedTasks(l look) (folders map[string]bool, ok bool) {
	s := &w.scanner
	if w.wide || w.suspect || l.polling || l.overflow || s.linked || w.problem != nil {
		return nil, false
	}
	folders = map[string]bool{}
	for path := range l.touched {
		dir, folder := filepath.Dir(path), w.taskFolder(path)
		switch {
		case w.own[path] == nil && w.own[dir] == nil && !s.awaited[path] && folder != "" && folder != path:
			folders[folder] = true
		case s.logs[path]:
		case w.files[dir] != nil || w.own[dir] != nil || s.awaited[dir] && s.above[dir] || s.awaited[path] || s.above[path]:
			return nil, false
		}
	}
	return folders, true
}

// taskFolder returns the entry of tasks/ that is or holds path; "" if there is none.
func (w *watcher) taskFolder(path string) string {
	rest, ok := strings.CutPrefix(path, w.tasksDir)
	if !ok {
		return ""
	}
	id, _, _ := strings.Cut(rest, "/")
	return path[:len(w.tasksDir)+len(id)]
}

// rescanTasks brings the listing of some task folders up to date, and returns their edits.
func (w *watcher) rescanTasks(l look, folders map[string]bool) []string {
	if len(folders) == 0 {
		return nil
	}
	was := listing{}
	for path, info := range w.files {
		if folders[w.taskFolder(path)] {
			was[path] = info
			delete(w.files, path)
		}
	}
	now := w.scanner.taskFolders(folders)
	maps.Copy(w.files, now)
	return l.edits(now, was)
}

// unignored drops what git ignores in a task's folder, unless that is the
// whole task or a file that it is declared in.
func (w *watcher) unignored(ctx context.Context, paths []string) []string {
	if w.suite == nil || w.problem != nil {
		return paths
	}
	optional := func(path string) bool {
		folder := w.taskFolder(path)
		_, isSource := slices.BinarySearch(w.suite.Sources, path)
		return folder != "" && !isSource && !slices.Contains([]string{folder, folder + "/task.cue", folder + "/task.json"}, path)
	}
	var asked []string
	for _, path := range paths {
		if optional(path) {
			asked = append(asked, path, w.taskFolder(path))
		}
	}
	if asked == nil {
		return paths
	}
	ignored := git.Repo{Dir: w.Root}.CheckIgnored(ctx, asked)
	return slices.DeleteFunc(paths, func(path string) bool { return ignored[path] && optional(path) && !ignored[w.taskFolder(path)] })
}
