package headroom

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// limits are the system's limits on processes and open files.
type limits struct{ user int64 }

func findLimits() limits {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &limit) // it fails only on bad arguments
	return limits{int64(min(limit.Cur, math.MaxInt32))}
}

func (l limits) processes() level {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.ruid", os.Getuid())
	return grade(l.user-int64(len(all)), l.user, spareProcesses, l.user/2)
}

func (limits) files() level {
	used, _ := unix.SysctlUint32("kern.num_files")
	most, _ := unix.SysctlUint32("kern.maxfiles")
	return grade(int64(most)-int64(used), int64(most), spareFiles, int64(most)/2)
}

// hasIdle is false, since macOS has no count of the threads that want to run.
func hasIdle(int) bool { return false }
