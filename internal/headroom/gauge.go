// Package headroom observes how much the machine has left of what trials
// share, and hands out turns on its processors. What a shortage means for a
// trial is left to its callers.
package headroom

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"syscall"
)

// A resource is something that trials can run out of.
type resource int

const (
	space resource = iota
	inodes
	processes
	files
	resources // how many there are
)

// A level is how much of a resource is left.
type level int

const (
	ample level = iota
	low         // a command could have used up the rest between two readings
	out         // so little that calls fail, or are about to
)

// A Reading is the level of each resource.
type Reading [resources]level

// What is left of a resource when it counts as out.
const (
	spareBytes     = 1 << 20
	spareInodes    = 16
	spareProcesses = 16
	spareFiles     = 8
)

// lowInodes is about what one large installation of packages takes.
const lowInodes = 100_000

// grade returns the level of a resource. A small total has a smaller spare.
func grade(free, total, spare, plenty int64) level {
	switch {
	case total <= 0: // it has no limit
		return ample
	case free <= min(spare, total/16):
		return out
	case free < plenty:
		return low
	}
	return ample
}

// A Gauge reads the machine.
type Gauge struct {
	dir       string
	allowance int64
	limits    limits
}

// NewGauge returns a gauge for commands that may each write allowance bytes under dir.
func NewGauge(dir string, allowance int64) Gauge { return Gauge{dir, allowance, findLimits()} }

// Read returns how things stand. What cannot be read counts as ample.
func (g Gauge) Read() Reading {
	var r Reading
	r[space], r[inodes] = g.disk()
	r[processes] = g.limits.processes()
	r[files] = max(ownFiles(), g.limits.files())
	return r
}

//nolint:unconvert // the types differ by platform
func (g Gauge) disk() (bytes, entries level) {
	var stat syscall.Statfs_t
	if syscall.Statfs(g.dir, &stat) != nil {
		return ample, ample
	}
	free := stat.Bavail
	if os.Geteuid() == 0 { // root may use the reserved blocks
		free = stat.Bfree
	}
	block := int64(stat.Bsize)
	bytes = grade(int64(free)*block, int64(stat.Blocks)*block, spareBytes, g.allowance)
	entries = grade(int64(stat.Ffree), int64(stat.Files), spareInodes, lowInodes)
	return bytes, entries
}

// ownFiles is the level of this process's open files. A new one gets the lowest free number.
func ownFiles() level {
	fd, err := syscall.Open("/", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return out
	}
	if err != nil {
		return ample
	}
	defer syscall.Close(fd) //nolint:errcheck // nothing was written
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // it fails only on bad arguments
	most := int64(min(limit.Cur, math.MaxInt32))
	return grade(most-int64(fd), most, spareFiles, most/2)
}

// worst returns the scarcer level of each resource.
func (r Reading) worst(other Reading) Reading {
	for i := range r {
		r[i] = max(r[i], other[i])
	}
	return r
}

var noSpace = regexp.MustCompile(`(?i)no space left on device|ENOSPC`)

// complaints are what programs print when they are refused a resource.
var complaints = [resources]*regexp.Regexp{
	space:     noSpace,
	inodes:    noSpace,
	processes: regexp.MustCompile(`(?i)resource temporarily unavailable|EAGAIN|can(no|')t (fork|start new thread)`),
	files:     regexp.MustCompile(`(?i)too many open files|E[MN]FILE`),
}

// Shortage returns an error, with its remedy, if a resource is out. One that
// is only low counts if it is complained of in what commands printed.
func (r Reading) Shortage(printed ...string) error {
	for kind := range resources {
		if r[kind] == out {
			return kind.shortage()
		}
	}
	for kind := range resources {
		if r[kind] == low && slices.ContainsFunc(printed, complaints[kind].MatchString) {
			return kind.shortage()
		}
	}
	return nil
}

func (kind resource) shortage() error {
	const room = "free some room, lower --jobs, or set TMPDIR to a folder on another disk"
	switch kind {
	case space:
		return fmt.Errorf("the disk under %s is full; %s", os.TempDir(), room)
	case inodes:
		return fmt.Errorf("the disk under %s is full: it has no inodes left; %s", os.TempDir(), room)
	case processes:
		return errors.New("the limit on processes is used up; lower --jobs, or raise `ulimit -u` or the cgroup's pids.max")
	default:
		return errors.New("the limit on open files is used up; lower --jobs, or raise `ulimit -n` or fs.file-max")
	}
}
