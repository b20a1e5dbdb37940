package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Without namespaces, Landlock could open a command's pseudo-terminals only with every other terminal of the user's.
// So the referee opens the far end, and only through a master that the caller holds.

// pathArgument is the position of the path in the calls that open a file. The flags follow it.
var pathArgument = map[string]uint32{"open": 0, "openat": 1}

// terminalRules send the referee both ways of opening the far end: glibc's ioctl, and by name, as musl does.
func terminalRules() []syscallRule {
	const mask = unix.O_ACCMODE | unix.O_NOCTTY | unix.O_CREAT | unix.O_TRUNC | unix.O_PATH
	rules := []syscallRule{on("ioctl", askReferee, arg(1, unix.TIOCGPTPEER))}
	for name, path := range pathArgument {
		rules = append(rules, on(name, askReferee, argTest{path + 1, mask, unix.O_RDWR | unix.O_NOCTTY}))
	}
	return rules
}

// asPeerRequest turns the opening of a terminal by name into the ioctl on its master, if the caller holds that.
// It returns any other call as it is.
func (r *referee) asPeerRequest(q question) question {
	path, opens := pathArgument[callNames()[q.number]]
	if !opens {
		return q
	}
	name, _ := readString(int(q.pid), uintptr(q.args[path]))
	number, isTerminal := strings.CutPrefix(name, "/dev/pts/")
	if !isTerminal {
		return q
	}
	dir := fmt.Sprintf("/proc/%d/fd", q.pid)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		target, _ := os.Readlink(filepath.Join(dir, file.Name()))
		fd, _ := strconv.ParseUint(file.Name(), 10, 31)
		request := q
		request.number = unix.SYS_IOCTL
		request.args = [6]uint64{fd, unix.TIOCGPTPEER, q.args[path+1]}
		if filepath.Base(target) == "ptmx" && r.isMasterOf(request, number) {
			return request
		}
	}
	return q
}

// isMasterOf reports whether a call's first argument is the master of the terminal with a name in /dev/pts.
func (r *referee) isMasterOf(q question, name string) bool {
	master, err := r.borrow(q)
	if err != nil {
		return false
	}
	defer unix.Close(master)
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	return err == nil && fmt.Sprint(number) == name
}

// openPeer gives the caller the other end of a pseudo-terminal that it holds.
func (r *referee) openPeer(q question) (int64, error) {
	master, err := r.borrow(q)
	if err != nil {
		return 0, err
	}
	defer unix.Close(master)
	flags := uintptr(q.args[2]) | unix.O_NOCTTY | unix.O_CLOEXEC
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, flags)
	if errno != 0 {
		return 0, errno
	}
	defer unix.Close(int(peer))
	add := struct { // the kernel's seccomp_notif_addfd
		id                     uint64
		_, source, _, newFlags uint32
	}{id: q.id, source: uint32(peer), newFlags: uint32(q.args[2]) & unix.O_CLOEXEC}
	fd, _, errno := unix.Syscall(
		unix.SYS_IOCTL, uintptr(r.listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&add)))
	return int64(fd), errno
}
