package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"evalgate/internal/fileset"
	"evalgate/internal/trial"
	"evalgate/internal/workspace"
)

// maxWorkBytes is the most that is kept of a trial's work, names included.
const maxWorkBytes = 1 << 20

// lostWork stands for work that reached the verifiers and was not kept.
var lostWork = new(trial.Work)

// keepWork returns what the candidate left in the workspace, or lostWork if
// that may not be stored, or could not be laid out again just as it is.
func (t *episode) keepWork(a attempt, survey workspace.Survey) *trial.Work {
	if !t.keepsWork {
		return lostWork
	}
	w := &trial.Work{Write: fileset.Set{}, Exit: a.code, Response: t.keepResponse(a.response)}
	if w.Response == nil && t.start.checks.ReadsResponse() {
		return lostWork
	}
	for _, edit := range survey.Edits {
		switch {
		case edit.Unread:
			return lostWork
		case edit.After == nil:
			w.Delete = append(w.Delete, edit.Path)
		default:
			w.Write[edit.Path] = *edit.After
		}
	}
	if !t.mayKeepFiles(w.Write) || t.addStats(w, survey.Stirred) != nil || !t.mayKeepNames(w) {
		return lostWork
	}
	return w
}

func (t *episode) mayKeepFiles(files fileset.Set) bool {
	size := 0
	for _, f := range files {
		size += f.Data.Len()
		if size > maxWorkBytes || !t.mayKeep(f.Data.String()) {
			return false
		}
	}
	return true
}

func (t *episode) mayKeepNames(w *trial.Work) bool {
	names := slices.AppendSeq(slices.Clone(w.Delete), maps.Keys(w.Stats))
	size := 0
	for name, f := range w.Write {
		names = append(names, name, f.Link)
		size += f.Data.Len()
	}
	all := strings.Join(names, "\n")
	return size+len(all) <= maxWorkBytes && utf8.ValidString(all) && t.mayKeep(all)
}

// mayKeep reports whether text holds no secret, and no path of this trial's, which the next will not have.
func (t *episode) mayKeep(text string) bool {
	return !strings.Contains(text, t.slot.dir) && t.redact(text) == text
}

// addStats adds what a list of edits leaves out and a verifier can see: empty
// and removed folders, permissions, and the times that build tools go by.
func (t *episode) addStats(w *trial.Work, stirred []string) error {
	unseen := foldersOf(t.task.Setup)
	var alike []string
	var first time.Time // of the files that were written
	w.Stats = map[string]trial.Stat{}
	for _, name := range stirred {
		info, err := os.Lstat(filepath.Join(string(t.work), name))
		if err != nil {
			return err
		}
		e := fileset.Entry{FileInfo: info, Rel: name}
		_, written := w.Write[e.Rel]
		added := e.IsDir() && !unseen[e.Rel]
		if e.IsDir() {
			delete(unseen, e.Rel)
		}
		switch {
		case e.IsLink() || e.Rel == ".":
		case !e.IsDir() && e.Sys().(*syscall.Stat_t).Nlink > 1:
			return errors.New("a hard link")
		case written || added || e.Mode().Perm() != workspace.Permissions(e.IsExec()):
			w.Stats[e.Rel] = statOf(e)
			if written && (first.IsZero() || e.ModTime().Before(first)) {
				first = e.ModTime()
			}
		case !e.IsDir():
			alike = append(alike, name)
		}
	}
	if !first.IsZero() && first.Before(t.copy.Born()) { // so even an untouched file is newer than some of the work
		alike = append(alike, t.task.Setup.Paths()...)
	}
	for _, name := range alike {
		info, err := t.work.Lstat(name)
		if err == nil && info.Mode().IsRegular() && !first.IsZero() && info.ModTime().After(first) {
			w.Stats[name] = statOf(info)
		}
	}
	w.Delete = append(w.Delete, slices.Sorted(maps.Keys(unseen))...)
	return nil
}

func foldersOf(files fileset.Set) map[string]bool {
	folders := map[string]bool{".": true}
	for name := range files {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return folders
}

func statOf(e fs.FileInfo) trial.Stat {
	return trial.Stat{Mode: e.Mode() & (fs.ModeDir | fs.ModePerm), Time: e.ModTime().UnixNano()}
}

// replaying returns a candidate like c that leaves what an earlier trial left, and runs nothing.
func replaying(c *Candidate, earlier *trial.Record) *Candidate {
	return &Candidate{Info: c.Info, attempt: func(_ context.Context, t *episode) (attempt, error) {
		s := earlier.Sample
		a := attempt{output: earlier.Output, code: earlier.Work.Exit, claim: claim{
			SelfReported: s.SelfReported, Cost: s.Cost,
			InputTokens: s.InputTokens, CachedTokens: s.CachedTokens, OutputTokens: s.OutputTokens,
		}}
		a.response = responseOf(earlier.Work.Response)
		if err := t.layWork(earlier.Work); err != nil {
			return a, fmt.Errorf("lay out the stored work: %w", err)
		}
		return a, nil
	}}
}

// layWork turns the starting files into what the candidate left.
func (t *episode) layWork(w *trial.Work) error {
	stated := slices.Sorted(maps.Keys(w.Stats))
	for _, name := range slices.Concat(w.Delete, w.Write.Paths(), stated) {
		if !fs.ValidPath(name) || name == "." {
			return fmt.Errorf("%q is no path in a workspace; run without --reuse", name)
		}
	}
	var err error
	for _, name := range w.Delete {
		err = errors.Join(err, t.work.Delete(name))
	}
	err = errors.Join(err, t.work.Put(w.Write))
	oldest := time.Now()
	for _, name := range stated {
		stat := w.Stats[name]
		if info, absent := t.work.Lstat(name); stat.Mode.IsDir() && (absent != nil || !info.IsDir()) {
			err = errors.Join(err, t.work.Empty(name))
		}
		if at := time.Unix(0, stat.Time); at.Before(oldest) {
			oldest = at
		}
	}
	var late time.Duration // work must look newer than what prepare built, though that was made again since
	if t.start.entry != nil {
		late = max(t.start.entry.Made.Sub(oldest), 0)
	}
	oldest = oldest.Add(late)
	for name := range t.task.Setup {
		if at, ok := t.plainPath(name); ok {
			err = errors.Join(err, os.Chtimes(at, time.Time{}, oldest.Add(-time.Second)))
		}
	}
	for name, stat := range w.Stats {
		if at, ok := t.plainPath(name); ok {
			modified := time.Unix(0, stat.Time).Add(late)
			err = errors.Join(err, os.Chmod(at, stat.Mode.Perm()), os.Chtimes(at, time.Time{}, modified))
		}
	}
	return err
}

// plainPath returns the path of a file or a folder in the workspace, if it is there by way of no link.
func (t *episode) plainPath(name string) (string, bool) {
	info, err := t.work.Lstat(name)
	return filepath.Join(string(t.work), name), err == nil && info.Mode()&fs.ModeSymlink == 0
}
