package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// A jail is the supervisor's means of starting, confining and ending commands.
type jail struct {
	*confinement // nil for none
	view         *view
	loopback     int  // the network namespace of commands without the network, if there is a view
	borrows      bool // the referee can make calls for commands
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
		j.loopback, err = newLoopback()
		if err != nil {
			return nil, fmt.Errorf("set up the network namespace: %w", err)
		}
	}
	j.borrows = canBorrow()
	j.rules = j.standingRules()
	j.filters = map[bool][]unix.SockFilter{}
	for _, network := range []bool{false, true} {
		if j.filters[network], err = assemble(j.syscallRules(j.Namespaces || network && !j.Offline)); err != nil {
			return nil, err
		}
	}
	// A filter takes a tenth of a trivial trial to install. Where every command
	// gets the same one and it has no listener, they inherit the supervisor's.
	if j.Namespaces && !j.brokersSockets() {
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
	if err := j.view.showAnnex(len(c.Read) > 0); err != nil {
		return 0, err
	}
	ruleset, err := j.ruleset(c)
	if err != nil {
		return 0, fmt.Errorf("make the Landlock rules: %w", err)
	}
	defer unix.Close(ruleset)
	if err := j.view.lock(); err != nil {
		return 0, err
	}
	if !j.Namespaces {
		attr.Env = withJavaTemp(attr.Env)
	}
	attr.Env = j.view.withCargoHome(attr.Env)
	listener := -1
	ownNetwork := j.Namespaces && (j.Offline || !c.Network)
	onSpareThread(func() {
		if ownNetwork {
			err = unix.Setns(j.loopback, unix.CLONE_NEWNET)
		}
		if err == nil {
			listener, err = j.confineThread(ruleset, c.Network)
		}
		if err == nil {
			pid, err = syscall.ForkExec(c.Argv[0], c.Argv, attr)
		}
	})
	if listener >= 0 {
		go (&referee{listener: listener, writable: resolve(c.Write...), view: j.view, ownNetwork: ownNetwork}).serve()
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
	if j.filters == nil {
		return -1, nil
	}
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	if j.ABI >= abiRefer { // both came with Linux 5.19
		flags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV // so a signal does not repeat a call made for the command
	}
	return install(j.filters[network], flags)
}

// brokersSockets reports whether the referee connects sockets, since Landlock cannot tell a command's own from others.
func (j *jail) brokersSockets() bool { return j.borrows && j.ABI < abiSockets }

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
