package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"evalgate/internal/fileset"

	"golang.org/x/sys/unix"
)

// The referee makes the calls in this file itself, on a copy of the caller's file. Were it to check one and let it go
// on, another thread could swap the address or the file in between.

// canBorrow reports whether this process may copy another's files. Docker's default filter forbids it.
func canBorrow() bool {
	pidfd, err := unix.PidfdOpen(os.Getpid(), 0)
	if err != nil {
		return false
	}
	defer unix.Close(pidfd)
	fd, err := unix.PidfdGetfd(pidfd, pidfd, 0)
	return err == nil && unix.Close(fd) == nil
}

// borrow returns a copy of the file that is a call's first argument.
func (r *referee) borrow(q question) (int, error) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", q.pid))
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	group, _, _ := strings.Cut(rest, "\n")
	pid, _ := strconv.Atoi(group)
	pidfd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(pidfd)
	if errno := r.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&q.id)); errno != 0 {
		return -1, errno // the caller has gone, and its id may be another's
	}
	return unix.PidfdGetfd(pidfd, int(int32(q.args[0])), 0)
}

// connect connects a socket, unless the address is a Unix socket that is not the command's own.
func (r *referee) connect(q question) error {
	size := int(int32(q.args[2]))
	if size < 2 || size > 128 {
		return unix.EINVAL
	}
	address := make([]byte, size)
	local := unix.Iovec{Base: &address[0]}
	local.SetLen(size)
	remote := unix.RemoteIovec{Base: uintptr(q.args[1]), Len: size}
	n, _ := unix.ProcessVMReadv(int(q.pid), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	if n != size {
		return unix.EFAULT
	}
	socket, err := r.borrow(q)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if binary.NativeEndian.Uint16(address) == unix.AF_UNIX {
		path, _, _ := bytes.Cut(address[2:], []byte{0})
		if len(path) > 0 {
			return r.connectPath(q, socket, string(path))
		}
		if !r.ownNetwork { // abstract names belong to a network namespace
			return unix.EPERM
		}
	}
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(size))
	return errno
}

func (r *referee) connectPath(q question, socket int, path string) error {
	target, err := openAs(q.pid, "cwd", path, false)
	if err != nil {
		return err
	}
	defer unix.Close(target)
	opened := fmt.Sprintf("/proc/self/fd/%d", target)
	resolved, err := os.Readlink(opened)
	if err != nil || !filepath.IsAbs(resolved) || !fileset.WithinAny(resolved, r.writable) && !r.view.isScratch(resolved) {
		return unix.EACCES
	}
	return unix.Connect(socket, &unix.SockaddrUnix{Name: opened})
}

// actFor makes a call for its caller, and answers with the result.
func (r *referee) actFor(q question) {
	a := answer{id: q.id}
	var err error
	if q.number == unix.SYS_CONNECT {
		err = r.connect(q)
	} else {
		a.value, err = r.openPeer(q)
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		a.errno = -int32(errno)
	} else if err != nil {
		a.errno = -int32(unix.EPERM)
	}
	_ = r.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a))
}
