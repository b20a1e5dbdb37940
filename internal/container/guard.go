package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
)

// guardName is the argv[0] of a copy of evalgate that removes a cell's
// containers if evalgate dies: the engine would leave them running.
const guardName = "evalgate-container-guard"

func init() {
	if len(os.Args) == 1 && os.Args[0] == guardName {
		keepGuard()
		syscall.Exit(0)
	}
}

// A charge is what a guard looks after.
type charge struct {
	Runtime     *Runtime
	Prefix, Dir string
}

func keepGuard() {
	sandbox.Outlast()
	var c charge
	var dismissed bool
	orders := json.NewDecoder(os.Stdin)
	if orders.Decode(&c) != nil || orders.Decode(&dismissed) == nil {
		return
	}
	// The next run removes what is left.
	_ = c.Runtime.removeAll(context.Background(), func(name string) bool { return strings.HasPrefix(name, c.Prefix) })
	_ = scratch.Empty(c.Dir, nil)
}

type guard struct {
	process *exec.Cmd
	orders  io.WriteCloser
}

func startGuard(c charge) (*guard, error) {
	self, err := sandbox.SelfPath()
	g := &guard{process: &exec.Cmd{Path: self, Args: []string{guardName}, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true}}}
	if err == nil {
		g.orders, err = g.process.StdinPipe()
	}
	if err == nil {
		err = g.process.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the container's guard: %w", err)
	}
	return g, json.NewEncoder(g.orders).Encode(c)
}

func (g *guard) dismiss() error {
	return errors.Join(json.NewEncoder(g.orders).Encode(true), g.orders.Close(), g.process.Wait())
}
