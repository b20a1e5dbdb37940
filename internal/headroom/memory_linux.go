package headroom

import (
	"os"
	"path"
	"strconv"
	"strings"
)

// memoryLimits names the file of a cgroup that limits its memory, by its controller. Version 2 has none.
var memoryLimits = map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}

// Memory returns how many bytes trials can count on; 0 if that is not known.
func Memory() int64 {
	most := named("/proc/meminfo", "MemAvailable:") << 10
	for controller, file := range memoryLimits {
		for _, dir := range cgroups(controller) {
			if limit := number(path.Join(dir, file), 0); limit > 0 {
				most = min(most, limit)
			}
		}
	}
	return most
}

// MemoryKills counts the processes that the system has ended for lack of memory, in any cgroup.
func MemoryKills() int64 { return named("/proc/vmstat", "oom_kill") }

// named returns the number that follows a name in one of the kernel's files; 0 if there is none.
func named(file, name string) int64 {
	data, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(data), "\n"+name+" ")
	digits, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	n, _ := strconv.ParseInt(strings.TrimSuffix(digits, " kB"), 10, 64)
	return n
}
