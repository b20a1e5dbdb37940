package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const sandboxExec = "/usr/bin/sandbox-exec"

var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/opt", "/nix/store", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library",
	"/Applications/Xcode.app", "/var/select/developer_dir", "/var/db/xcode_select_link",
	"/private/etc", "/private/var/select", "/private/var/db/timezone", "/private/var/db/dyld", "/private/var/run/resolv.conf",
}

func selfPath() (string, error) { return os.Executable() }

// seatbelt confines commands with a generated sandbox-exec profile.
type seatbelt struct {
	confinement
	diskBytes int64
}

// New returns this machine's own sandbox, or ErrUnavailable.
func New(p Policy) (Sandbox, error) {
	if _, err := os.Stat(sandboxExec); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return &seatbelt{confine(p, []string{"/Library/Keychains"}), p.DiskBytes}, nil
}

func (*seatbelt) Name() string { return "sandbox-exec" }

func (s *seatbelt) Open(dir string) (Cell, error) {
	return openCell(setup{Dir: dir, DiskBytes: s.diskBytes, Confine: &s.confinement}, nil)
}

// A jail is the supervisor's means of starting, confining and ending commands.
type jail struct{ setup }

func newJail(s setup) (*jail, error) { return &jail{s}, nil }

func (j *jail) start(c *Command, attr *syscall.ProcAttr) (int, error) {
	argv := c.Argv
	if j.Confine != nil {
		argv = append([]string{sandboxExec, "-p", j.Confine.profile(c), "--"}, argv...)
		attr.Env = withJavaTemp(attr.Env)
	}
	return syscall.ForkExec(argv[0], argv, attr)
}

// members lists a command's processes. macOS has no subreaper, so an orphan
// that left the session is known by the cell's path in its environment.
func (j *jail) members(first int) (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for _, p := range all {
		const zombie = 5
		pid := int(p.Proc.P_pid)
		if pid == os.Getpid() || p.Proc.P_stat == zombie {
			continue
		}
		session, _ := unix.Getsid(pid)
		args, _ := unix.SysctlRaw("kern.procargs2", pid)
		if session == first || bytes.Contains(args, []byte("HOME="+j.Dir+"/")) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (j *jail) signalAll(first int, signal syscall.Signal) {
	for _, pid := range j.members(first) {
		_ = syscall.Kill(pid, signal) // it may have ended meanwhile
	}
}

func (j *jail) killAll(first int) {
	for len(j.members(first)) > 0 {
		j.signalAll(first, syscall.SIGKILL)
		time.Sleep(time.Millisecond)
	}
}

// measureLoad sees nothing, so a command's clock is the wall's.
func measureLoad() load { return load{} }

func (*jail) scratch() []string { return nil }

func (*jail) reset() error { return nil }

func (*jail) socket() (int, error) { return -1, errors.ErrUnsupported }

func (*seatbelt) abilities() Abilities {
	return Abilities{Lacks: []string{"a private loopback", "services", "a literal /tmp", "pseudo-terminals"}}
}
