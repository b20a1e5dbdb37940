package headroom

import "golang.org/x/sys/unix"

// Memory returns how many bytes trials can count on: half of the machine's, or 0 if that is not known.
func Memory() int64 {
	total, _ := unix.SysctlUint64("hw.memsize")
	return int64(total / 2)
}

// MemoryKills is 0, since macOS swaps and keeps no such count.
func MemoryKills() int64 { return 0 }
