package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"evalgate/internal/scratch"
)

// strays leaves two processes that ignore SIGTERM and hold stdout, one by
// setsid and one by a double fork. Each locks a file for as long as it lives.
const strays = `
import fcntl, os, signal, sys, time
for name in "setsid", "double-fork":
    r, w = os.pipe()
    if os.fork() == 0:
        os.setsid()
        if name == "double-fork" and os.fork():
            os._exit(0)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        fcntl.flock(os.open(name, os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX)
        os.write(w, b"%d " % os.getpid())
        time.sleep(200)
        os._exit(0)
    print(os.read(r, 20).decode(), end="", file=open("pids", "a"), flush=True)
print("ready", flush=True)
time.sleep(int(sys.argv[1]))
`

func strayCommand(cell, interpreter, seconds string) Command {
	return commandIn(cell, interpreter, "-S", "-c", strays, seconds)
}

// watchStrays returns a count of the strays that are alive.
func watchStrays(t *testing.T, work string) (alive func() int) {
	locks := []*os.File{must(os.Create(work + "/setsid")), must(os.Create(work + "/double-fork"))}
	t.Cleanup(func() { _, _ = locks[0].Close(), locks[1].Close() })
	return func() (n int) {
		for _, lock := range locks {
			if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
				n++
			}
			check(syscall.Flock(int(lock.Fd()), syscall.LOCK_UN))
		}
		return n
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

// endings run the strays until the command ends in some way.
var endings = map[string]func(testCell){
	"exit": func(c testCell) { c.succeed(strayCommand(c.dir, python(), "0"), "ready") },
	"time-out": func(c testCell) {
		command := strayCommand(c.dir, python(), "200")
		for command.Timeout = 100 * time.Millisecond; command.Timeout < patience; command.Timeout *= 2 {
			exit, out := c.run(command)
			if !exit.TimedOut {
				c.Fatalf("ended with %+v and printed %q; want a time-out", exit, out)
			}
			if strings.Contains(out, "ready") {
				return
			}
		}
		c.Fatal("the strays never started")
	},
	"cancel": func(c testCell) {
		ctx, cancel := context.WithCancel(c.Context())
		defer cancel()
		command := strayCommand(c.dir, python(), "200")
		command.Stdout = onWrite(cancel)
		if exit, err := c.Run(ctx, command); !errors.Is(err, context.Canceled) || exit.TimedOut {
			c.Errorf("Run() = %+v, %v; want it cancelled", exit, err)
		}
	},
}

func TestConformanceStraysDie(t *testing.T) {
	each(t, func(t *testing.T, b backend) {
		t.Parallel()
		c := newFixture(t, "/tmp").open(b, Policy{})
		alive := watchStrays(t, c.work)
		for name, end := range endings {
			check(scratch.Remove(c.work + "/pids"))
			end(c)
			if started := len(strings.Fields(string(must(os.ReadFile(c.work + "/pids"))))); started < 2 || alive() != 0 {
				t.Errorf("after %s, %d of %d strays are alive; want 0 of 2", name, alive(), started)
			}
			c.succeed(c.shell("echo next"), "next")
		}
	}, unconfined)
}

// None has a supervisor too, so the control for these tests is a plain exec.
func TestStraysOutliveAPlainCommand(t *testing.T) {
	work := newFixture(t, "/tmp").root
	alive := watchStrays(t, work)
	cmd := exec.Command(python(), "-S", "-c", strays, "0")
	cmd.Dir = work
	check(cmd.Run())
	if n := alive(); n != 2 {
		t.Fatalf("%d strays are alive; want 2", n)
	}
	var a, b int
	must(fmt.Sscan(string(must(os.ReadFile(work+"/pids"))), &a, &b))
	check(errors.Join(syscall.Kill(a, syscall.SIGKILL), syscall.Kill(b, syscall.SIGKILL)))
}

// parentRole is the argument that makes the test binary stand for an evalgate that will be killed.
const parentRole = "act-as-parent"

func actAsParent(name, dir, interpreter string) error {
	all := slices.Concat(backends(), containerBackends, []backend{unconfined})
	b := all[slices.IndexFunc(all, func(b backend) bool { return b.name == name })]
	command := strayCommand(dir, interpreter, "200")
	command.Stdout = os.Stdout
	_, err := must(must(b.make(Policy{Read: []string{os.Getenv("PYTHON_PREFIX")}})).Open(dir)).Run(context.Background(), command)
	return err
}

func TestConformanceParentKilled(t *testing.T) {
	each(t, func(t *testing.T, b backend) {
		f := newFixture(t, "/tmp")
		alive := watchStrays(t, f.mkdir("cell/work"))
		f.mkdir("cell/home")
		f.mkdir("cell/tmp")
		parent := exec.CommandContext(t.Context(), must(os.Executable()), parentRole, b.name, f.path("cell"), python())
		parent.Env, parent.Stderr = append(os.Environ(), "PYTHON_PREFIX="+pythonPrefix()), os.Stderr
		out := must(parent.StdoutPipe())
		check(parent.Start())
		line, _ := bufio.NewReader(out).ReadString('\n')
		before := alive()
		_, _ = parent.Process.Kill(), parent.Wait()
		if before != 2 {
			t.Fatalf("%d strays started, and the command printed %q; want 2", before, line)
		}
		if !eventually(func() bool { return alive() == 0 && len(must(os.ReadDir(f.path("cell")))) == 0 }) {
			t.Errorf("%d strays are alive and the cell holds %v; want neither", alive(), must(os.ReadDir(f.path("cell"))))
		}
	}, unconfined)
}

func TestConformanceSupervisorSurvives(t *testing.T) {
	each(t, func(t *testing.T, b backend) {
		c := newFixture(t, "/tmp").open(b, Policy{})
		c.succeed(c.shell("for s in TERM INT HUP QUIT ABRT SEGV KILL; do kill -s $s $PPID || :; done; echo sent"), "sent")
		c.succeed(c.shell("echo next"), "next")
	})
}

func TestLostSupervisorIsReported(t *testing.T) {
	f := newFixture(t, "/tmp")
	f.mkdir("work")
	c := must(None{}.Open(f.root))
	defer c.Close()
	if _, err := c.Run(t.Context(), commandIn(f.root, "/bin/sh", "-c", "kill -s KILL $PPID")); !errors.Is(err, ErrLost) {
		t.Errorf("Run() = %v; want ErrLost", err)
	}
}

func TestConformanceDiskAllowance(t *testing.T) {
	const mb = "dd if=/dev/zero bs=1048576 2>/dev/null "
	const many = "for i in 1 2 3 4 5 6; do " + mb + "count=1 of=$i; done"
	each(t, func(t *testing.T, b backend) {
		t.Parallel()
		c := newFixture(t, "/tmp").open(b, Policy{DiskBytes: 4 << 20})
		for _, s := range []struct {
			script string
			full   bool
		}{
			{mb + "count=16 of=big", true},
			{many, true},
			{`cd "$HOME"; mkdir d; cd d; ` + many + "; chmod 0 .; sleep 200", true},
			{mb + "count=3 of=small", false},
		} {
			if exit, out := c.run(c.shell(s.script)); exit.DiskFull != s.full || exit.TimedOut {
				t.Errorf("%q ended with %+v and printed %q; want DiskFull %v", s.script, exit, out, s.full)
			}
			check(errors.Join(scratch.Empty(c.work, nil), scratch.Empty(c.dir+"/home", nil)))
		}
	}, unconfined)
	t.Run("no allowance", func(t *testing.T) {
		c := newFixture(t, "/tmp").open(unconfined, Policy{})
		if exit, _ := c.run(c.shell(mb + "count=16 of=big")); exit.DiskFull || must(os.Stat(c.work+"/big")).Size() != 16<<20 {
			t.Errorf("ended with %+v; want the whole file written", exit)
		}
	})
}
