package sandbox

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store", "/snap", "/sys",
	"/etc/resolv.conf", "/etc/hosts", "/var/lib/ca-certificates", // often links to elsewhere
}

// rootSecrets lie in the system's folders, and root reads them as their owner.
var rootSecrets = []string{"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/etc/sudoers", "/etc/sudoers.d"}

func selfPath() (string, error) { return "/proc/self/exe", nil }

// landlock confines commands with Landlock and seccomp, and adds namespaces where they are allowed.
type landlock struct {
	confinement // for use with namespaces
	policy      Policy
	bare        func() *confinement // for use without

	noNamespaces  atomic.Bool
	hadNamespaces atomic.Bool // so a failure to get them is a passing fault, and no reason to go without
}

// New returns this machine's own sandbox, or ErrUnavailable.
func New(p Policy) (Sandbox, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return nil, fmt.Errorf("%w: this kernel has no Landlock (%w), which needs Linux 5.13 or later with landlock in its lsm= setting", ErrUnavailable, err)
	}
	return newLandlock(p, abi, true), nil
}

func newLandlock(p Policy, abi int, namespaces bool) *landlock {
	l := &landlock{confinement: confine(p, nil), policy: p}
	l.noNamespaces.Store(!namespaces)
	l.ABI, l.Namespaces = abi, true
	l.bare = sync.OnceValue(func() *confinement {
		c := l.confinement
		if os.Geteuid() == 0 {
			c = confine(p, rootSecrets)
		}
		c.ABI, c.Namespaces = abi, false
		return &c
	})
	return l
}

func (*landlock) Name() string { return "landlock" }

func (l *landlock) abilities() Abilities {
	a := Abilities{Backend: "namespaces", Loopback: true}
	if l.noNamespaces.Load() {
		a = Abilities{
			Backend: "referee", Lacks: []string{"a private loopback", "services", "a literal /tmp"},
			Remedy: "allow user namespaces; on Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0",
		}
	}
	if canBorrow() {
		return a
	}
	if l.ABI < abiSockets {
		a.Lacks = append(a.Lacks, "Unix sockets")
	}
	if !a.Loopback {
		a.Lacks = append(a.Lacks, "pseudo-terminals")
	}
	return a
}

func (l *landlock) Open(dir string) (Cell, error) {
	s := setup{Dir: dir, DiskBytes: l.policy.DiskBytes, Confine: &l.confinement}
	if !l.noNamespaces.Load() {
		cell, err := openCell(s, namespaces())
		if err == nil {
			l.hadNamespaces.Store(true)
		}
		if l.hadNamespaces.Load() {
			return cell, err
		}
	}
	s.Confine = l.bare()
	cell, err := openCell(s, nil)
	if err == nil { // so the namespaces were what failed
		l.noNamespaces.Store(true)
	}
	return cell, err
}

func namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return attr
}
