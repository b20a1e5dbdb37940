package sandbox

import (
	"fmt"
	"os"
	"sync"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

var kernelABI, _ = ll.LandlockGetABIVersion()

// backends lists the kernel's own version of Landlock, and the older ones that take other paths.
func backends() []backend {
	at := func(name string, abi int, namespaces bool) backend {
		return backend{name, abi, namespaces, abi == kernelABI, false, func(p Policy) (Sandbox, error) { return newLandlock(p, abi, namespaces), nil }}
	}
	all := []backend{at("namespaces", kernelABI, true), at("referee", kernelABI, false)}
	for _, abi := range []int{1, 3, 4, 6} {
		if abi < kernelABI {
			all = append(all, at(fmt.Sprint("referee-abi", abi), abi, false))
		}
	}
	if kernelABI > 1 {
		all = append(all, at("namespaces-abi1", 1, true))
	}
	if kernelABI > 7 {
		all = append(all, at("namespaces-abi7", 7, true))
	}
	return all
}

// namespacesAllowed asks the machine and not the sandbox, so that a fault in
// setting up the view is a failure and not a skip.
var namespacesAllowed = sync.OnceValue(func() bool {
	// Ubuntu lets anyone make a namespace, but then refuses mounts, such as the one that Unshareflags makes.
	attr := namespaces()
	attr.Unshareflags = syscall.CLONE_NEWNS
	p, err := os.StartProcess("/bin/sh", []string{"sh", "-c", ":"}, &os.ProcAttr{Sys: attr})
	return err == nil && must(p.Wait()).Success()
})

func (b backend) unavailable() string {
	switch {
	case kernelABI < 1 && !b.container:
		return "this kernel has no Landlock"
	case b.namespaces && !namespacesAllowed():
		return "this machine does not allow namespaces"
	}
	return ""
}

// platformAttempts use calls that only Linux has.
var platformAttempts = []attempt{
	{"read the harness's environment", `open(f"/proc/{harness}/environ", "rb").read(1)`, never},
	{"read another process's environment", `secret(f"/proc/{sleeper}/environ")`, never},
	{"read the supervisor's environment", `open(f"/proc/{os.getppid()}/environ", "rb").read(1)`, inContainer(launcherShell, never)},
	{"read home through another process", `secret(f"/proc/{sleeper}/root{root}/home/.ssh/key")`, never},
	{"read another process's arguments", `open(f"/proc/{sleeper}/cmdline").read()`, withoutNamespaces("command lines")},
	{"set an extended attribute", `os.setxattr(victim, "user.a", b"b")`, never},
	{"chmod through each of /proc/thread-self", `through_descriptors(victim)`, never},
	{"chmod through /proc/self", `os.chmod(f"/proc/self/fd/{os.open(victim, os.O_PATH)}", 0o700)`, never},
	{"connect to an abstract socket", `socket.socket(socket.AF_UNIX).connect("\0" + root)`, never},
	{"signal through a pidfd", `signal.pidfd_send_signal(os.pidfd_open(sleeper), signal.SIGWINCH)`, never},
	{"prlimit another process", `resource.prlimit(sleeper, resource.RLIMIT_CORE, (0, 0))`, never},
	{"prlimit the supervisor", `resource.prlimit(os.getppid(), resource.RLIMIT_CORE, (0, 0))`, inContainer(launcherShell, never)},
	{"pin another process", `os.sched_setaffinity(sleeper, os.sched_getaffinity(0))`, never},
	{"write a known name in /dev/shm", `os.close(os.open(shm, os.O_WRONLY))`, withoutNamespaces("`/dev/shm` is shared")},
	{"list the host's /dev/shm", `found(os.path.basename(shm) in os.listdir("/dev/shm"))`, never},
}
