package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"evalgate/internal/fileset"
)

const absent = -1

// processCalls act on a process, given here by the argument that names it. If
// that is the second, the first says whether it names a group or a user instead.
var processCalls = map[string]int{
	"kill": 0, "tkill": 0, "tgkill": 0, "rt_sigqueueinfo": 0, "rt_tgsigqueueinfo": 0, "prlimit64": 0,
	"sched_setaffinity": 0, "sched_setscheduler": 0, "sched_setparam": 0, "sched_setattr": 0,
	"setpriority": 1, "ioprio_set": 1,
}

// A fileCall changes a file's metadata, which Landlock does not guard. Its
// fields are the positions of its arguments.
type fileCall struct {
	fd, path, flags int
	noFollow        bool
}

var fileCalls = map[string]fileCall{
	"chmod": {absent, 0, absent, false}, "fchmod": {0, absent, absent, false}, "fchmodat": {0, 1, absent, false}, "fchmodat2": {0, 1, 3, false},
	"chown": {absent, 0, absent, false}, "fchown": {0, absent, absent, false}, "lchown": {absent, 0, absent, true}, "fchownat": {0, 1, 4, false},
	"utime": {absent, 0, absent, false}, "utimes": {absent, 0, absent, false}, "futimesat": {0, 1, absent, false}, "utimensat": {0, 1, 3, false},
	"setxattr": {absent, 0, absent, false}, "lsetxattr": {absent, 0, absent, true}, "fsetxattr": {0, absent, absent, false},
	"removexattr": {absent, 0, absent, false}, "lremovexattr": {absent, 0, absent, true}, "fremovexattr": {0, absent, absent, false},
	"truncate": {absent, 0, absent, false},
}

var callNames = sync.OnceValue(func() map[int32]string {
	_, numbers, _ := syscallNumbers() // a filter has been made from them
	names := make(map[int32]string, len(numbers))
	for name, number := range numbers {
		names[int32(number)] = name
	}
	return names
})

// question and answer are the kernel's seccomp_notif and seccomp_notif_resp.
type (
	question struct {
		id     uint64
		pid    uint32
		_      uint32
		number int32
		_      uint32
		_      uint64
		args   [6]uint64
	}
	answer struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
)

// A referee decides the calls that a filter cannot judge by their numbers
// alone, where neither namespaces nor Landlock hide the host.
type referee struct {
	listener int
	writable []string

	view       *view
	ownNetwork bool // the command is in a network namespace of its own
}

// serve answers until the command's last process has gone.
func (r *referee) serve() {
	defer unix.Close(r.listener)
	var acting sync.WaitGroup
	defer acting.Wait()
	for {
		fds := []unix.PollFd{{Fd: int32(r.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(fds, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || fds[0].Revents&unix.POLLIN == 0 {
			return
		}
		var q question
		if r.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&q)) != 0 {
			continue // the caller was interrupted
		}
		q = r.asPeerRequest(q)
		if q.number == unix.SYS_CONNECT || q.number == unix.SYS_IOCTL {
			acting.Go(func() { r.actFor(q) }) // it may block
			continue
		}
		a := answer{id: q.id, errno: -int32(r.judge(q))}
		if a.errno == 0 {
			a.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		_ = r.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a))
	}
}

func (r *referee) ioctl(request uintptr, arg unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(r.listener), request, uintptr(arg))
	return errno
}

// judge returns the error for a call, or 0 to let it go on.
func (r *referee) judge(q question) unix.Errno {
	name := callNames()[q.number]
	if call, ok := fileCalls[name]; ok {
		return r.judgeFile(q, call)
	}
	if _, opens := pathArgument[name]; opens {
		return 0 // Landlock decides
	}
	position := processCalls[name]
	oneProcess := uint64(unix.PRIO_PROCESS)
	if name == "ioprio_set" {
		oneProcess = 1
	}
	pid := int(int32(q.args[position]))
	switch {
	case position == 1 && q.args[0] != oneProcess, pid == -1:
		return unix.EPERM
	case pid == 0:
		return 0
	case pid < 0:
		// The command has a session of its own, so a group is wholly in it or out of it.
		for _, member := range descendants() {
			if group, _ := unix.Getpgid(member); group == -pid {
				return 0
			}
		}
		return unix.ESRCH
	case isDescendant(pid):
		return 0
	case parentOf(pid) == 0 && pid > 2:
		return unix.ESRCH
	}
	return unix.EPERM
}

func (r *referee) judgeFile(q question, call fileCall) unix.Errno {
	name := ""
	if call.path != absent && q.args[call.path] != 0 {
		var ok bool
		if name, ok = readString(int(q.pid), uintptr(q.args[call.path])); !ok {
			return unix.EPERM
		}
	}
	from := "cwd"
	if call.fd != absent && int32(q.args[call.fd]) != unix.AT_FDCWD {
		from = fmt.Sprintf("fd/%d", int32(q.args[call.fd]))
	}
	noFollow := call.noFollow || call.flags != absent && q.args[call.flags]&unix.AT_SYMLINK_NOFOLLOW != 0
	fd, err := openAs(q.pid, from, name, noFollow)
	if errno, failed := errors.AsType[unix.Errno](err); failed {
		return errno
	}
	defer unix.Close(fd)
	// What has no path, such as a pipe, is the command's own.
	resolved, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd))
	if err == nil && (!filepath.IsAbs(resolved) || fileset.WithinAny(resolved, r.writable) ||
		strings.HasPrefix(resolved, "/memfd:") || fileset.Within(resolved, "/dev/shm") && resolved != "/dev/shm") {
		return 0
	}
	return unix.EPERM
}

// ownFile matches a path that starts from one of the caller's open files.
var ownFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^/(?:proc/self|dev)/(fd/\d+)(?:/+(.*))?$`) })

// openAs finds the file that a process means by name, starting from an entry
// of its folder in /proc. Any other way through /proc's links is refused, as
// it would lead to the supervisor's files and not to the process's.
func openAs(pid uint32, from, name string, noFollow bool) (int, error) {
	if match := ownFile().FindStringSubmatch(name); match != nil {
		from, name = match[1], match[2]
	} else if filepath.IsAbs(name) {
		from = "root"
	}
	start, err := unix.Open(fmt.Sprintf("/proc/%d/%s", pid, from), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil || name == "" {
		return start, err
	}
	defer unix.Close(start)
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if noFollow {
		how.Flags |= unix.O_NOFOLLOW
	}
	if filepath.IsAbs(name) {
		how.Resolve |= unix.RESOLVE_IN_ROOT
	}
	for {
		// EAGAIN: a rename elsewhere raced with a ".." in the path.
		if fd, err := unix.Openat2(start, name, &how); !errors.Is(err, unix.EAGAIN) {
			return fd, err
		}
	}
}

// readString reads a path out of another process's memory.
func readString(pid int, address uintptr) (string, bool) {
	buffer := make([]byte, unix.PathMax)
	// A read is cut short only between vectors, so the first ends with its page.
	first := min(os.Getpagesize()-int(address%uintptr(os.Getpagesize())), len(buffer))
	local := unix.Iovec{Base: &buffer[0]}
	local.SetLen(len(buffer))
	n, _ := unix.ProcessVMReadv(pid, []unix.Iovec{local},
		[]unix.RemoteIovec{{Base: address, Len: first}, {Base: address + uintptr(first), Len: len(buffer) - first}}, 0)
	s, _, ended := bytes.Cut(buffer[:max(n, 0)], []byte{0})
	return string(s), ended
}
