package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// A jail is the supervisor's means of starting, confining and ending commands.
type jail struct {
	*confinement // nil for none
	view         *view
	rules        []rule
	filters      map[bool][]unix.SockFilter // by whether the network is open; nil if commands inherit theirs
}

func newJail(s setup) (j *jail, err error) {
	j = &jail{confinement: s.Confine}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil || s.Confine == nil {
		return j, err
	}
	if j.Namespaces {
		if j.view, err = newView(s); err != nil {
			return nil, fmt.Errorf("set up the mount namespace: %w", err)
		}
	}
	j.rules = j.standingRules()
	j.filters = map[bool][]unix.SockFilter{}
	for _, network := range []bool{false, true} {
		if j.filters[network], err = assemble(j.syscallRules(network && !j.Offline)); err != nil {
			return nil, err
		}
	}
	// A filter takes a tenth of a trivial trial to install. Where every command
	// gets the same one and it has no listener, they inherit the supervisor's.
	if j.Offline && j.Namespaces {
		if _, err := install(j.filters[false], unix.SECCOMP_FILTER_FLAG_TSYNC|unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH); err != nil {
			return nil, err
		}
		j.filters = nil
	}
	// For a moment, one thread shares a Landlock domain with the command.
	return j, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// start confines a thread of its own, which forks the command and then ends.
func (j *jail) start(c *Command, attr *syscall.ProcAttr) (pid int, err error) {
	if j.confinement == nil {
		return syscall.ForkExec(c.Argv[0], c.Argv, attr)
	}
	ruleset, err := j.ruleset(c)
	if err != nil {
		return 0, fmt.Errorf("make the Landlock rules: %w", err)
	}
	defer unix.Close(ruleset)
	if err := j.view.lock(); err != nil {
		return 0, err
	}
	listener, done := -1, make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread is not used again
		if listener, err = j.confineThread(ruleset, c.Network); err == nil {
			pid, err = syscall.ForkExec(c.Argv[0], c.Argv, attr)
		}
	}()
	<-done
	if listener >= 0 {
		go (&referee{listener: listener, writable: resolve(c.Write...)}).serve()
	}
	return pid, err
}

func (j *jail) confineThread(ruleset int, network bool) (listener int, err error) {
	var none [2]unix.CapUserData
	err = errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		ll.LandlockRestrictSelf(ruleset, 0),
	)
	if err != nil {
		return -1, fmt.Errorf("confine: %w", err)
	}
	switch {
	case j.filters == nil:
		return -1, nil
	case j.Namespaces:
		return install(j.filters[network], 0)
	}
	return install(j.filters[network], unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
}

// signalAll signals every process that the supervisor has under it.
func (j *jail) signalAll(_ int, signal syscall.Signal) {
	if j.view != nil && os.Getpid() == 1 {
		_ = syscall.Kill(-1, signal) // all in the PID namespace but its first
		return
	}
	for _, pid := range descendants() {
		_ = syscall.Kill(pid, signal) // it may have ended meanwhile
	}
}

// killAll returns when the supervisor has no children. It adopts every orphan,
// so none can be left.
func (j *jail) killAll(first int) {
	for options := syscall.WNOHANG; ; {
		switch pid, err := syscall.Wait4(-1, nil, options|syscall.WALL, nil); {
		case errors.Is(err, syscall.ECHILD):
			return
		case pid == 0:
			j.signalAll(first, syscall.SIGKILL)
			options = 0
		case pid > 0:
			options = syscall.WNOHANG
		}
	}
}

func (j *jail) scratch() []string { return j.view.scratch() }

func (j *jail) reset() error { return j.view.reset() }
