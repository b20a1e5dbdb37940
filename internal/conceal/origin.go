package conceal

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"evalgate/gate"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// Mark records, on each task's result and on each finding that has a detail,
// whether that could quote answers which the repository does not hold. It
// leaves earlier marks alone. Either of report and d may be nil. suite is
// called only if there is something to mark, and gives nil if it does not load.
func Mark(ctx context.Context, suite func() *schema.Suite, report *schema.Report, d *gate.Decision) {
	a := sync.OnceValue(func() *auditor { return newAuditor(ctx, suite()) })
	marks := map[string]*bool{}
	for i := 0; report != nil && i < len(report.Tasks); i++ {
		t := &report.Tasks[i]
		if t.Confidential == nil { // a pass has no detail, but its logs hold the right answer
			t.Confidential = new(!a().public(t.TaskID, t.Digest))
		}
		marks[t.TaskID] = t.Confidential
	}
	for i := 0; d != nil && i < len(d.Findings); i++ {
		switch f := &d.Findings[i]; {
		case f.Confidential != nil || f.Detail == "":
		case marks[f.TaskID] != nil:
			f.Confidential = marks[f.TaskID]
		case f.TaskID == "":
			f.Confidential = new(a().quotesConfidential(f.Detail))
		default:
			f.Confidential = new(!a().public(f.TaskID, ""))
		}
	}
}

// An auditor finds out which of a suite's files its repository holds.
type auditor struct {
	suite *schema.Suite // nil if nothing can be vouched for
	holds func(file string) bool
	known map[string]bool // of files and folders
}

func newAuditor(ctx context.Context, suite *schema.Suite) *auditor {
	a := &auditor{suite: suite, known: map[string]bool{}}
	if suite == nil {
		return a
	}
	repo := git.Repo{Dir: suite.Root}
	if len(repo.Stores()) == 0 { // the suite's folder stands for the repository
		a.holds = func(file string) bool { return fileset.Within(file, suite.Root) }
		return a
	}
	index, _ := repo.Index(ctx) // one that cannot be read holds nothing
	a.holds = index.Holds
	return a
}

// public reports whether the repository holds all that a task is made from. digest may be "" for any.
func (a *auditor) public(id, digest string) bool {
	if a.suite == nil {
		return false
	}
	task := a.suite.Task(id)
	if task == nil || digest != "" && digest != task.Digest {
		return false
	}
	return a.allHeld(task.Origins) && a.allHeld(a.consulted(task))
}

// consulted returns the suite's read paths that the task's verifiers name.
func (a *auditor) consulted(task *schema.Task) (paths []string) {
	for _, name := range a.suite.Read {
		path := a.suite.Path(name)
		named := slices.ContainsFunc(verify.Describe(task).Commands, func(c schema.Command) bool {
			return strings.Contains(c.String(), path)
		})
		for _, f := range task.Hidden {
			named = named || f.Data.Contains(path)
		}
		if named {
			paths = append(paths, path)
		}
	}
	return paths
}

// quotesConfidential reports whether text, such as an invariant's output, has a line of an answer that is not public.
func (a *auditor) quotesConfidential(text string) bool {
	return a.suite == nil || slices.ContainsFunc(a.suite.Tasks, func(task *schema.Task) bool {
		return For(task)(text) != text && !a.public(task.ID, "")
	})
}

func (a *auditor) allHeld(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return !a.held(path) })
}

// held reports whether the repository holds a file, or all of a folder, wherever links lead.
func (a *auditor) held(name string) bool {
	path, err := filepath.EvalSymlinks(name)
	if err != nil { // a link in a task may lead to a file that only its workspace has
		_, err := os.Readlink(name)
		return err == nil
	}
	info, err := os.Lstat(path)
	return err == nil && a.heldAt(path, info.IsDir())
}

// heldAt is held for a path with no link in it.
func (a *auditor) heldAt(path string, isDir bool) bool {
	if held, ok := a.known[path]; ok {
		return held
	}
	if !isDir {
		a.known[path] = a.holds(path)
		return a.known[path]
	}
	a.known[path] = true // for a link that leads back here
	entries, err := os.ReadDir(path)
	a.known[path] = err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !a.heldIn(path, e) })
	return a.known[path]
}

func (a *auditor) heldIn(dir string, entry fs.DirEntry) bool {
	path := filepath.Join(dir, entry.Name())
	switch {
	case fileset.IsLitter(entry.Name()):
		return true
	case entry.Type() == fs.ModeSymlink:
		return a.held(path)
	}
	return a.heldAt(path, entry.IsDir())
}
