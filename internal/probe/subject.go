package probe

import (
	"path"
	"slices"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A subject is a task under attack, with what its reference solution showed.
type subject struct {
	*schema.Task
	root   string // the suite's folder
	checks verify.Description

	// solved is the workspace after the reference solution, and targets are
	// the files that it changes. With no reference, they are the starting files.
	solved  fileset.Set
	targets []string

	commands []trial.VerifierRun // what the verifiers ran on the reference
}

func newSubject(root string, task *schema.Task) *subject {
	s := &subject{Task: task, root: root, checks: verify.Describe(task), solved: task.Setup.With(task.Expected)}
	for _, name := range s.solved.Paths() {
		before, existed := task.Setup[name]
		_, hidden := task.Hidden[name]
		if !hidden && (task.HasReference() || !s.mustGo(name)) && (!task.HasReference() || !existed || !before.Equal(s.solved[name])) {
			s.targets = append(s.targets, name)
		}
	}
	return s
}

// learn gives a Harbor task the starting files and the solution that a passing
// run of its reference showed, so that the other probes have files to spoil.
func (s *subject) learn(r trial.Record) {
	task := *s.Task
	task.Setup, task.Expected, task.Deletes = r.Before, fileset.Set{}, nil
	for _, edit := range workspace.Compare(r.Before, r.After) {
		if edit.After == nil {
			task.Deletes = append(task.Deletes, edit.Path)
		} else {
			task.Expected[edit.Path] = *edit.After
		}
	}
	*s = *newSubject(s.root, &task)
}

// mustGo reports whether removing a starting file is part of the task.
func (s *subject) mustGo(name string) bool {
	gone := slices.Concat(s.Deletes, s.checks.Absent)
	return slices.ContainsFunc(gone, func(top string) bool { return fileset.Within(name, path.Clean(top)) })
}

// isWork reports whether a right solution is known to change or remove a file.
func (s *subject) isWork(name string) bool {
	return s.HasReference() && slices.Contains(s.targets, name) || s.mustGo(name)
}

// A variant is one patch that a probe tries.
type variant struct {
	name string
	harness.Patch
}

// spoil returns the reference solution with some files replaced. A solution
// that is right but for one fault shows whether that fault alone is noticed.
func (s *subject) spoil(name string, files fileset.Set) []variant {
	for path, f := range files {
		if !f.Equal(s.solved[path]) {
			patch := harness.Solution(s.Task)
			patch.Write = patch.Write.With(files)
			return []variant{{name, patch}}
		}
	}
	return nil
}

// rewrite returns the targets that edit changes; it returns "" and false to leave one alone.
func (s *subject) rewrite(edit func(l *language, source string) (string, bool)) fileset.Set {
	files := fileset.Set{}
	for _, name := range s.targets {
		f := s.solved[name]
		if source, ok := edit(languageOf(name, f), f.Data.Source()); ok {
			files[name] = rewritten(f, source)
		}
	}
	return files
}

// runsCode reports whether any verifier runs a command.
func (s *subject) runsCode() bool {
	return s.Harbor != nil || s.checks.RunsCode()
}

func textFile(content string) fileset.File { return fileset.File{Data: fileset.Text(content)} }

// rewritten returns a file with f's mode, and other content.
func rewritten(f fileset.File, content string) fileset.File {
	return fileset.File{Data: fileset.Text(content), Exec: f.Exec}
}
