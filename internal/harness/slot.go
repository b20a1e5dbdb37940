package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"evalgate/internal/prepared"
	"evalgate/internal/sandbox"
)

// A slot is the place where one trial at a time runs.
type slot struct {
	box  sandbox.Sandbox
	dir  string
	cell sandbox.Cell // nil until a command needs it
	used int

	copies map[string]*prepared.Copy // of what prepare commands left, by kind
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
	}
	return err
}

func (s *slot) mkdir(kind string) (string, error) {
	dir := s.newPath(kind)
	return dir, os.Mkdir(dir, 0o700)
}
