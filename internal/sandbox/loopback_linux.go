package sandbox

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// newLoopback makes a network namespace that has only a loopback, and returns a file for it. Making one costs
// more than a trivial trial, so a supervisor's commands take turns in one. The supervisor stays in the host's.
func newLoopback() (namespace int, err error) {
	onSpareThread(func() {
		err = unix.Unshare(unix.CLONE_NEWNET)
		if err == nil {
			err = raiseLoopback()
		}
		if err == nil {
			namespace, err = unix.Open("/proc/thread-self/ns/net", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		}
	})
	return namespace, err
}

// onSpareThread calls f on a thread that is not used again, so f may change it for good.
func onSpareThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		f()
	}()
	<-done
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	return errors.Join(
		unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo),
		// A closed connection must not keep its port from the next command.
		os.WriteFile("/proc/sys/net/ipv4/tcp_max_tw_buckets", []byte("0"), 0),
		os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0),
	)
}

// socket returns a new TCP socket on the commands' loopback.
func (j *jail) socket() (fd int, err error) {
	if j.view == nil {
		return -1, errors.ErrUnsupported
	}
	onSpareThread(func() {
		err = unix.Setns(j.loopback, unix.CLONE_NEWNET)
		if err == nil {
			fd, err = syscall.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		}
	})
	return fd, err
}
