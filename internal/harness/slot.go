package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
	"evalgate/internal/workspace"
)

// A slot is the place where one trial at a time runs.
type slot struct {
	box  sandbox.Sandbox
	dir  string
	cell sandbox.Cell // nil until a command needs it
	used int

	// Its trials take turns in these, which saves making again what they leave alone.
	copies     map[string]*workspace.Copy // by kind
	start      start
	repository repository
}

func newSlot(box sandbox.Sandbox, dir string) *slot {
	return &slot{box: box, dir: dir, copies: map[string]*workspace.Copy{}}
}

// openSlot returns a slot in a new folder under parent, for one job that is no trial of the pool's.
func openSlot(box sandbox.Sandbox, parent string) (*slot, error) {
	dir, err := os.MkdirTemp(parent, "")
	return newSlot(box, dir), err
}

// discard ends a slot from openSlot. What it cannot remove goes with the engine's folder.
func (s *slot) discard() {
	_ = s.close()
	_ = scratch.Remove(s.dir)
}

// newPath returns a path in the slot that no trial has had before.
func (s *slot) newPath(kind string) string {
	s.used++
	return s.dir + "/" + kind + strconv.Itoa(s.used)
}

func (s *slot) run(ctx context.Context, c sandbox.Command) (exit sandbox.Exit, err error) {
	if !strings.Contains(c.Argv[0], "/") {
		program, err := exec.LookPath(c.Argv[0])
		if err != nil {
			return exit, fmt.Errorf("%q is not on PATH; install it", c.Argv[0])
		}
		c.Argv = append([]string{program}, c.Argv[1:]...)
	}
	if err := s.open(); err != nil {
		return exit, err
	}
	if exit, err = s.cell.Run(ctx, c); errors.Is(err, sandbox.ErrLost) {
		_ = s.close() // the next command gets a new cell
	}
	return exit, err
}

func (s *slot) open() (err error) {
	if s.cell == nil {
		s.cell, err = s.box.Open(s.dir)
	}
	return err
}

func (s *slot) close() (err error) {
	if s.cell != nil {
		err, s.cell = s.cell.Close(), nil
		s.stir() // a supervisor empties its folder as it ends
	}
	return err
}

func (s *slot) mkdir(kind string) (string, error) {
	dir := s.newPath(kind)
	return dir, os.Mkdir(dir, 0o700)
}

// builtKind is the copy of a built agent, which only the candidate may see.
const builtKind = "agent"

// lay returns the slot's copy of a kind, which it puts at a path and makes hold just what tree does.
func (s *slot) lay(kind, at string, tree *workspace.Node) (*workspace.Copy, error) {
	if s.copies[kind] == nil {
		s.copies[kind] = &workspace.Copy{Dir: workspace.Dir(at)}
	}
	c := s.copies[kind]
	c.Move(at)
	return c, c.Lay(tree)
}

// folder returns a folder of a kind that holds just files.
func (s *slot) folder(kind string, files fileset.Set) (string, error) {
	at := s.dir + "/" + kind
	_, err := s.lay(kind, at, workspace.Folder(0o700).With(files))
	return at, err
}

// stir says that a command is to run in the slot, where it may reach more than it is given.
func (s *slot) stir() {
	for _, c := range s.copies {
		if filepath.Dir(string(c.Dir)) == s.dir {
			c.Stir()
		}
	}
}

// clear removes all that commands have left in the slot, but for what is in keep, which may be nil.
func (s *slot) clear(keep *workspace.Copy) (err error) {
	var kept []string
	for kind, c := range s.copies {
		if c != keep {
			err = errors.Join(err, c.Tidy())
		}
		if kind == builtKind {
			c.Move(s.dir + "-" + kind) // out of every command's reach
		}
		kept = append(kept, string(c.Dir))
	}
	return errors.Join(err, scratch.Empty(s.dir, kept))
}
