// Package enginetest runs a test on podman and on Docker. The tests of a
// package share one of each, which holds the image Image and can pull none.
package enginetest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"evalgate/internal/dockertest"
	"evalgate/internal/podmantest"
	"evalgate/internal/text"
)

// Image is the name of the image, which has busybox and bash.
const Image = podmantest.Image

// An Engine is a container engine that starts when it is first used.
type Engine struct {
	Name string

	once   sync.Once
	script string // runs it with the arguments "$@"
	err    error
	remove func() error
}

// The engines.
var (
	Podman = &Engine{Name: "podman"}
	Docker = &Engine{Name: "docker"}
	All    = []*Engine{Podman, Docker}
)

// Each runs a subtest for each engine. The package's TestMain must call Stop.
func Each(t *testing.T, test func(*testing.T, *Engine)) {
	for _, e := range All {
		t.Run(e.Name, func(t *testing.T) {
			e.Need(t)
			test(t, e)
		})
	}
}

// Available reports whether this machine can run the engine.
func (e *Engine) Available() bool { return e != Docker || dockertest.Available() }

// Need skips the test unless the engine is available.
func (e *Engine) Need(t *testing.T) {
	if !e.Available() {
		t.Skip(dockertest.ErrAbsent)
	}
}

// Stop removes the engines that were started.
func Stop() (err error) {
	for _, e := range All {
		if e.remove != nil {
			err = errors.Join(err, e.remove())
			e.remove = nil
		}
	}
	return err
}

func (e *Engine) start() error {
	if e == Podman {
		p, err := podmantest.New()
		if err != nil {
			return err
		}
		e.script, e.remove = fmt.Sprintf(`exec %s "$@"`, text.ShellWord(p.Program())), p.Remove
		return nil
	}
	d, err := dockertest.New()
	if err != nil {
		return err
	}
	for _, variable := range d.Env {
		name, value, _ := strings.Cut(variable, "=")
		if name == "DOCKER_CONFIG" {
			e.script += `[ -n "$EVALGATE_TEST_KEEP_DOCKER_CONFIG" ] || `
		}
		e.script += fmt.Sprintf("export %s=%s\n", name, text.ShellWord(value))
	}
	e.script += fmt.Sprintf(`exec %s "$@"`, text.ShellWord(d.Bin+"/docker"))
	e.remove = d.Remove
	return nil
}

// Client writes a program in dir that is named after the engine and leads to it, and returns its path.
// The program adds the arguments of each call to the file "calls" in dir.
func (e *Engine) Client(dir string) (string, error) {
	e.once.Do(func() { e.err = e.start() })
	if e.err != nil {
		return "", e.err
	}
	program := filepath.Join(dir, e.Name)
	script := fmt.Sprintf("#!/bin/sh\nprintf '%%s\\n' \"$*\" >>%s\n%s\n", text.ShellWord(dir+"/calls"), e.script)
	// A file that this process has open for writing, when another test forks, could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return program, os.WriteFile(program, []byte(script), 0o755)
}
