//go:build integration

package sandbox_test

import (
	"context"
	"os"
	"sync"

	"evalgate/internal/container"
	"evalgate/internal/podmantest"
	"evalgate/internal/sandbox"
)

func init() { sandbox.AddContainerBackend("podman", startPodman, confineInPodman) }

func startPodman() (remove func() error, err error) {
	p, err := podmantest.New()
	if err != nil {
		return nil, err
	}
	return p.Remove, os.Setenv(container.EngineVariable, p.Program())
}

var podman = sync.OnceValues(func() (*container.Runtime, error) {
	return container.FindRuntime(context.Background())
})

// The image has only busybox, so the suite's Python comes from this machine.
func confineInPodman(p sandbox.Policy) (sandbox.Sandbox, error) {
	runtime, err := podman()
	if err != nil {
		return nil, err
	}
	p.Read = append(p.Read, "/usr", "/bin", "/lib", "/lib64")
	return runtime.Confine(p).In(container.Spec{Image: podmantest.Image, CPUs: 1, MemoryMB: 256, Processes: 128}), nil
}
