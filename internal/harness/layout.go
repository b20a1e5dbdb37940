package harness

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"evalgate/internal/fileset"
	"evalgate/internal/prepared"
	"evalgate/internal/shell"
	"evalgate/schema"
)

// A layout divides a prepared workspace into what an agent may edit and what is prepare's.
type layout struct {
	outputs  []string // the outermost files and folders that are prepare's
	isOutput map[string]bool
	kept     []string // starting files that it left alone
	written  []string // those that it changed, and files of its own that count as starting files
	programs []string // folders of programs that it installed
}

type layoutKey struct {
	digest string
	entry  *prepared.Entry
}

func (e *Engine) layoutOf(task *schema.Task, entry *prepared.Entry) *layout {
	return e.preparations.layouts.Get(layoutKey{task.Digest, entry}, func() *layout { return newLayout(task, entry.Work) })
}

func newLayout(task *schema.Task, nodes []prepared.Node) *layout {
	l := &layout{isOutput: map[string]bool{}}
	worked, named := workedPaths(task)
	open := foldersOf(task.Setup.With(worked))
	filled := fileset.Set{}
	for _, n := range nodes {
		if !n.Mode.IsDir() {
			filled[n.Path] = fileset.File{}
		}
	}
	holdsFiles := foldersOf(filled)
	closed := map[string]bool{}
	for _, n := range nodes {
		start, started := task.Setup[n.Path]
		_, solved := worked[n.Path]
		switch {
		case closed[path.Dir(n.Path)], path.Base(n.Path) == "__pycache__": // which a scan removes
			closed[n.Path] = true
		case n.Mode.IsDir() && (open[n.Path] || !holdsFiles[n.Path] || named(n.Path)):
		case started && isSame(start, n):
			l.kept = append(l.kept, n.Path)
		case !n.Mode.IsDir() && (started || solved || named(n.Path)):
			l.written = append(l.written, n.Path)
		default:
			closed[n.Path], l.isOutput[n.Path] = true, true
			l.outputs = append(l.outputs, n.Path)
		}
		if closed[n.Path] && slices.Contains(shell.ProgramFolders, n.Path) {
			l.programs = append(l.programs, n.Path)
		}
	}
	return l
}

// workedPaths returns where a task expects work: the paths of its reference solution, with
// one in each folder that editable names, and a test for the globs that name something.
func workedPaths(task *schema.Task) (worked fileset.Set, named func(string) bool) {
	worked = fileset.Set{}.With(task.Expected)
	for _, name := range task.Deletes {
		worked[name] = fileset.File{}
	}
	var globs []string
	for _, glob := range task.Editable {
		base, rest := doublestar.SplitPattern(string(glob))
		if base != "." || !strings.ContainsAny(rest, "*?[{") {
			worked[path.Join(base, "*")] = fileset.File{}
			globs = append(globs, string(glob))
		}
	}
	return worked, func(name string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
	}
}

func isSame(f fileset.File, n prepared.Node) bool {
	if f.Link != "" || n.Mode&fs.ModeType != 0 {
		return f.Link != "" && f.Link == n.Link
	}
	return f.Exec == (n.Mode&0o100 != 0) && f.Data.Sum() == n.Sum
}
