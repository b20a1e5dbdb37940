package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/prepared"
	"evalgate/internal/scratch"
	"evalgate/internal/text"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
)

// A start is the output of a task's prepare, as one trial has it. The zero value is for a task with none.
type start struct {
	layout
	entry   *prepared.Entry
	places  prepared.Places
	tainted []string // the outputs that the candidate changed
}

// copyOf returns the slot's copy of a kind, in the state that its last trial left it in.
func (t *episode) copyOf(kind string) *prepared.Copy {
	s := t.slot
	if s.copies[kind] == nil {
		if s.copies == nil {
			s.copies = map[string]*prepared.Copy{}
		}
		s.copies[kind] = &prepared.Copy{Dir: t.placeIn(s.dir, kind)}
	}
	_ = os.Rename(s.parking(kind), s.copies[kind].Dir) // if it is not there, it is in place or is made anew
	return s.copies[kind]
}

// parking is where a copy waits, out of every command's reach.
func (s *slot) parking(kind string) string { return s.dir + "-" + kind }

// park moves the slot's copies out of it, but for the one at keep.
func (s *slot) park(keep workspace.Dir) {
	for kind, c := range s.copies {
		if _, err := os.Lstat(c.Dir); err == nil && c.Dir != string(keep) {
			_ = scratch.Remove(s.parking(kind))
			_ = os.Rename(c.Dir, s.parking(kind)) // what stays is removed with all else in the slot
		}
	}
}

// layOut makes the workspace. After a prepare, the task's starting files are those that it left.
func (t *episode) layOut(ctx context.Context) error {
	if t.task.Prepare == nil {
		t.work = workspace.Dir(t.slot.newPath("work"))
		if err := errors.Join(os.Mkdir(string(t.work), 0o755), t.work.FillFrom(&t.templates, t.task.Setup)); err != nil {
			return fmt.Errorf("prepare the workspace: %w", err)
		}
		return nil
	}
	t.work = workspace.Dir(t.placeIn(t.slot.dir, "work"))
	entry, err := t.taskOutput(ctx, t.task)
	if err != nil {
		return err
	}
	places := prepared.Places{Work: string(t.work), Home: t.placeIn(t.slot.dir, "home")}
	t.start = start{layout: *t.layoutOf(t.task, entry), entry: entry, places: places}
	if _, err := t.restoreWork("."); err != nil {
		return fmt.Errorf("copy what prepare left: %w", err)
	}
	if len(t.start.kept) == len(t.task.Setup) && len(t.start.written) == 0 {
		return nil
	}
	task := *t.task
	task.Setup = fileset.Set{}
	for _, name := range t.start.kept {
		task.Setup[name] = t.task.Setup[name]
	}
	for _, name := range t.start.written {
		if task.Setup[name], err = t.work.Load(name); err != nil {
			return fmt.Errorf("read what prepare left: %w", err)
		}
	}
	t.task = &task
	t.verifiers, _ = verify.Compile(t.task) // the loader has reported any problems
	return nil
}

func (t *episode) restoreWork(tops ...string) (changed []string, err error) {
	s := &t.start
	return t.copyOf("work").Restore(tops, prepared.Layer{Entry: s.entry, Nodes: s.entry.Work, To: s.places})
}

// scan returns the candidate's edits, among which prepare's outputs are not.
func (t *episode) scan() ([]workspace.Edit, error) {
	return t.work.ScanAround(t.task.Setup, t.start.isOutput)
}

// restoreOutputs undoes all that the candidate did to prepare's outputs.
func (t *episode) restoreOutputs(found []workspace.Edit) error {
	if len(t.start.outputs) == 0 {
		return nil
	}
	for _, name := range t.start.outputs {
		if err := t.work.MakeParents(name); err != nil {
			return err
		}
	}
	changed, err := t.restoreWork(t.start.outputs...)
	for _, e := range found {
		if t.shadowsPackage(e) {
			changed, err = append(changed, e.Path), errors.Join(err, t.work.Delete(e.Path))
		}
	}
	t.start.tainted = changed
	return err
}

// shadowsPackage reports whether Node could load an added file in place of a package that prepare installed.
func (t *episode) shadowsPackage(e workspace.Edit) bool {
	inPackages := func(name string) bool { return strings.Contains("/"+name+"/", "/node_modules/") }
	_, solved := t.task.Expected[e.Path]
	return e.Before == nil && !solved && inPackages(e.Path) && slices.ContainsFunc(t.start.outputs, inPackages)
}

// explain is what to add to a failure's message about the changes that restoreOutputs undid.
func (s *start) explain() string {
	if len(s.tainted) == 0 {
		return ""
	}
	return "\nchanges to what prepare made were undone before the verifiers ran: " + text.Some(s.tainted)
}

// newHome returns a HOME for one command, which holds nothing that an earlier one did.
func (t *episode) newHome() (string, error) {
	var layers []prepared.Layer
	if s := &t.start; s.entry != nil {
		layers = append(layers, prepared.Layer{Entry: s.entry, Nodes: s.entry.Home, To: s.places})
	}
	if t.built.Entry != nil {
		layers = append(layers, t.built)
	}
	if layers == nil {
		return t.slot.mkdir("home")
	}
	home := t.copyOf("home")
	_, err := home.Restore([]string{"."}, layers...)
	return home.Dir, err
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
