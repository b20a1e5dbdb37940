//go:build integration

package sandbox_test

import (
	"context"
	"errors"
	"os"
	"sync"

	"evalgate/internal/container"
	"evalgate/internal/enginetest"
	"evalgate/internal/sandbox"
)

func init() {
	for _, engine := range enginetest.All {
		addEngine(engine)
	}
}

func addEngine(engine *enginetest.Engine) {
	variable := "EVALGATE_TEST_CLIENT_" + engine.Name // a copy that stands for a parent inherits it
	if !engine.Available() && os.Getenv(variable) == "" {
		return
	}
	start := func() (remove func() error, err error) {
		dir, err := os.MkdirTemp("", "client")
		if err != nil {
			return nil, err
		}
		program, err := engine.Client(dir)
		remove = func() error { return errors.Join(enginetest.Stop(), os.RemoveAll(dir)) }
		return remove, errors.Join(err, os.Setenv(variable, program))
	}
	find := sync.OnceValues(func() (*container.Runtime, error) {
		return container.NewRuntime(context.Background(), os.Getenv(variable))
	})
	sandbox.AddContainerBackend(engine.Name, start, func(p sandbox.Policy) (sandbox.Sandbox, error) {
		runtime, err := find()
		if err != nil {
			return nil, err
		}
		// The image has no Python, so the suite's comes from this machine.
		p.Read = append(p.Read, "/usr", "/bin", "/lib", "/lib64")
		return runtime.Confine(p).In(container.Spec{Image: enginetest.Image, CPUs: 1, MemoryMB: 256, Processes: 128}), nil
	})
}
