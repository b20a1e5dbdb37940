//go:build integration

package container

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"evalgate/internal/enginetest"
	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
)

var small = Spec{Image: enginetest.Image, CPUs: 1, MemoryMB: 256, Processes: 128}

func TestMain(m *testing.M) {
	m.Run()
	check(enginetest.Stop())
}

// each runs a test on each engine.
func each(t *testing.T, test func(*testing.T, *Runtime)) {
	enginetest.Each(t, func(t *testing.T, e *enginetest.Engine) {
		test(t, must(NewRuntime(t.Context(), must(e.Client(t.TempDir())))))
	})
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A busybox is an open cell of the test's image.
type busybox struct {
	*cell
	t *testing.T
}

func openBusybox(t *testing.T, r *Runtime, spec Spec) busybox {
	c := must(r.Confine(sandbox.Policy{}).In(spec).open(t.TempDir()))
	t.Cleanup(func() { check(c.Close()) })
	return busybox{c, t}
}

func (busybox) shell(script string) sandbox.Command {
	return sandbox.Command{Argv: []string{"/bin/sh", "-ec", script}, Timeout: time.Minute}
}

func (c busybox) run(command sandbox.Command) (sandbox.Exit, string) {
	var out strings.Builder
	command.Stdout = &out
	exit := must(c.Run(c.t.Context(), command))
	return exit, out.String()
}

func (c busybox) succeed(command sandbox.Command, want string) {
	c.t.Helper()
	exit, out := c.run(command)
	if exit.Code != 0 || !strings.Contains(out, want) {
		c.t.Errorf("%q ended with %+v and printed %q; want status 0 and %q", command.Argv, exit, out, want)
	}
}

func TestContainerLimits(t *testing.T) { each(t, testContainerLimits) }

func testContainerLimits(t *testing.T, r *Runtime) {
	c := openBusybox(t, r, Spec{Image: enginetest.Image, CPUs: 0.5, MemoryMB: 32, Processes: 16})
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
	if _, err := os.Stat("oom"); err == nil {
		t.Error("the engine left a file in the current folder")
	}
}

func TestContainerGetsTextAsItIs(t *testing.T) { each(t, testContainerGetsTextAsItIs) }

func testContainerGetsTextAsItIs(t *testing.T, r *Runtime) {
	const value = "a 'b' \"c\" $HOME `d` \\n\nsecond é\n"
	dir := t.TempDir() + `/odd, "name": é=1`
	check(os.Mkdir(dir, 0o755))
	check(os.WriteFile(dir+"/in", []byte("input\nlines"), 0o644))
	c := openBusybox(t, r, small)
	command := c.shell(`printf %s "$VALUE"; cat; cat in`)
	command.Dir = dir
	command.Env, command.Stdin, command.Write = append(command.Env, "VALUE="+value), command.Dir+"/in", []string{command.Dir}
	if _, out := c.run(command); out != value+"input\nlinesinput\nlines" {
		t.Errorf("printed %q; want %q and the input twice", out, value)
	}
}

func TestContainerThatCannotStartIsAnError(t *testing.T) {
	each(t, testContainerThatCannotStartIsAnError)
}

func testContainerThatCannotStartIsAnError(t *testing.T, r *Runtime) {
	c := openBusybox(t, r, small)
	if exit, _ := c.run(c.shell("exit 125")); exit.Code != 125 {
		t.Errorf("exit 125 ended with %+v", exit)
	}
	m := must(c.Boot(c.dir, 1<<20))
	check(m.Start(t.Context(), Setup{}))
	if exit, err := m.Run(t.Context(), Step{Command: c.shell("true"), User: "nobody-here"}); err == nil {
		t.Errorf("as an unknown user, Run() = %+v, nil; want an error", exit)
	}
	check(m.Close())
}

func TestSweepSparesTheLiving(t *testing.T) { each(t, testSweepSparesTheLiving) }

func testSweepSparesTheLiving(t *testing.T, r *Runtime) {
	dead := exec.Command("true")
	check(dead.Run())
	left, live := fmt.Sprintf("%s%d-a-1", namePrefix(), dead.Process.Pid), newName()+"1"
	foreign := fmt.Sprintf("%s000000000000-%d-a-1", scratch.Prefix, dead.Process.Pid)
	for _, name := range []string{left, live, foreign} {
		must(r.call(t.Context(), "run", "--detach", "--stop-timeout=0", "--network=none",
			"--name", name, enginetest.Image, "sleep", "200"))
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
