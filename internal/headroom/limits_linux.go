package headroom

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// limits are the system's limits on processes and open files. To Linux a thread is a process.
type limits struct {
	system int64
	user   int64            // 0 for none
	groups map[string]int64 // by the file that says how many the cgroup has
}

func findLimits() limits {
	l := limits{groups: map[string]int64{}}
	l.system = min(number("/proc/sys/kernel/threads-max", 0), number("/proc/sys/kernel/pid_max", 0))
	var limit unix.Rlimit
	if os.Getuid() != 0 && unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil {
		l.user = int64(min(limit.Cur, math.MaxInt32))
	}
	for _, dir := range append(cgroups(""), cgroups("pids")...) {
		if most := number(dir+"/pids.max", 0); most > 0 {
			l.groups[dir+"/pids.current"] = most
		}
	}
	return l
}

// cgroups returns the folders of this process's cgroup and of those above it. controller is "" for version 2.
func cgroups(controller string) (dirs []string) {
	memberships, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != controller {
			continue
		}
		for group := fields[2]; ; group = path.Dir(group) {
			dirs = append(dirs, path.Join("/sys/fs/cgroup", controller, group))
			if group == path.Dir(group) {
				break
			}
		}
	}
	return dirs
}

// number returns a field of one of the kernel's files; 0 if it is missing or no number.
func number(name string, field int) int64 { return numbers(name)[field] }

// numbers returns the first fields of a short file of the kernel's. Every trial
// reads several, and os.ReadFile would make three times the calls.
func numbers(name string) (fields [5]int64) {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return fields
	}
	defer unix.Close(fd)
	var data [128]byte
	n, _ := unix.Read(fd, data[:])
	words := strings.Fields(strings.ReplaceAll(string(data[:max(n, 0)]), "/", " "))
	for i := range min(len(words), len(fields)) {
		fields[i], _ = strconv.ParseInt(words[i], 10, 64)
	}
	return fields
}

// Fields of /proc/loadavg.
const (
	runnableThreads = 3
	allThreads      = 4
)

func (l limits) processes() level {
	within := func(used, most int64) level { return grade(most-used, most, spareProcesses, most/2) }
	all := number("/proc/loadavg", allThreads)
	worst := within(all, l.system)
	if within(all, l.user) != ample { // only then is it worth counting
		worst = max(worst, within(userThreads(), l.user))
	}
	for current, most := range l.groups {
		worst = max(worst, within(number(current, 0), most))
	}
	return worst
}

// userThreads counts this user's threads.
func userThreads() (n int64) {
	entries, _ := os.ReadDir("/proc")
	uid := os.Getuid()
	for _, e := range entries {
		var stat unix.Stat_t
		isProcess := e.IsDir() && e.Name()[0] <= '9'
		if isProcess && unix.Stat("/proc/"+e.Name()+"/task", &stat) == nil && int(stat.Uid) == uid {
			n += max(int64(stat.Nlink)-2, 1) // a link for each thread, beside . and ..
		}
	}
	return n
}

func (limits) files() level {
	counts := numbers("/proc/sys/fs/file-nr")
	used, most := counts[0], counts[2]
	return grade(most-used, most, spareFiles, most/2)
}

// hasIdle reports whether fewer threads than cpus want to run, beside the one that asks.
func hasIdle(cpus int) bool {
	runnable := number("/proc/loadavg", runnableThreads)
	return runnable > 0 && runnable <= int64(cpus)
}
