package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/edits"
	"evalgate/internal/fileset"
	"evalgate/internal/prepared"
	"evalgate/internal/text"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A start is what the trials of one task begin with. A slot keeps that of its last task.
type start struct {
	given  *schema.Task
	task   *schema.Task // the same, with the starting files that its prepare left
	tree   *workspace.Node
	rules  *edits.Rules
	checks verify.Description

	// These are for a task with a prepare.
	layout
	entry  *prepared.Entry
	places prepared.Places
}

// layOut makes the workspace. After a prepare, the task's starting files are those that it left.
func (t *episode) layOut(ctx context.Context) (err error) {
	next := start{given: t.task, task: t.task}
	at := t.slot.dir + "/work"
	if t.task.Prepare != nil {
		at = t.placeIn(t.slot.dir, "work")
		next.places = prepared.Places{Work: at, Home: t.placeIn(t.slot.dir, "home")}
		if next.entry, err = t.taskOutput(ctx, t.task); err != nil {
			return err
		}
	}
	t.work = workspace.Dir(at)
	if last := t.slot.start; last.given == next.given && last.entry == next.entry {
		next = last
	} else {
		next.tree = next.startingTree()
	}
	if t.copy, err = t.slot.lay("work", at, next.tree); err != nil {
		return fmt.Errorf("prepare the workspace: %w", err)
	}
	if next.rules == nil && next.entry != nil {
		next.layout = *t.layoutOf(t.task, next.entry)
		if next.task, err = next.preparedTask(t.work); err != nil {
			return fmt.Errorf("read what prepare left: %w", err)
		}
	}
	if next.task != t.task {
		t.task = next.task
		t.verifiers, _ = verify.Compile(t.task) // the loader has reported any problems
	}
	if next.rules == nil {
		next.checks = t.verifiers.DescribeFor(t.task)
		next.rules = edits.NewRules(t.task, next.checks)
	}
	t.start, t.slot.start = next, next
	return nil
}

func (s *start) startingTree() *workspace.Node {
	if s.entry == nil {
		return workspace.Folder(0o755).With(s.task.Setup)
	}
	return prepared.Tree(workspace.Folder(0o755), prepared.Layer{Entry: s.entry, Nodes: s.entry.Work, To: s.places})
}

// preparedTask returns the task with the starting files that prepare left in work.
func (s *start) preparedTask(work workspace.Dir) (_ *schema.Task, err error) {
	if len(s.kept) == len(s.given.Setup) && len(s.written) == 0 {
		return s.given, nil
	}
	task := *s.given
	task.Setup = fileset.Set{}
	for _, name := range s.kept {
		task.Setup[name] = s.given.Setup[name]
	}
	for _, name := range s.written {
		if task.Setup[name], err = work.Load(name); err != nil {
			return nil, err
		}
	}
	return &task, nil
}

// restoreOutputs undoes all that the candidate did to prepare's outputs, and returns those that it had changed.
func (t *episode) restoreOutputs(found []workspace.Edit) (tainted []string, err error) {
	for _, name := range t.start.outputs {
		changed, err := t.copy.Mend(name)
		if err != nil {
			return nil, err
		}
		if changed {
			tainted = append(tainted, name)
		}
	}
	for _, e := range found {
		if t.shadowsPackage(e) {
			tainted = append(tainted, e.Path)
			err = errors.Join(err, t.work.Delete(e.Path))
		}
	}
	return tainted, err
}

// shadowsPackage reports whether Node could load an added file in place of a package that prepare installed.
func (t *episode) shadowsPackage(e workspace.Edit) bool {
	inPackages := func(name string) bool { return strings.Contains("/"+name+"/", "/node_modules/") }
	_, solved := t.task.Expected[e.Path]
	return e.Before == nil && !solved && inPackages(e.Path) && slices.ContainsFunc(t.start.outputs, inPackages)
}

// explainTainted is what to add to a failure's message about the changes that restoreOutputs undid.
func explainTainted(tainted []string) string {
	if len(tainted) == 0 {
		return ""
	}
	return "\nchanges to what prepare made were undone before the verifiers ran: " + text.Some(tainted)
}

// newHome returns a HOME for one command, which holds nothing that an earlier one did.
func (t *episode) newHome() (string, error) {
	at := t.slot.dir + "/home"
	var layers []prepared.Layer
	if s := &t.start; s.entry != nil {
		layers = append(layers, prepared.Layer{Entry: s.entry, Nodes: s.entry.Home, To: s.places})
	}
	if t.built.Entry != nil {
		layers = append(layers, t.built)
	}
	if layers != nil {
		at = layers[0].To.Home
	}
	_, err := t.slot.lay("home", at, prepared.Tree(workspace.Folder(0o700), layers...))
	return at, err
}

// withPrograms returns argv, run with the programs that prepare installed first on PATH.
func (s *start) withPrograms(argv []string) []string {
	if len(s.programs) == 0 {
		return argv
	}
	dirs := make([]string, len(s.programs))
	for i, dir := range s.programs {
		dirs[i] = filepath.Join(s.places.Work, dir)
	}
	const script = `export PATH="$1:$PATH"; shift; exec "$@"`
	return slices.Concat([]string{"/bin/sh", "-c", script, "sh", strings.Join(dirs, ":")}, argv)
}
