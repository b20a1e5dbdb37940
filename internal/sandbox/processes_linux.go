package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// parentOf returns a process's or a thread's parent; 0 if it has gone.
func parentOf(pid int) int {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	var state string
	var parent int
	// The name before these fields may hold anything, brackets included.
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return parent
}

// isDescendant reports whether pid is under this process.
func isDescendant(pid int) bool {
	for pid > 1 {
		if pid = parentOf(pid); pid == os.Getpid() {
			return true
		}
	}
	return false
}

// descendants lists the processes under this one, parents first.
func descendants() []int {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			parent := parentOf(pid)
			children[parent] = append(children[parent], pid)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
