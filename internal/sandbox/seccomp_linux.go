package sandbox

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// What a filter can do with a system call.
const (
	allow       = unix.SECCOMP_RET_ALLOW
	refuse      = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	unsupported = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS) // programs fall back to an older call
	pretend     = unix.SECCOMP_RET_ERRNO                       // the call does nothing, and succeeds
	askReferee  = unix.SECCOMP_RET_USER_NOTIF
)

// A syscallRule takes its action on the named calls when every test holds.
// The first rule that fits a call decides it.
type syscallRule struct {
	names  []string
	tests  []argTest
	action uint32
}

// An argTest compares the masked low half of an argument, which is all of an int.
type argTest struct {
	index       uint32
	mask, value uint32
}

func arg(index, value uint32) argTest { return argTest{index, ^uint32(0), value} }

func on(name string, action uint32, tests ...argTest) syscallRule {
	return syscallRule{[]string{name}, tests, action}
}

// syscallRules closes what Landlock, at this version, leaves open.
func (j *jail) syscallRules(network bool) []syscallRule {
	rules := []syscallRule{
		// io_uring would bypass this filter; the rest reach state shared with the host.
		{action: unsupported, names: []string{
			"io_uring_setup", "keyctl", "add_key", "request_key", "mq_open", "mq_unlink",
			"shmget", "shmat", "shmctl", "msgget", "msgsnd", "msgrcv", "msgctl", "semget", "semop", "semtimedop", "semctl",
		}},
	}
	if j.ABI >= abiSockets {
		rules = append(rules, on("socket", allow, arg(0, unix.AF_UNIX)))
	} else {
		// One end of a datagram pair can send to any socket.
		rules = append(rules, on("socketpair", refuse, argTest{1, 0xe, unix.SOCK_DGRAM}))
	}
	if j.brokersSockets() {
		// Unlike a datagram socket, these reach another only by connect.
		for _, kind := range []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET} {
			rules = append(rules, on("socket", allow, arg(0, unix.AF_UNIX), argTest{1, 0xf, kind}))
		}
		// The referee could not connect for a process that had closed its memory to it.
		rules = append(rules, on("connect", askReferee), on("prctl", pretend, arg(0, unix.PR_SET_DUMPABLE), arg(1, 0)))
	}
	if network {
		rules = append(rules, on("socket", allow, arg(0, unix.AF_INET)), on("socket", allow, arg(0, unix.AF_INET6)),
			on("socket", allow, arg(0, unix.AF_NETLINK), arg(2, unix.NETLINK_ROUTE)))
	}
	rules = append(rules, on("socket", refuse))
	rules = append(rules, on("prlimit64", allow, arg(0, 0)))
	if j.Namespaces {
		// Later commands would inherit a limit that was put on the supervisor.
		return append(rules, on("prlimit64", refuse))
	}
	return append(rules, j.hostRules()...)
}

// hostRules protect the host's files and processes where no namespace hides them.
func (j *jail) hostRules() []syscallRule {
	rules := []syscallRule{
		{action: unsupported, names: []string{"setxattrat", "removexattrat", "file_setattr"}},
		on("ioctl", refuse, arg(1, unix.FS_IOC_SETFLAGS)),
		on("ioctl", refuse, arg(1, 0x401c5820)), // FS_IOC_FSSETXATTR
		// The Go runtime preempts its own threads with this, and cannot wait for an answer.
		on("tgkill", allow, arg(0, uint32(os.Getpid())), arg(2, uint32(unix.SIGURG))),
		{action: askReferee, names: slices.Sorted(maps.Keys(processCalls))},
		{action: askReferee, names: slices.Sorted(maps.Keys(fileCalls))},
	}
	if j.borrows {
		rules = append(rules, terminalRules()...)
	}
	if j.ABI < abiScopes {
		rules = append(rules, on("pidfd_send_signal", unsupported),
			on("fcntl", refuse, arg(1, unix.F_SETOWN)), on("fcntl", refuse, arg(1, unix.F_SETOWN_EX)),
			on("ioctl", refuse, arg(1, 0x8901)), on("ioctl", refuse, arg(1, unix.SIOCSPGRP))) // FIOSETOWN
	}
	if j.ABI < abiTruncate {
		const mask = unix.O_ACCMODE | unix.O_TRUNC
		rules = append(rules, on("openat2", unsupported))
		for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			rules = append(rules, on("open", refuse, argTest{1, mask, mode | unix.O_TRUNC}), on("openat", refuse, argTest{2, mask, mode | unix.O_TRUNC}))
		}
	}
	return rules
}

// newerCalls have one number on every architecture, and are not in the library's tables.
var newerCalls = map[string]int{"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "file_setattr": 469}

// syscallNumbers returns this architecture's id and its calls by name.
func syscallNumbers() (id uint32, numbers map[string]int, err error) {
	info, err := arch.GetInfo("")
	if err != nil {
		return 0, nil, err
	}
	numbers = maps.Clone(info.SyscallNames)
	maps.Copy(numbers, newerCalls)
	return uint32(info.ID), numbers, nil
}

// assemble compiles rules into a filter. Calls of any other architecture, such
// as 32-bit ones, are refused, since they have other numbers.
func assemble(rules []syscallRule) ([]unix.SockFilter, error) {
	const numberAt, archAt, argsAt, x32Bit = 0, 4, 16, 0x40000000
	id, numbers, err := syscallNumbers()
	if err != nil {
		return nil, err
	}
	loadNumber := bpf.LoadAbsolute{Off: numberAt, Size: 4}
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archAt, Size: 4}, bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: id, SkipTrue: 2},
		loadNumber, bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Bit, SkipTrue: 1},
		bpf.RetConstant{Val: unsupported},
	}
	for _, r := range rules {
		body := []bpf.Instruction{bpf.RetConstant{Val: r.action}}
		for _, t := range r.tests {
			body = append([]bpf.Instruction{
				bpf.LoadAbsolute{Off: argsAt + 8*t.index, Size: 4}, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: t.mask},
				bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: t.value, SkipTrue: uint8(len(body))},
			}, body...)
		}
		if len(r.tests) > 0 {
			body = append(body, loadNumber)
		}
		for _, name := range r.names {
			if number, ok := numbers[name]; ok {
				program = append(append(program, bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: uint32(number), SkipTrue: uint8(len(body))}), body...)
			}
		}
	}
	raw, err := bpf.Assemble(append(program, bpf.RetConstant{Val: allow}))
	filter := make([]unix.SockFilter, len(raw))
	for i, r := range raw {
		filter[i] = unix.SockFilter{Code: r.Op, Jt: r.Jt, Jf: r.Jf, K: r.K}
	}
	return filter, err
}

// install puts a filter on this thread, or on all. If flags ask for a listener,
// it returns the file on which the referee is asked.
func install(filter []unix.SockFilter, flags uintptr) (listener int, err error) {
	flags |= unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	switch {
	case errno != 0:
		return -1, fmt.Errorf("install the seccomp filter: %w", errno)
	case flags&unix.SECCOMP_FILTER_FLAG_NEW_LISTENER == 0:
		return -1, nil
	}
	return int(fd), nil
}
