//go:build integration

package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"evalgate/internal/podmantest"
)

// testPodman is inherited by the copy of the tests that stands for a parent.
var testPodman = sync.OnceValue(func() *Runtime {
	if os.Getenv(parentEngine) == "" {
		p := must(podmantest.New())
		atExit = append(atExit, p.Remove)
		check(os.Setenv(parentEngine, p.Program()))
	}
	r := &Runtime{Path: os.Getenv(parentEngine)}
	check(r.identify(context.Background()))
	return r
})

const parentEngine = "EVALGATE_TEST_PODMAN"

var small = Container{Image: podmantest.Image, CPUs: 1, MemoryMB: 256, Processes: 128}

// The image has only busybox, so the suite's Python comes from this machine.
func init() {
	if os.Getenv(nativeOnly) != "" {
		return
	}
	if len(os.Args) > 1 && os.Args[1] != parentRole {
		atStart = append(atStart, func() { testPodman() }) // before any test changes HOME
	}
	containerBackends = []backend{{name: "podman", container: true, make: func(p Policy) (Sandbox, error) {
		p.Read = append(p.Read, "/usr", "/bin", "/lib", "/lib64")
		return testPodman().Confine(p).In(small), nil
	}}}
}

func openBusybox(t *testing.T, c Container) testCell {
	return newFixture(t, "/tmp").open(backend{make: func(Policy) (Sandbox, error) { return testPodman().Confine(Policy{}).In(c), nil }}, Policy{})
}

func TestContainerLimits(t *testing.T) {
	c := openBusybox(t, Container{Image: podmantest.Image, CPUs: 0.5, MemoryMB: 32, Processes: 16})
	c.succeed(c.shell("cat /sys/fs/cgroup/cpu.max || cat /sys/fs/cgroup/cpu/cpu.cfs_quota_us"), "50000")
	for _, script := range []string{
		"dd if=/dev/zero of=/dev/null count=1 bs=%dM",
		"for i in $(seq %d); do sleep 200 & done",
	} {
		c.succeed(c.shell(fmt.Sprintf(script, 4)), "")
		if exit, out := c.run(c.shell(fmt.Sprintf(script, 100))); exit.Code == 0 {
			t.Errorf("%q with 100 ended with %+v and printed %q; want it stopped by a limit", script, exit, out)
		}
	}
	if exists(".", "oom") {
		t.Error("the engine left a file in the current folder")
	}
}

func TestContainerGetsTextAsItIs(t *testing.T) {
	const value = "a 'b' \"c\" $HOME `d` \\n\nsecond é\n"
	f := newFixture(t, "/tmp")
	f.write("input\nlines", `odd, "name": é=1/in`)
	c := openBusybox(t, small)
	command := c.shell(`printf %s "$VALUE"; cat; cat in`)
	command.Dir = f.path(`odd, "name": é=1`)
	command.Env, command.Stdin, command.Write = append(command.Env, "VALUE="+value), command.Dir+"/in", []string{command.Dir}
	if _, out := c.run(command); out != value+"input\nlinesinput\nlines" {
		t.Errorf("printed %q; want %q and the input twice", out, value)
	}
}

func TestContainerThatCannotStartIsAnError(t *testing.T) {
	c := openBusybox(t, small)
	if exit, _ := c.run(c.shell("exit 125")); exit.Code != 125 {
		t.Errorf("exit 125 ended with %+v", exit)
	}
	m := must(c.box.(Containers).Boot(c.dir, 1<<20))
	if exit, err := m.Run(t.Context(), Step{Command: c.shell("true"), User: "nobody-here"}); err == nil {
		t.Errorf("as an unknown user, Run() = %+v, nil; want an error", exit)
	}
	check(m.Close())
}

func TestSweepSparesTheLiving(t *testing.T) {
	r, dead := testPodman(), exec.Command("true")
	check(dead.Run())
	left, live := fmt.Sprintf("%s%d-a-1", namePrefix(), dead.Process.Pid), newName()+"1"
	foreign := fmt.Sprintf("%s000000000000-%d-a-1", TempPrefix, dead.Process.Pid)
	for _, name := range []string{left, live, foreign} {
		must(r.call(t.Context(), "run", "--detach", "--stop-timeout=0", "--network=none", "--name", name, podmantest.Image, "sleep", "200"))
		must(r.call(t.Context(), "commit", name, localImages+name))
	}
	check(r.Sweep(t.Context()))
	listed := string(must(r.call(t.Context(), "ps", "--all"))) + string(must(r.call(t.Context(), "images")))
	for name, want := range map[string]int{left: 0, live: 2, foreign: 2} {
		if got := strings.Count(listed, name); got != want {
			t.Errorf("%s is listed %d times; want %d:\n%s", name, got, want, listed)
		}
	}
}
