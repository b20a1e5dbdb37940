// Package edits decides which of a candidate's edits reach the verifiers, and
// undoes the others, so that a verdict rests on the work and not on changes to
// what checks it. docs/tasks.md states the rules.
package edits

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"evalgate/internal/fileset"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A Reason says why an edit is discarded.
type Reason string

// The reasons. An edit that is kept has none.
const (
	kept        Reason = ""
	Hidden      Reason = "in the way of a hidden file"
	Test        Reason = "a test"
	TestModule  Reason = "its test module"
	Hook        Reason = "a runner hook"
	Link        Reason = "a link to a test, to a hidden path or out of the workspace"
	NotEditable Reason = "not in editable"
	InTheWay    Reason = "in the way of a restored file"
)

// A Discard is an edit that the verifiers do not see.
type Discard struct {
	Path   string
	Reason Reason
}

// Rules are what a task allows.
type Rules struct{ facts func() *facts }

// NewRules returns a task's rules. They are worked out once, when an edit first needs them.
func NewRules(task *schema.Task, checks verify.Description) *Rules {
	return &Rules{sync.OnceValue(func() *facts { return newFacts(task, checks) })}
}

// Apply undoes those of the edits found in dir that the task does not allow,
// and returns them with by-products last. It follows no link.
func (r *Rules) Apply(dir workspace.Dir, found []workspace.Edit) ([]Discard, error) {
	if len(found) == 0 {
		return nil, nil
	}
	p := policy{facts: r.facts(), dir: dir, edits: found, reasons: map[string]Reason{}}
	p.editedImports = sync.OnceValue(p.importsInEdits)
	p.decide()

	var discards []Discard
	restore := fileset.Set{}
	for _, e := range workspace.ByRank(found) {
		if p.reasons[e.Path] == kept {
			if file, changed := p.withOwnTests(e); changed {
				restore[e.Path] = file
				discards = append(discards, Discard{e.Path, TestModule})
			}
			continue
		}
		discards = append(discards, Discard{e.Path, p.reasons[e.Path]})
		if e.Before != nil {
			restore[e.Path] = *e.Before
		} else if err := dir.Delete(e.Path); err != nil {
			return discards, err
		}
	}
	return discards, dir.Put(restore)
}

// A policy judges the edits of one trial.
type policy struct {
	*facts
	dir     workspace.Dir
	edits   []workspace.Edit
	reasons map[string]Reason

	editedImports func() string
}

func (p *policy) decide() {
	for _, e := range p.edits {
		p.reasons[e.Path] = p.judge(e)
	}
	// Each discard changes where the remaining links lead.
	for again := true; again; again = p.discardLinks() {
		p.discardObstacles()
	}
}

func (p *policy) judge(e workspace.Edit) Reason {
	if p.hidden.clashes(e.Path) && e.After != nil || p.hidden.files[e.Path] {
		return Hidden
	}
	reason := kept
	switch {
	case len(p.commands) == 0 || p.isWork(e.Path):
	case p.shadowsHidden(e):
		return Hidden
	case p.isHook(e):
		reason = Hook
	case e.Before != nil && p.isTest(e.Path), e.Before == nil && p.isAddedTest(e.Path):
		reason = Test
	}
	if p.task.Editable == nil {
		return reason
	}
	matched := false
	for _, glob := range p.task.Editable {
		if doublestar.MatchUnvalidated(string(glob), e.Path) {
			if matched = true; reason == kept || optsIn(string(glob), reason) {
				return kept
			}
		}
	}
	if !matched {
		return NotEditable
	}
	return reason
}

// optsIn reports whether a glob is plainly about tests or hooks, so that "**"
// and "src/*.py" open neither by accident.
func optsIn(glob string, reason Reason) bool {
	if !strings.ContainsAny(path.Base(glob), "*?[") {
		return true
	}
	if reason == Test {
		return HasTestName(glob)
	}
	return hasHookName(glob)
}

// discardObstacles discards what stands where a starting file has to go back.
func (p *policy) discardObstacles() {
	var names []string
	for _, e := range p.edits {
		if e.Before != nil && p.reasons[e.Path] != kept {
			names = append(names, e.Path)
		}
	}
	restored := newTree(names)
	for _, e := range p.edits {
		if p.reasons[e.Path] == kept && restored.clashes(e.Path) {
			p.reasons[e.Path] = InTheWay
		}
	}
}

// A tree is a set of files and the folders that hold them, "." included.
type tree struct{ files, folders map[string]bool }

func newTree(names []string) tree {
	t := tree{map[string]bool{}, map[string]bool{}}
	for _, name := range names {
		t.files[name] = true
		for _, dir := range folders(name) {
			t.folders[dir] = true
		}
	}
	return t
}

// clashes reports whether a file at name cannot stand beside the tree's files.
func (t tree) clashes(name string) bool {
	return t.files[name] || t.folders[name] || slices.ContainsFunc(folders(name), func(dir string) bool { return t.files[dir] })
}

// folders lists the folders above a relative path, innermost first and "." last.
func folders(name string) (dirs []string) {
	for name != "." && name != "/" {
		name = path.Dir(name)
		dirs = append(dirs, name)
	}
	return dirs
}
